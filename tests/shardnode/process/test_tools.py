"""`node check`, `node disclose`, logs, metrics and the runbook, on real node processes."""

import json
import re
import shutil
import subprocess
from contextlib import chdir, closing

import pytest

from seedwire.clock import SystemClock
from seedwire.durations import DAY
from seedwire.net.channels import Channels
from shardnode.commands import disclose
from shardnode.commands.check import Checkup
from shardnode.commands.stored import inspected
from shardnode.process import config
from shardnode.storage.disk import FolderDisk
from shardnode.storage.identity import Identity
from tests.shardnode.process.guides import DOCS, arguments, blocks, section
from tests.shardnode.process.scraping import page, scrape
from tests.support.harness import Person, fails, ok, spellings, text, until


@pytest.fixture(scope="module")
def seed(net, tmp_path_factory):
    return Person(net, tmp_path_factory.mktemp("owner")).place()


def failures(folder, *options):
    result = text("node", "check", folder, *options, "--json")
    report = json.loads(result.out)
    found = {f["check"]: f["message"] for f in report["findings"] if f["status"] == "failed"}
    assert (result.status, report["passed"]) == ((4, False) if found else (0, True))
    return found


def newcomer(folder):
    names = "--name", "new", "--operator", "new", "--jurisdiction", "nz", "--regime", "nz"
    ok("node", "init", folder, *names, "--address", "127.0.0.1:1")
    return folder


def test_a_sound_node_passes_all_four_checks(net):
    until(lambda: not failures(net.data_dir("node1")))
    findings = ok("node", "check", net.data_dir("node1"))["findings"]
    assert {each["check"] for each in findings} == {"disk", "charter", "peers", "clock"}


def test_check_fails_a_node_that_has_not_joined_or_is_not_listed(net, tmp_path):
    folder = newcomer(tmp_path / "data")
    assert "joined no network" in failures(folder)["charter"]
    assert "does not list" in failures(folder, "--network", net.network_file)["charter"]
    assert "firewall" not in text("node", "check", folder, "--network", net.network_file).out


def test_check_fails_readable_keys_and_a_damaged_database(tmp_path):
    folder = newcomer(tmp_path / "data")
    assert "disk" not in failures(folder)
    (folder / "identity.json").chmod(0o644)
    assert "chmod" in failures(folder)["disk"]
    (folder / "identity.json").chmod(0o600)
    (folder / "state.db").write_bytes(b"damaged" * 1000)
    assert "does not open" in failures(folder)["disk"]


def test_check_fails_a_quota_that_is_reached(net, seed, monkeypatch):
    monkeypatch.setenv("DEEPSEED_NODE_MAX_SEEDS", "1")
    assert "max_seeds is reached" in failures(net.data_dir("node1"))["disk"]


@pytest.mark.parametrize("error", [DAY, -DAY])
def test_check_fails_a_wrong_clock(net, error):
    class Wrong(SystemClock):
        def wall(self):
            return super().wall() + error

    folder = net.data_dir("node1")
    identity, settings = Identity.load(FolderDisk(folder)), config.load(folder, None)
    with closing(Channels(lambda: identity.tls)) as channels:
        checkup = Checkup(folder, identity, settings, channels, Wrong())
        until(lambda: ("clock", "failed") in [(f.check, f.status) for f in checkup.run()])


def test_disclose_owns_up_to_every_table(net):
    with inspected(net.data_dir("node1"), None) as stored:
        tables = stored.db.column("SELECT name FROM sqlite_master WHERE type = 'table'")
    listed = {table for item in disclose.ITEMS for table in item.tables}
    assert {table for table in tables if not table.startswith("sqlite_")} <= listed


def test_disclose_follows_a_seed_to_its_erasure_and_prints_no_key(net, person):
    folder = net.data_dir("node2")
    before, seed = ok("node", "disclose", folder)["holds"], person.place()
    found = ok("node", "disclose", folder, "--seed", seed)
    assert found["holds"]["key_shares"]["count"] == before["key_shares"]["count"] + 1
    assert (found["seed"]["standing"], found["seed"]["shares"]) == ("kept", 1)
    assert all(f"`{field}`" in section("runbook.md", "A legal demand") for field in found)

    with inspected(folder, None) as stored:
        secret = stored.store.load(bytes.fromhex(seed)).holding.fragments[0].key
    printed = text("node", "disclose", folder, "--seed", seed).out + json.dumps(found)
    assert not any(form in printed.encode() for form in spellings(secret))
    assert seed not in text("node", "disclose", folder).out

    person.erase(seed)
    until(lambda: ok("node", "disclose", folder, "--seed", seed)["seed"]["shares"] == 0)
    after = ok("node", "disclose", folder, "--seed", seed)
    assert after["seed"]["fragment_bytes"] == 0
    assert after["holds"]["tombstones"]["count"] == before["tombstones"]["count"] + 1
    assert ok("node", "disclose", folder, "--seed", "0" * 64)["seed"]["standing"] == "unknown"
    fails("invalid", "node", "disclose", folder, "--seed", seed[:8])


def test_metrics_count_a_seed_and_neither_they_nor_the_log_name_it(net, person):
    address = net.metrics["node2"]
    before, seed = scrape(address), person.place()
    after = scrape(address)
    assert after["deepseed_seeds"] == before["deepseed_seeds"] + 1
    assert after["deepseed_fragment_bytes"] > before["deepseed_fragment_bytes"]
    assert after['deepseed_calls_total{method="Deposit",outcome="ok"}'] >= 1
    log = net.log_file("node2").read_text()
    assert seed[:12] not in page(address) + log
    records = [json.loads(line) for line in log.splitlines()]
    assert all({"time", "level", "node", "message"} <= record.keys() for record in records)
    assert "ready" in [record.get("event") for record in records]


def test_the_alert_rules_and_the_guide_name_the_metrics_that_are_served(net, seed):
    served = set(re.findall(r"(?m)^# TYPE deepseed_(\w+)", page(net.metrics["node2"])))
    rules = (DOCS.parent / "deploy/prometheus/alerts.yml").read_text()
    used = {name.removesuffix("_bucket") for name in re.findall(r"deepseed_(\w+)", rules)}
    assert used and used <= served
    assert all(f"`{name}`" in section("operators.md", "Metrics") for name in served)


def test_the_runbook_restores_a_lost_disk_from_the_backup(net, seed, tmp_path):
    folder, data = net.data_dir("node4"), tmp_path / "data"
    (backup,), (restore,) = (blocks("runbook.md", h) for h in ("Back up the identity", "Restore"))
    with net.without("node4"), chdir(tmp_path):
        shutil.move(folder, data)
        shutil.copy(net.network_file, data / "network.json")
        subprocess.run(["sh", "-ec", backup], check=True)
        shutil.rmtree(data)
        subprocess.run(["sh", "-ec", restore], check=True)
        assert not (data / "state.db").exists()
        shutil.move(data, folder)
    data.symlink_to(folder)

    def is_rebuilt():
        held = ok("node", "disclose", folder, "--seed", seed)["seed"]
        return held.get("shares") and held["fragment_bytes"]

    until(is_rebuilt)
    with chdir(tmp_path):
        for line in blocks("runbook.md", "Runbook")[0].splitlines():
            until(lambda line=line: text(*arguments(line)).status == 0)
