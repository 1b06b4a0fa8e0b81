"""What deploy/ would run, run as plain processes in a clean folder. `.ci/deploy` calls this.

Every command is read from the files in deploy/. Only their paths are moved under a new root, and
their addresses to free ports of 127.0.0.1.
"""

import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import tomllib
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from tests.shardnode.process.scraping import scrape
from tests.support.harness import PATIENCE, Person, ok, text, until

ROOT = Path(__file__).parents[3]
DEPLOY = ROOT / "deploy"
BUILD, FINAL = (DEPLOY / "Dockerfile").read_text().replace("\\\n", "").split("\nFROM ")[1:]
_MOVED = re.compile(r"(?<![\w/.])/(?=source|opt/deepseed|var/lib/deepseed|etc/deepseed|trial/)")


def instruction(stage, name):
    (found,) = re.findall(rf"(?m)^{name} (.*)", stage)
    return found


def output(*command, **options):
    return subprocess.check_output(command, text=True, stdin=subprocess.DEVNULL, **options)


class Image:
    def __init__(self, root):
        self.root = root
        self.home = Path(self.moved(instruction(FINAL, "WORKDIR")))
        pairs = self.moved(instruction(FINAL, "ENV")).replace("$PATH", os.defpath).split()
        self.environment = dict(pair.split("=") for pair in pairs)
        self.entry_point = json.loads(instruction(FINAL, "ENTRYPOINT"))

    def moved(self, words):
        return _MOVED.sub(f"{self.root}/", words)

    def build(self):
        source = Path(self.moved(instruction(BUILD, "COPY").split()[1]))
        allowed = re.findall(r"(?m)^!(.*)", (DEPLOY / "Dockerfile.dockerignore").read_text())
        for name in allowed:
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
        settings = os.environ | {"PYTHON": os.path.realpath(sys.executable), "EXTRAS": ""}
        output("sh", "-c", self.moved(instruction(BUILD, "RUN")), cwd=self.root, env=settings)
        shutil.rmtree(source)
        self.home.mkdir(parents=True)

    @contextmanager
    def started(self, command, environment=None):
        settings = self.environment | {k: self.moved(v) for k, v in (environment or {}).items()}
        with subprocess.Popen(map(self.moved, command), cwd=self.home, env=settings) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, command, environment=None):
        with self.started(command, environment) as process:
            return process.wait(PATIENCE)


def free_ports(count):
    while True:
        first = random.SystemRandom().randrange(12_000, 32_000)
        with suppress(OSError), ExitStack() as stack:
            for port in range(first, first + count):
                stack.enter_context(socket.create_server(("127.0.0.1", port)))
            return first


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    image = Image(tmp_path_factory.mktemp("image"))
    image.build()
    return image


@pytest.fixture(scope="module")
def trial(image):
    settings = os.environ | {"FIRST_PORT": str(free_ports(10))}
    command = "docker-compose", "-f", DEPLOY / "trial/compose.yaml", "config", "--format", "json"
    services = json.loads(output(*command, env=settings))["services"]
    founder = services.pop("found")
    for mount in founder["volumes"]:
        if mount["type"] == "bind":
            target = Path(image.moved(mount["target"]))
            target.parent.mkdir(exist_ok=True)
            shutil.copy(mount["source"], target)
    assert image.run(founder["entrypoint"]) == 0
    founded = (image.home / "council/network.json").read_bytes()
    assert image.run(founder["entrypoint"]) == 0  # every `up` runs it again
    assert (image.home / "council/network.json").read_bytes() == founded
    with ExitStack() as stack:
        yield {
            name: stack.enter_context(
                image.started(image.entry_point + each["command"], each["environment"])
            )
            for name, each in services.items()
        }


def await_peers(folder):
    until(lambda: '"silent_peers": []' in text("node", "status", folder, "--json").out)


def stops_cleanly(process):
    process.send_signal(signal.SIGTERM)
    return process.wait(PATIENCE) == 0


def test_the_image_runs_as_no_root_and_cannot_decrypt(image):
    assert int(instruction(FINAL, "USER").partition(":")[0]) > 0
    assert instruction(FINAL, "COPY") == "--from=build /opt/deepseed /opt/deepseed"
    imports = {name: image.run(["python", "-c", f"import {name}"]) for name in ("seed", "seedwire")}
    assert imports == {"seed": 1, "seedwire": 0}
    assert image.run([*image.entry_point, "--help"]) == 0


def test_the_unit_verifies_and_starts_what_the_image_does(image, tmp_path):
    unit = (DEPLOY / "systemd/deepseed-node.service").read_text()
    program, *arguments = re.search(r"(?m)^ExecStart=(.*)", unit)[1].split()
    assert arguments == json.loads(instruction(FINAL, "CMD"))
    copy = tmp_path / "deepseed-node.service"
    copy.write_text(unit.replace(program, image.moved("/opt/deepseed/bin/deepseed")))
    # It only warns of a key that it does not know.
    said = output("systemd-analyze", "verify", "--man=no", copy, stderr=subprocess.STDOUT)
    assert copy.name not in said


def test_the_trial_keeps_and_erases_a_seed(image, trial, tmp_path):
    assert len(trial) == 5
    for name in trial:
        await_peers(image.home / "nodes" / name)
    net = SimpleNamespace(network_file=image.home / "council/network.json")
    person = Person(net, tmp_path, "--no-contact-note")
    seed = person.place()
    assert ok("node", "check", image.home / "nodes/br")["passed"]
    assert person.ok("revoke", seed)["effective"]
    assert person.erase(seed)["final"]


def test_the_pod_takes_over_a_node_of_the_trial(image, trial):
    rendered = yaml.safe_load_all(output("kubectl", "kustomize", DEPLOY / "kubernetes"))
    by_kind = {each["kind"]: each for each in rendered}
    pod = by_kind["StatefulSet"]["spec"]["template"]["spec"]
    (join,), (node,) = pod["initContainers"], pod["containers"]
    assert str(pod["securityContext"]["runAsUser"]) == instruction(FINAL, "USER").partition(":")[0]
    mounts = {
        each["name"]: Path(image.moved(each["mountPath"]))
        for each in join["volumeMounts"] + node["volumeMounts"]
    }
    assert mounts["data"] == image.home

    assert stops_cleanly(trial["za"])
    mounts["join"].mkdir(parents=True)
    assert image.run(join["command"]) != 0  # an empty disk, and no secret
    for path in "nodes/za/identity.json", "council/network.json":
        shutil.copy(image.home / path, mounts["join"])
    assert image.run(join["command"]) == 0
    shutil.rmtree(mounts["join"])
    assert image.run(join["command"]) == 0

    settings = by_kind["ConfigMap"]["data"]["node.toml"]
    ports = {each["name"]: each["containerPort"] for each in node["ports"]}
    keys = {"listen": "clients", "peer_listen": "peers", "metrics_listen": "metrics"}
    for key, name in keys.items():
        assert tomllib.loads(settings)[key] == f"0.0.0.0:{ports[name]}"
    mounts["settings"].mkdir()
    (mounts["settings"] / "node.toml").write_text(image.moved(settings))
    card = ok("council", "show", "--network", image.home / "council/network.json")
    address = next(each["address"] for each in card["nodes"] if each["name"] == "za")
    port, metrics = int(address.rpartition(":")[2]), f"127.0.0.1:{free_ports(1)}"
    environment = {each["name"]: each["value"] for each in node["env"]} | {
        "DEEPSEED_NODE_LISTEN": address,
        "DEEPSEED_NODE_PEER_LISTEN": f"127.0.0.1:{port + 1}",
        "DEEPSEED_NODE_METRICS_LISTEN": metrics,
    }
    command = image.entry_point + json.loads(instruction(FINAL, "CMD"))
    with image.started(command, environment) as process:
        await_peers(image.home / "data")
        assert scrape(metrics)["deepseed_fragment_limit_bytes"] == 80 * 2**30
        assert stops_cleanly(process)
