"""Slips and wrong input get a clear error, and lose nothing."""

import os
import subprocess

import pytest
from mnemonic import Mnemonic

from conformance.bench.meter import COMMAND
from tests.support.harness import Person, fails, process, text

FORMS = {
    "upper case": lambda words: " ".join(words).upper(),
    "numbered lines": lambda words: "\r\n".join(f"{n}. {w}" for n, w in enumerate(words, 1)),
    "commas and a mark": lambda words: "\ufeff" + ", ".join(map(str.title, words)) + "\n\n",
}


@pytest.fixture(scope="module")
def owner(net, tmp_path_factory):
    person = Person(net, tmp_path_factory.mktemp("owner"))
    person.seed = person.place(b"precious", "--label", "mine")
    return person


@pytest.mark.parametrize("form", FORMS)
def test_the_phrase_is_read_as_people_type_it(owner, form):
    file = owner.file(FORMS[form](owner.phrase.split()).encode())
    assert owner.ok("status", owner.seed, "--phrase-file", file)["label"] == "mine"


def test_a_wrong_phrase_or_a_taken_output_leaves_the_request_open(owner):
    seed, words, out = owner.seed, owner.phrase.split(), owner.new_path()
    owner.open_gates(seed)
    wrong = {
        "word 7": " ".join([*words[:6], "qzxw", *words[7:]]).encode(),
        "has 23": " ".join(words[1:]).encode(),
        "not this vault's": Mnemonic("english").generate(256).encode(),
        "UTF-8": owner.phrase.encode("utf-16"),
    }
    for said, typed in wrong.items():
        for command in (["wake", "open", seed, "-o", out], ["erase", seed, "--yes"]):
            message = owner.fails("invalid", *command, "--phrase-file", owner.file(typed))[
                "message"
            ]
            assert said in message
            assert "qzxw" not in message
    taken, dangling = owner.file(b"keep me"), owner.new_path()
    dangling.symlink_to(out)
    for path in (taken, dangling, owner.folder, out / "below"):
        owner.fails("invalid", "wake", "open", seed, "-o", path, *owner.with_phrase)
        owner.fails("invalid", "erase", seed, "--yes", "--certificate", path, *owner.with_phrase)
    assert (taken.read_bytes(), out.exists()) == (b"keep me", False)
    assert not owner.status(seed)["released"]
    assert owner.read(seed) == b"precious"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("seal no-such-file", "no such file"),
        ("seal {card} --retention soon", "like 90s"),
        ("seal {card} --retention 0s", "above zero"),
        ("seal {card} --retention 999d", "at most 180d"),
        ("seal {card} --time-lock -5s", "not a duration"),
        ("seal {card} --time-lock 99999999999d", "100 years"),
        ("seal {card} --label " + "x" * 300, "shorten"),
        ("seal {card} --force", "--remove"),
        ("seal {home}", "vault's own files"),
        ("seal {home}/keyring.json --remove", "vault's own files"),
        ("status xyz", "hex"),
        ("status 0000000000", "deepseed list"),
        ("status " + "0" * 64, "deepseed list"),
        ("hold " + "0" * 64, "deepseed list"),
        ("erase --yes", "--all"),
        ("signal ???", "coercion"),
        ("list --gap 0", "gap"),
        ("prove {seed} --nonce 12", "16 to 64"),
        ("init --network {network}", "already holds"),
        ("init", "--network"),
        ("network {card}", "not a Deep Seed"),
        ("keyring attach {network}", "format"),
        ("keyring export {card}", "already exists"),
        ("verify {card} --network {network}", "not a Deep Seed"),
        ("wake", "--help"),
        ("wake open {seed} --phrase abandon", "--phrase"),
        ("sprout", "--help"),
        ("council approve ffffffffff --network {network} --key {cc}", "council pending"),
        ("council pending --network {network} --key {card}", "not a Deep Seed"),
        ("node status {home}", "node init"),
        ("sandbox status {home}", "sandbox up"),
        ("sandbox stop {net} node9", "node5"),
        ("sandbox up {net} --nodes 6", "new folder"),
        ("sandbox up {home}", "not an empty folder"),
        ("sandbox up {new} --nodes 4", "5 to"),
        ("sandbox up {new} --mode lax", "pragmatic or strict"),
        ("sandbox up {new} --set repair=5s", "repair_after"),
        ("sandbox up {new} --set entropy_floor=2", "between 0 and 1"),
    ],
    ids=lambda value: value[:40],
)
def test_a_wrong_call_is_invalid_and_says_what_to_do(net, owner, line, said):
    names = vars(owner) | {"network": net.network_file, "cc": net.key_file("cc")}
    names |= {"net": net.folder, "new": owner.new_path()}
    error = owner.fails("invalid", *(word.format(**names) for word in line.split()))
    assert said in error["message"]
    assert not names["new"].exists()
    assert len(owner.ok("list")["seeds"]) == 1


def test_a_home_with_no_vault_is_left_alone(tmp_path):
    home = tmp_path / "nowhere"
    assert "deepseed init" in fails("invalid", "list", "--home", home)["message"]
    plain = text("list", "--home", home)
    assert (plain.status, plain.out, home.exists()) == (2, "", False)


def test_two_nodes_never_share_a_folder(net):
    second = process("node", "run", net.data_dir("node1"))
    assert (second.returncode, b"already running" in second.stderr) == (2, True)


def test_a_closed_pipe_is_an_error_and_no_traceback(owner):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, "list", "--home", owner.home]
    result = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert result.returncode == 4
    assert result.stderr.endswith("could not be written: Broken pipe\n")
