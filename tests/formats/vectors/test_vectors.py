"""The frozen vectors give their outcomes, and no format is without them."""

import re
from pathlib import Path

import pytest

from governance.rules.seeds import statements
from seedwire.v1.signed_pb2 import KIND_STUB, KIND_UNSPECIFIED, Kind
from tests.formats.vectors import suite
from tests.formats.vectors.readers import READERS, outcome_of
from tests.formats.vectors.schema import DOCUMENTS, SIGNED, name_of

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
    "shardnode/scale/storage.py": ["wrapping-key", "wrapped-slot"],
}


@pytest.mark.parametrize("name", suite.names())
def test_every_vector_gives_its_outcome(name):
    vectors = suite.load(name)
    found = {each.name: outcome_of(name, each.input, each.given) for each in vectors}
    assert found == {each.name: (each.outcome, each.result) for each in vectors}
    assert 0 < sum(each.outcome == "ok" for each in vectors) < len(vectors) / 2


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
