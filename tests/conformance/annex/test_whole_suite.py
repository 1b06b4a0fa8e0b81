"""This release passes Annex C, and its report is one that the release check takes."""

from xml.etree import ElementTree

from conformance.annex import vector
from governance.members import report_file
from governance.rules.assurance import suite_report as reports
from tests.governance.assurance.test_release_check import CLASS_H, check, sign
from tests.support.desk import Desk
from tests.support.harness import ok, text


def test_all_ten_pass_in_both_modes_and_open_the_release_check(world, tmp_path, monkeypatch):
    as_json, as_junit, as_html = (tmp_path / f"report.{end}" for end in ("json", "xml", "html"))
    result = text("conformance", "--report", as_json, "--report", as_junit, "--report", as_html)
    assert result.status == 0, result.out

    count = sum(len(vector.load(test, mode)) for test in reports.TESTS for mode in reports.MODES)
    assert sum(len(test.vectors) for test in report_file.read(as_json).tests) == count
    assert len(ElementTree.parse(as_junit).findall("*/testcase")) == count
    verdict = f"PASSED: all ten tests in both modes, with {count} vectors"
    assert verdict in result.out
    assert verdict in as_html.read_text()

    desk = Desk(world, tmp_path, monkeypatch)
    assert ok(*check(desk, sign(desk, *CLASS_H), as_json))["passed"]
