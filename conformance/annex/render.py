"""A report for the terminal, as JSON, as JUnit XML and as one HTML page."""

import json
import shlex
from collections.abc import Callable
from importlib import resources
from typing import Any
from xml.etree import ElementTree

import jinja2

from governance.rules.assurance.suite_report import (
    MODES,
    TESTS,
    SuiteReport,
    TestResult,
    VectorResult,
)
from seedwire.cli.output import inert, table


def _listed(values: dict[str, Any]) -> str:
    return "; ".join(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in values.items())


def complaint(vector: VectorResult) -> str:
    return vector.error or "; ".join(
        f"{name} is {json.dumps(vector.observed.get(name))}, and must be {json.dumps(value)}"
        for name, value in vector.expected.items()
        if vector.observed.get(name) != value
    )


def outcome(test: TestResult | None) -> str:
    if test is None:
        return "not run"
    if test.error:
        return "ERROR"
    good = sum(each.passed for each in test.vectors)
    return f"{'pass' if test.passed else 'FAIL'} {good}/{len(test.vectors)}"


def summary(test: TestResult) -> list[str]:
    head = f"{test.name} ({test.mode}): {outcome(test)} {test.error}".strip()
    return [head, *(f"  {v.name}: {complaint(v)}" for v in test.vectors if not v.passed)]


def verdict(report: SuiteReport) -> str:
    vectors = sum(len(test.vectors) for test in report.tests)
    if not report.passed:
        failed = sum(not test.passed for test in report.tests)
        return f"FAILED: {failed} of {len(report.tests)} tests, which blocks production"
    if report.complete:
        return f"PASSED: all ten tests in both modes, with {vectors} vectors"
    return f"PASSED IN PART: {vectors} vectors. Production needs all ten tests in both modes"


def _grid(report: SuiteReport) -> dict[str, list[TestResult | None]]:
    ran = {(test.name, test.mode): test for test in report.tests}
    return {name: [ran.get((name, mode)) for mode in MODES] for name in TESTS}


def as_lines(report: SuiteReport) -> list[str]:
    rows = [[name, *map(outcome, tests)] for name, tests in _grid(report).items() if any(tests)]
    lines = table([["TEST", *map(str.upper, MODES)], *rows])
    for test in (test for test in report.tests if not test.passed):
        lines += ["", *summary(test)]
    return [*lines, "", f"{verdict(report)} ({report.seconds:.0f} s)"]


def as_json(report: SuiteReport) -> str:
    return json.dumps(report.as_json(), indent=1) + "\n"


def as_junit(report: SuiteReport) -> str:
    root = ElementTree.Element("testsuites", name="deepseed conformance", time=str(report.seconds))
    for test in report.tests:
        name = f"{test.name}.{test.mode}"
        cases = [(each.name, each.error, complaint(each)) for each in test.vectors]
        if test.error:
            cases.append(("set-up", test.error, test.error))
        suite = ElementTree.SubElement(
            root,
            "testsuite",
            name=name,
            tests=str(len(cases)),
            failures=str(sum(bool(said and not error) for _, error, said in cases)),
            errors=str(sum(bool(error) for _, error, _ in cases)),
            time=str(test.seconds),
        )
        for title, error, said in cases:
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=title)
            if said:
                # XML cannot hold every character that a node may send, even escaped.
                message = said.encode("unicode_escape").decode()
                ElementTree.SubElement(case, "error" if error else "failure", message=message)
    for left_out in report.missing:
        name = ".".join(left_out)
        suite = ElementTree.SubElement(root, "testsuite", name=name, tests="1", skipped="1")
        case = ElementTree.SubElement(suite, "testcase", classname=name, name="every vector")
        ElementTree.SubElement(case, "skipped", message="not run")
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode", xml_declaration=True) + "\n"


def as_html(report: SuiteReport) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "listed": _listed,
        "outcome": outcome,
        "complaint": complaint,
        "inert": inert,
    }
    page = (resources.files(__package__) / "report.html").read_text("utf-8")
    return environment.from_string(page).render(
        report=report,
        verdict=verdict(report),
        grid=_grid(report),
        modes=MODES,
        command=shlex.join(report.node_command),
    )


BY_SUFFIX: dict[str, Callable[[SuiteReport], str]] = {
    ".json": as_json,
    ".xml": as_junit,
    ".html": as_html,
}
