"""`deepseed release-check`."""

from importlib import metadata
from pathlib import Path
from typing import Annotated

import typer

from conformance.annex import vector
from governance import threats
from governance.client import network_file
from governance.members import report_file, wording
from governance.rules.assurance import sign_off
from governance.rules.assurance import suite_report as reports
from governance.rules.network import approvals
from governance.rules.network.directory import Network
from seedwire import documents
from seedwire.cli.output import Report, say
from seedwire.crypto.signing import Verified
from seedwire.errors import Corrupt, Invalid, Refused
from seedwire.v1.assurance_pb2 import MatrixApproval, SignOffFile

_NAMED = 4  # tests in one message


def release_check(
    network: Annotated[Path, typer.Option(help="A fresh network file: its council must sign.")],
    report: Annotated[Path, typer.Option(help="The JSON report of `deepseed conformance`.")],
    sign_offs: Annotated[
        list[Path] | None, typer.Argument(help="The members' files from `council sign-off`.")
    ] = None,
) -> Report:
    """Check that this release may go into production. It calls no node."""
    view = network_file.announce(network_file.read(network))
    suite, version = report_file.read(report), metadata.version("deepseed")
    matrix = threats.digest(threats.matrix())
    given = [_approval(path, matrix, view) for path in sign_offs or ()]
    people = sign_off.signers(given, matrix, view)
    names = [member.name for member in people]

    shut = {}
    if not approvals.satisfies(people, sign_off.NEEDS):
        shut["sign_off"] = (
            f"The threat matrix takes {wording.needs(sign_off.NEEDS)}, and is signed by "
            f"{', '.join(names) or 'no one'}: members start with `deepseed council matrix`."
        )
    if suite.version != version:
        shut["version"] = f"The report is of version {suite.version[:40]}, and this is {version}."
    if suite.missing:
        shut["complete"] = f"The report lacks {_listed(suite.missing)}."
    if altered := [(test.name, test.mode) for test in suite.tests if _has_other_vectors(test)]:
        shut["vectors"] = f"The report's vectors are not this release's in {_listed(altered)}."
    if failed := [(test.name, test.mode) for test in suite.tests if not test.passed]:
        shut["passed"] = f"The report has failures in {_listed(failed)}."
    if shut:
        message = " ".join(shut.values())
        if list(shut) != ["sign_off"]:
            message += " Make a new one with `deepseed conformance --mode both --report FILE.json`."
        raise Refused(message, shut)

    charter = view.charter.body
    return Report(
        {
            "passed": True,
            "version": version,
            "matrix": matrix.hex(),
            "signed_by": names,
            "network": view.id.hex(),
            "charter_version": charter.version,
            "sandbox": charter.sandbox,
            "node_command": list(suite.node_command),
        },
        [
            f"version {version} may be released on {charter.name}",
            f"matrix {matrix.hex()[:12]}: signed by {', '.join(names)}, "
            f"under charter version {charter.version}",
            f"conformance: every test passed in both modes at {suite.started}, "
            f"against `{' '.join(suite.node_command)}`",
        ],
    )


def _has_other_vectors(test: reports.TestResult) -> bool:
    """A report says what it expected, so one that was edited, or is of another build, can pass."""
    if test.name not in reports.TESTS or test.mode not in reports.MODES:
        return True
    ours = [(v.name, v.given, v.expected) for v in vector.load(test.name, test.mode)]
    return not test.error and [(v.name, v.given, v.expected) for v in test.vectors] != ours


def _approval(path: Path, matrix: bytes, network: Network) -> Verified[MatrixApproval]:
    document = documents.read(path, SignOffFile, damage=Corrupt)
    try:
        approval = sign_off.verify(document.approval, network)
    except (Corrupt, Invalid):
        raise Corrupt(
            f"{path} was altered, or is not from this network's council. Check --network, "
            "run `deepseed council refresh`, or have the member sign again"
        ) from None
    if approval.body.matrix != matrix:
        say(f"{path} does not count: it signs another matrix")
    elif approval.signer not in network.charter.members:
        say(f"{path} does not count: its signer has left the council")
    return approval


def _listed(tests: list[tuple[str, str]]) -> str:
    named = ", ".join(f"{name[:40]} ({mode[:20]})" for name, mode in tests[:_NAMED])
    return f"{named} and {len(tests) - _NAMED} more" if len(tests) > _NAMED else named
