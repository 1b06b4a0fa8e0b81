"""The vectors as data, the reports, and what the command does with no working node."""

import inspect
import json
import shlex
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from conformance.annex import render, suite, vector
from governance.rules.assurance import suite_report as reports
from governance.rules.assurance.suite_report import MODES, TESTS, SuiteReport, VectorResult
from seedwire.errors import Refused
from tests.support.harness import fails, text
from tests.support.naming import ROOT

TRIALS = {name: trial for stage in suite.STAGES for name, trial in stage.trials.items()}
MARKUP = '<script>alert("x")</script>\x1b[2J\x00'
GOOD = VectorResult("good", "node", "", {"told": 1}, {"released": 0}, {"released": 0})


def report_of(*vectors):
    test = reports.TestResult("erasure_finality", "strict", vectors, 1.0)
    return SuiteReport("1", ("node", MARKUP), "2030-01-01T00:00:00Z", 1.0, (test,))


@pytest.mark.parametrize("test", TESTS)
def test_each_vector_fits_its_probe_and_some_tell_the_modes_apart(test):
    pragmatic, strict = (vector.load(test, mode) for mode in MODES)
    for each in (*pragmatic, *strict):
        inspect.signature(getattr(TRIALS[test], each.probe)).bind(None, **each.given)
        assert each.expected
        assert each.judges in ("node", "client", "rules")
    assert [each.expected for each in pragmatic] != [each.expected for each in strict]


def test_the_manual_counts_the_vectors_by_what_they_judge():
    page = (ROOT / "docs/conformance.md").read_text()
    for test in TESTS:
        judged = [each.judges for each in vector.load(test, "strict")]
        counts = " | ".join(str(judged.count(kind)) for kind in ("node", "client", "rules"))
        assert f"| `{test}` | {counts} |" in page


def test_nothing_passes_by_default():
    assert report_of(GOOD).passed
    assert not report_of().passed
    assert not report_of(replace(GOOD, expected={}, observed={})).passed
    assert not report_of(replace(GOOD, error="node1 has died")).passed
    assert not replace(report_of(GOOD), tests=()).passed


def test_a_part_of_the_suite_is_not_called_a_pass():
    assert "PASSED IN PART" in render.as_lines(report_of(GOOD))[-1]
    assert "not run" in render.as_html(report_of(GOOD))
    junit = ElementTree.fromstring(render.as_junit(report_of(GOOD)))
    assert len(junit.findall("*/testcase/skipped")) == len(TESTS) * len(MODES) - 1


def test_an_error_without_words_is_still_shown(monkeypatch):
    def found(*_):
        raise Refused("")

    monkeypatch.setattr(suite.Cluster, "found", found)
    report = suite.run(modes=["strict"], tests=["erasure_finality"])
    assert ElementTree.fromstring(render.as_junit(report)).find("*/testcase/error") is not None


def test_each_report_shows_a_failure_and_keeps_a_nodes_words_as_text():
    wrong = replace(GOOD, name="wrong", observed={"released": 5})
    report = report_of(GOOD, wrong, replace(GOOD, name="broken", error=MARKUP))
    complaint = "released is 5, and must be 0"
    assert f"  wrong: {complaint}" in render.as_lines(report)

    junit, *_ = ElementTree.fromstring(render.as_junit(report))
    assert [junit.get(each) for each in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert junit.find("testcase[@name='wrong']/failure").get("message") == complaint

    page = render.as_html(report)
    assert complaint in page
    assert "&lt;script&gt;" in page
    assert [each for each in ("<script", "\x1b", "\x00", "://", "src=") if each in page] == []


def test_a_node_that_does_not_start_fails_every_test_and_is_reported(tmp_path):
    command = shlex.join([sys.executable, "-c", r"raise SystemExit('no \x1b[2J licence')"])
    path, tests = tmp_path / "report.json", ("metadata_surface", "erasure_finality")
    options = "--test", tests[0], "--test", tests[1], "--mode", "strict", "--report", path
    result = text("conformance", "--node-command", command, *options)
    assert result.status == 1
    assert "FAILED: 2 of 2" in result.out
    assert "\x1b" not in result.out + result.err
    ran = json.loads(path.read_text())["tests"]
    assert [(each["name"], "did not start" in each["error"]) for each in ran] == [
        (name, True) for name in tests
    ]


@pytest.mark.parametrize(
    ("option", "value", "says"),
    [
        ("--mode", "lax", "pragmatic, strict or both"),
        ("--test", "erasure", "erasure_finality"),
        ("--node-command", "", "begin with a program"),
        ("--node-command", "./missing run", "begin with a program"),
        ("--node-command", "node 'run", "open quote"),
        ("--report", "report.pdf", ".json, .xml or .html"),
        ("--report", "taken.json", "taken.json"),
        ("--report", "missing/report.json", "missing"),
    ],
)
def test_bad_options_are_refused_before_a_node_starts(option, value, says, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(suite, "run", lambda *_: pytest.fail("the suite ran"))
    (tmp_path / "taken.json").write_text("an earlier report")
    assert says in fails("invalid", "conformance", option, value)["message"]
    assert (tmp_path / "taken.json").read_text() == "an earlier report"
