"""`residue`: what an analyst may see, which is noisy figures and variance metrics."""

import csv
import io
from pathlib import Path
from typing import Annotated, Any

import typer

from governance.client.nodes import Nodes
from governance.commands import options
from governance.rules.collective import relays
from governance.rules.collective.legibility import FACTORS
from governance.rules.network import cards
from seedwire.cli.output import Report, table
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.net import rpc
from seedwire.net.channels import Unreachable
from seedwire.v1.charter_pb2 import Card
from seedwire.v1.collective_pb2 import Finding, Residue, ResidueRequest

_WITHHELD = {
    "legibility": "the legibility gate is shut",
    "variance_floor": "plurality is under the floor",
    "self_test": "the noise failed its reconstruction test",
    "mode": "the network is not in normal mode",
}
_COLUMNS = ("epoch", "topic", "kind", "name", "value", "error")


def fetch(nodes: Nodes, epoch: int = 0, address: str | None = None) -> Residue:
    """With `address`, nothing but the analyst's endpoint is called."""
    if address is None:
        nodes.refresh()
    else:
        cards.check_address(address)
    collector = nodes.network.charter.body.programme.collector
    if not collector:
        raise Invalid("this network gathers no collective signals: its council has set no topics")
    card = Card.FromString(nodes.network.cards[collector].SerializeToString())
    card.address = address or card.address
    try:
        response = nodes.transport.call(card, rpc.RESIDUE, ResidueRequest(epoch=epoch)).result()
    except Unreachable:
        raise Unavailable(f"the collector does not answer at {card.address}. Try again") from None
    shown = response.residue, Residue, response.testimonies, nodes.network
    residue = relays.verify_witnessed(*shown).body
    if epoch not in (0, residue.epoch):
        raise Corrupt("the collector's answer is for something else")
    return residue


def _fields(finding: Finding) -> dict[str, Any]:
    return {
        "topic": finding.topic,
        "legible": all(finding.factors[name] for name in FACTORS),
        "factors": {name: finding.factors[name] for name in FACTORS},
        "plurality": finding.plurality if finding.HasField("plurality") else None,
        "epsilon": finding.epsilon,
        "withheld": finding.withheld or None,
        "figures": [
            {"kind": each.kind, "name": each.name, "value": each.value, "error": each.error}
            for each in finding.figures
        ],
    }


def _lines(finding: Finding) -> list[str]:
    plurality = f", plurality {finding.plurality:.3f}" if finding.HasField("plurality") else ""
    verdicts = ", ".join(f"{n} {'ok' if finding.factors[n] else 'FAILED'}" for n in FACTORS)
    rows = [[" ", each.name, f"{each.value:.4g}", f"± {each.error:g}"] for each in finding.figures]
    why = _WITHHELD.get(finding.withheld, "too few contributions")
    body = table(rows) or [f"   no figures: {why}"]
    return ["", f"{finding.topic} (ε {finding.epsilon:.3g}{plurality})", f"   {verdicts}", *body]


def _as_csv(residue: Residue) -> list[str]:
    """A name starts with a letter or digit in any sound charter. The quote is for an unsound node."""

    def text(value: str) -> str:
        return value if value[:1].isalnum() else f"'{value}"

    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for finding in residue.findings:
        rows: list[tuple[str, str, object, object]] = [
            ("factor", name, int(finding.factors[name]), "") for name in FACTORS
        ]
        if finding.HasField("plurality"):
            rows.append(("metric", "plurality", finding.plurality, ""))
        rows += [
            ("metric", "epsilon", finding.epsilon, ""),
            *((each.kind, each.name, each.value, each.error) for each in finding.figures),
        ]
        for kind, name, *numbers in rows:
            writer.writerow([residue.epoch, text(finding.topic), text(kind), text(name), *numbers])
    return out.getvalue().splitlines()


def residue(
    ctx: typer.Context,
    network: Annotated[Path, typer.Option(help="The network file.")],
    epoch: Annotated[int, typer.Option(min=0, max=2**62, help="Default: the latest closed.")] = 0,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    address: Annotated[
        str | None, typer.Option(help="HOST:PORT of the collector's endpoint for analysts.")
    ] = None,
) -> Report:
    """Show an epoch's differentially private figures, each with its 95% error bar."""
    found = fetch(options.open_nodes(ctx, network), epoch, address)
    spent = sum(finding.epsilon for finding in found.findings)
    lines = [f"epoch {found.epoch}: spent ε {spent:.3g} of {found.epsilon_max:g}"]
    if not found.findings:
        lines.append("the collector dropped this epoch, and released nothing of it")
    lines += [line for finding in found.findings for line in _lines(finding)]
    return Report(
        {
            "epoch": found.epoch,
            "epsilon": spent,
            "epsilon_max": found.epsilon_max,
            "topics": [_fields(finding) for finding in found.findings],
        },
        _as_csv(found) if as_csv else lines,
    )
