"""The table of requirements is whole, and names only what exists."""

import re

from governance.rules.network import parameters
from tests.support.naming import ROOT, exists

PAGE = (ROOT / "docs/requirements.md").read_text()
TABLE, _, LISTS = PAGE.partition("\n## ")
ROWS = [
    [cell.strip() for cell in line.split("|")[1:-1]]
    for line in TABLE.splitlines()
    if line.startswith("|")
][2:]

ANNEX_A = {
    "harm_spike_window_min": (15, 10),
    "harm_spike_trigger_count": (3, 2),
    "plurality_floor": (0.62, 0.70),
    "entropy_floor": (0.58, 0.68),
    "sybil_risk_max": (0.25, 0.15),
    "token_ttl_minutes": (30, 10),
    "revocation_sla_seconds": (120, 45),
    "metadata_budget_daily": (100, 40),
    "retention_days_default": (180, 90),
    "k_anonymity_min": (20, 40),
    "dp_epsilon_max": (1.0, 0.5),
    "max_break_glass_activations_24h": (2, 1),
}


def links(cell):
    found = [re.fullmatch(r"\[`?(.+?)`?\]\(\.\./(.+)\)", each) for each in cell.split(", ") if each]
    assert all(found), cell
    return [each.groups() for each in found]


def test_every_section_and_annex_has_a_row():
    covered = {re.match(r"\w+", section)[0] for section, *_ in ROWS}
    assert covered == {*map(str, range(1, 20)), *"ABCDEFG"}


def test_a_row_has_code_and_a_test_or_is_not_built():
    bare = [text for _, text, code, test, note in ROWS if not (code and test) and "N" not in note]
    assert bare == []


def test_the_files_and_tests_exist():
    files = [link for _, _, code, _, _ in ROWS for link in links(code)]
    tests = [link for _, _, _, test, _ in ROWS for link in links(test)]
    assert [p for name, p in files if not (p.endswith(name) and (ROOT / p).is_file())] == []
    assert [(path, name) for name, path in tests if not exists(path, name)] == []


def test_each_note_is_used_and_explained_once():
    used = {note for *_, notes in ROWS for note in notes.split(", ") if note}
    assert sorted(re.findall(r"(?m)^\| ([A-Z]\d+) \|", LISTS)) == sorted(used)


def test_the_defaults_are_those_of_annex_a():
    found = {
        each.annex_name or each.name: (
            each.pragmatic / (each.annex_unit or 1),
            each.strict / (each.annex_unit or 1),
        )
        for each in parameters.REGISTRY
    }
    assert {name: found.get(name) for name in ANNEX_A} == ANNEX_A
