"""The matrix and the failure modes name only what exists, and their pages are current."""

from dataclasses import astuple

import pytest

from conformance.assurance import pages
from governance import threats
from governance.rules.assurance import triage
from tests.support.naming import ROOT, exists

ENTRIES = [*threats.matrix(), *threats.failure_modes()]


def test_no_class_mode_or_column_is_missing():
    assert (len(threats.matrix()), len(threats.failure_modes())) == (8, 9)
    assert [each.name for each in ENTRIES if not all(astuple(each))] == []


def test_every_control_names_a_test_that_exists():
    named = [
        control.test
        for entry in ENTRIES
        for column in vars(entry).values()
        for control in column
        if isinstance(control, threats.Control)
    ]
    assert len(named) > len(ENTRIES)
    assert [test for test in named if not exists(*test.split("::"))] == []


def test_a_failure_modes_alerts_are_known_to_triage():
    named = {kind for mode in threats.failure_modes() for kind in mode.alerts}
    assert named <= triage.FINDINGS.keys() | triage.MEASURES


@pytest.mark.parametrize("name", pages.render())
def test_a_page_is_not_stale(name):
    again = "run: python -m conformance.assurance docs"
    assert (ROOT / "docs" / name).read_text() == pages.render()[name], again
