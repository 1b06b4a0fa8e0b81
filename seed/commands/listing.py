"""`list`, `status` and `prove`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from seed.commands import shared
from seed.commands.shared import Gap, PhraseFile, SeedId
from seed.holders.search import GAP
from seed.results import Status
from seedwire import files
from seedwire.cli.output import Report, table
from seedwire.errors import Invalid

Labels = Annotated[bool, typer.Option("--labels", help="Ask for the phrase, and show labels.")]
_NEED_THE_PHRASE = ("label", "content", "sealed_at")
_PAUSES = {
    "rest": "resting",
    "spike": "resting since a spike",
    "request": "not while a request is open",
    "heirs": "not while heirs are asking",
}


def _phrase(labels: bool, file: Path | None) -> str | None:
    return shared.read_phrase(file) if labels or file else None


def _fields(each: Status) -> dict[str, Any]:
    return {k: v for k, v in asdict(each).items() if v is not None or k not in _NEED_THE_PHRASE}


def _expiry(each: Status) -> str:
    return _PAUSES[each.paused_by] if each.paused_by else each.expires_at or "-"


def list_seeds(
    ctx: typer.Context, labels: Labels = False, phrase_file: PhraseFile = None, gap: Gap = GAP
) -> Report:
    """Find this participant's seeds."""
    vault, phrase = shared.open_vault(ctx), _phrase(labels, phrase_file)
    seeds = vault.list(phrase, gap=gap)
    rows = [[each.id[:12], each.state, _expiry(each), each.label or ""] for each in seeds]
    lines = table([["ID", "STATE", "EXPIRES", "LABEL" if phrase else ""], *rows]) if rows else []
    data = {"seeds": [_fields(each) for each in seeds]}
    if ctx.obj.json and (notices := vault.notices()):
        data["notices"] = [asdict(each) for each in notices]
    return Report(data, lines, "" if rows else "no seeds yet")


def status(
    ctx: typer.Context, seed_id: SeedId, labels: Labels = False, phrase_file: PhraseFile = None
) -> Report:
    """Show a seed's holders and gates, and who must act next."""
    each = shared.open_vault(ctx).status(seed_id, _phrase(labels, phrase_file))
    rows = [["seed", each.id], ["state", each.state]]
    if each.label:
        rows.append(["label", each.label])
    if each.gates:
        spread = (
            f"live entropy {each.live_entropy:.3f}; survives {each.outages_survived} more outages"
        )
        rows += [
            ["holders", f"{', '.join(each.holders) or 'none'} (generation {each.generation})"],
            ["missing", ", ".join(each.missing) or "none"],
            ["spread", spread],
            ["expires", _expiry(each)],
            ["released", "yes" if each.released else "never"],
            ["open gates", ", ".join(g for g, is_open in each.gates.items() if is_open) or "none"],
            [
                "shut gates",
                ", ".join(g for g, is_open in each.gates.items() if not is_open) or "none",
            ],
            ["next", each.next],
        ]
    return Report(_fields(each), table(rows))


def prove(
    ctx: typer.Context,
    seed_id: SeedId,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the proof, for `deepseed verify`.")
    ] = None,
    nonce: Annotated[str | None, typer.Option(help="The verifier's challenge, in hex.")] = None,
) -> Report:
    """Have the holders prove that they keep a seed, and say whether it was ever released."""
    if output:
        files.check_free(output)
    try:
        challenge = None if nonce is None else bytes.fromhex(nonce)
    except ValueError:
        raise Invalid("write the nonce in hex") from None
    proof = shared.open_vault(ctx).prove(seed_id, nonce=challenge)
    if output:
        proof.save(output)
    opened = f"was released before, according to {', '.join(proof.opened)}"
    verdict = "is dormant" if proof.dormant else opened
    return Report(
        {"id": proof.id, "dormant": proof.dormant, "proved": proof.proved, "opened": proof.opened},
        f"{proof.id[:12]} {verdict}; proved by {', '.join(proof.proved)}",
    )
