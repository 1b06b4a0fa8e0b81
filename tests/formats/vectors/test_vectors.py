"""The frozen vectors give their outcomes, and no format is without them."""

import re
import shutil
from pathlib import Path

import pytest

from governance.rules.seeds import statements
from seedwire.v1.signed_pb2 import KIND_STUB, KIND_UNSPECIFIED, Kind
from tests.formats.vectors import record, suite
from tests.formats.vectors.readers import READERS, outcome_of
from tests.formats.vectors.schema import DOCUMENTS, SIGNED, name_of
from tests.fuzz.scene import staged

ROOT = Path(__file__).parents[3]
# Formats that are not protobuf messages, by the module that declares their version.
VERSIONED = {
    "governance/rules/assurance/suite_report.py": ["conformance-report"],
    "shardnode/process/config.py": ["node-config"],
    "governance/rules/audit/leaves.py": ["leaf"],
    "seed/home/catalogue.py": ["catalogue"],
    "seed/memory/store/database.py": ["memory-store"],
    "seed/memory/interchange/exporting.py": ["memory-export"],
    "seed/memory/store/state.py": ["memory-state", "memory-key"],
    "shardnode/storage/database.py": ["node-data"],
    "shardnode/scale/storage.py": ["wrapping-key", "wrapped-slot", "shared-identity"],
}


@pytest.mark.parametrize("name", suite.names())
def test_every_vector_gives_its_outcome(name):
    vectors = suite.load(name)
    found = {each.name: outcome_of(name, each.input, each.given) for each in vectors}
    assert found == {each.name: (each.outcome, each.result) for each in vectors}
    assert 0 < sum(each.outcome == "ok" for each in vectors) < len(vectors) / 2


@pytest.mark.slow
def test_recording_adds_what_is_missing_and_changes_nothing(tmp_path, monkeypatch):
    data = shutil.copytree(suite.DATA, tmp_path / "data")
    monkeypatch.setattr(suite, "DATA", data)
    (data / "hold.json").unlink()
    (deeds := data / "deed.json").write_text(deeds.read_text().replace("no retention", "renamed"))
    before = {path: path.read_bytes() for path in data.rglob("*.json")}
    (tmp_path / "scene").mkdir()
    with staged(tmp_path / "scene") as scene:
        further, first = record.record(scene, ["hold", "deed"])
    assert all(path.read_bytes() == content for path, content in before.items())
    assert (first.name, further in before) == ("hold.json", False)
    assert [each.name for each in suite.load("deed")].count("no retention") == 1
    for name in ("hold", "deed"):
        test_every_vector_gives_its_outcome(name)


def test_every_signed_message_and_file_has_vectors():
    assert set(statements.BODIES) == set(Kind.values()) - {KIND_UNSPECIFIED, KIND_STUB}
    wanted = {name_of(kind) for kind in (*SIGNED, *DOCUMENTS, *statements.BODIES.values())}
    wanted |= {"stub", *READERS, *(name for names in VERSIONED.values() for name in names)}
    assert wanted == set(suite.names()), "see docs/vectors.md, Adding a format"


def test_every_module_that_declares_a_format_has_vectors():
    declares = re.compile(r'^_?(\w*FORMAT|VERSION)\b[^=\n]* = (\d|"deepseed)', re.MULTILINE)
    found = {
        path.relative_to(ROOT).as_posix()
        for package in ("conformance", "governance", "proto", "seed", "shardnode")
        for path in (ROOT / package).rglob("*.py")
        if declares.search(path.read_text())
    }
    assert found <= set(VERSIONED), "see docs/vectors.md, Adding a format"
