"""Cases for what a release is judged by."""

import json

from governance.rules.assurance.suite_report import SuiteReport, TestResult, VectorResult
from tests.formats.vectors.cases.sheet import INVALID, OK, Sheet


def _report(observed):
    vector = VectorResult("two signals", "node", "", {"signals": 2}, {"sealed": False}, observed)
    test = TestResult("dormancy_trigger", "strict", (vector,), 1.5)
    made = SuiteReport("0.1.0", ("deepseed", "node"), "2027-01-15T08:00:00Z", 2.0, (test,))
    return json.dumps(made.as_json()).encode()


def sheets(_):
    data, failed = _report({"sealed": False}), _report({"sealed": True})
    sheet = Sheet("conformance-report", "A report of `deepseed conformance`, in JSON.", data)
    sheet.add("a failed run", OK, failed).add("cut short", INVALID, data[:-1])
    sheet.add(
        "a failure called a pass", INVALID, failed.replace(b'"passed": false', b'"passed": true')
    )
    sheet.replacing("a part called complete", INVALID, b'"complete": false', b'"complete": true')
    sheet.replacing("an unknown field", INVALID, b"{", b'{"unknown": 1, ')
    yield sheet.replacing("a newer version", INVALID, b".v1", b".v2")
