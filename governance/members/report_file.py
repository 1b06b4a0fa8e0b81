"""Reading the report that `deepseed conformance` writes."""

from pathlib import Path

from governance.rules.assurance import suite_report
from seedwire import files
from seedwire.limits import MAX_DOCUMENT


def read(path: Path) -> suite_report.SuiteReport:
    return suite_report.parse(files.read_text(path, MAX_DOCUMENT, "conformance report"), str(path))
