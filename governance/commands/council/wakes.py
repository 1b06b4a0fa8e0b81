"""`council pending`, `approve`, `attest`, `unsure`, `decline` and `lift`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from governance.client.agenda import Agenda, Tabled
from governance.commands import options
from governance.commands.council import foresight
from governance.commands.options import KeyOption, NetworkOption, PassphraseFile
from governance.members import motions as member_motions
from governance.members import outlook, presence, seats, weighing, wording
from governance.members.contact import Reading
from governance.members.member import MemberSession, Waiting, cast, is_coercion_repeated, with_parts
from governance.rules.council.effects import UNDECIDED, State
from seedwire import durations
from seedwire.cli.output import Report, say, table
from seedwire.errors import DeepSeedError, Invalid
from seedwire.v1.council_pb2 import STANCE_APPROVE, STANCE_DECLINE
from seedwire.v1.wake_pb2 import (
    VERDICT_APPROVE,
    VERDICT_ATTEST,
    VERDICT_DECLINE,
    VERDICT_LIFT,
    VERDICT_UNSURE,
    Verdict,
)
from seedwire.words import as_words

commands = typer.Typer()

Requests = Annotated[
    list[str],
    typer.Argument(help="Each by its id, the start of its id, or its words in quotes."),
]


def _outlook(member: MemberSession, tabled: Tabled, agenda: Agenda) -> dict[str, list[str]]:
    """What a member should know of a motion, beyond what it says itself."""
    charter, proposal = member.nodes.network.charter, tabled.proposal
    needs = tabled.needs if tabled.state in UNDECIDED else None
    return {
        "lacks": [seats.missing(charter, tabled.approved_by, needs)] if needs else [],
        "effects": weighing.in_words(proposal.parent, proposal.charter) if proposal else [],
        "consequences": outlook.if_carried(tabled.motion.body, agenda, tabled.id),
    }


def _fields(member: MemberSession, waiting: Waiting) -> dict[str, Any]:
    now, left = member.clock.wall(), waiting.attested_left_ms
    fields = {
        "request": waiting.request.hex(),
        "words": waiting.words,
        "path": waiting.path,
        "shut": waiting.shut,
        "ended": waiting.ended,
        "covers": [each.hex() for each in waiting.covers],
        "unlocks_at": durations.instant(now + waiting.lock_left_ms),
        "closes_at": durations.instant(now + waiting.window_left_ms),
        "approved_by": waiting.approved_by,
        "lacks": member.lacks(waiting),
        "attested_by": waiting.attested_by,
        "attested_until": durations.instant(now + left) if left else None,
        "declined_by": waiting.declined_by,
        "unsure": waiting.unsure,
        "findings": [
            {"found_by": each.found_by, "lift_votes": each.lift_votes} for each in waiting.findings
        ],
    }
    if member.is_ombud:
        return fields | {"contact_note": waiting.contact_note, "contact": asdict(waiting.contact)}
    return fields


def _note_rows(title: str, note: Reading | None) -> list[list[str]]:
    if note is None:
        return []
    if note.text is None:
        return [[title, "(you cannot open it: perhaps it was given before you joined)"]]
    rows = [[title, note.text or "(none was given)"]]
    if note.code_word is None:
        rows.append(["code word", "(you cannot open it: perhaps it was written before you joined)"])
    elif note.code_word:
        rows.append(["code word", note.code_word])
    return rows


def _lines(member: MemberSession, waiting: Waiting) -> list[str]:
    lock = (
        f"ends in {durations.show(waiting.lock_left_ms)}" if waiting.lock_left_ms else "has ended"
    )
    rows = [
        ["request", f"{waiting.request.hex()[:12]}  {waiting.words}"],
        ["path", waiting.path],
        ["time-lock", f"{lock}; the request lapses in {durations.show(waiting.window_left_ms)}"],
        ["approved by", ", ".join(waiting.approved_by) or "no one yet"],
        ["attested by", ", ".join(waiting.attested_by) or "no one yet"],
    ]
    if waiting.attested_left_ms:
        rows[-1][1] += f"; it expires in {durations.show(waiting.attested_left_ms)}"
    if waiting.ended:
        rows[2:] = [["ended", "revoked or lapsed; an Ombud can still decline it"]]
    elif waiting.is_note_change:
        rows[2:] = [["lapses", f"in {durations.show(waiting.window_left_ms)}"], rows[3]]
    if waiting.covers:  # also those that are not open yet, since they may be when the member votes
        rows.append(
            ["covers", "your answer counts for each of these too, unless it is listed apart"]
        )
        rows += [["", f"{each.hex()[:12]}  {as_words(each)}"] for each in waiting.covers]
    if lacks := member.lacks(waiting):
        rows.append(["lacks", lacks])
    if waiting.declined_by:
        rows.append(["declined by", ", ".join(waiting.declined_by)])
    if waiting.unsure:
        rows.append(["cannot tell", ", ".join(waiting.unsure)])
    for each in waiting.findings:
        votes = ", ".join(each.lift_votes) or "none"
        rows.append(["COERCION", f"found by {each.found_by} on this seed; votes to lift: {votes}"])
    if member.is_ombud and (waiting.is_note_change or not waiting.is_appointment):
        contact = waiting.contact
        rows += _note_rows("contact", contact.present)
        rows += _note_rows("first contact", contact.changed and contact.first)
        rows += _note_rows("asked for", contact.proposed)
    return [*table(rows), ""]


@commands.command()
def pending(
    ctx: typer.Context,
    network: NetworkOption,
    key: KeyOption,
    passphrase_file: PassphraseFile = None,
    ended: Annotated[
        bool, typer.Option("--ended", help="Also the requests that were revoked or lapsed lately.")
    ] = False,
) -> Report:
    """List the wake requests, motions and alarms that are open. No seed's id or label is shown."""
    member = options.open_session(ctx, network, key, passphrase_file)
    listed, agenda = member.listed(), member_motions.read(member)
    requests = [each for each in listed if ended or not each.ended]
    is_repeated = is_coercion_repeated(listed)
    motions = [each for each in agenda.motions if each.state is not State.REVIEWED]
    troubles = presence.troubles(member.nodes.network.charter, agenda)
    if reminder := presence.reminder(member, agenda):
        troubles["check_in"] = f"{reminder} Run `deepseed council check-in`."
    more = {each.id: _outlook(member, each, agenda) for each in motions}

    def rows(tabled: Tabled) -> list[list[str]]:
        return [[title, text] for title, texts in more[tabled.id].items() for text in texts]

    lines = [
        *([f"ALERT  {wording.REPEATED_COERCION}", ""] if is_repeated else []),
        *([] if member.saw_all else [f"ALERT  {wording.PARTIAL_VIEW}", ""]),
        *(line for why in troubles.values() for line in (f"ALERT  {why}", "")),
        *(line for each in requests for line in _lines(member, each)),
        *(line for each in motions for line in wording.lines(each, rows(each))),
        *(line for each in agenda.discarded for line in (outlook.discarded(each), "")),
        *(line for each in agenda.alarms for line in (f"alarm  {each}: it needs a review", "")),
    ]
    data = {
        "requests": [_fields(member, each) for each in requests],
        "motions": [wording.fields(each, member.clock.wall()) | more[each.id] for each in motions],
        "discarded": [each.hex() for each in agenda.discarded],
        "alarms": sorted(agenda.alarms),
        "repeated_coercion": is_repeated,
        "council": troubles,
    }
    hint = "deepseed council approve REQUEST" if lines else "nothing waits for you"
    hint = "" if troubles and not (requests or motions) else hint
    return Report(data, lines[:-1], hint)


def _chosen(
    member: MemberSession, typed: list[str], verdict: Verdict
) -> dict[bytes, Waiting | Tabled]:
    """All are looked up before any is signed, so a slip in one signs nothing."""
    known: dict[bytes, Waiting | Tabled] = {w.request: w for w in with_parts(member.listed())}
    agenda = member_motions.read(member) if verdict in (VERDICT_APPROVE, VERDICT_DECLINE) else None
    known |= {each.motion.digest: each for each in agenda.motions} if agenda else {}
    chosen = {}
    for each in typed:
        digest = member_motions.match(each, known)
        if digest is None:
            raise Invalid(f"no request {each[:80]!r} is open: see `deepseed council pending`")
        chosen[digest] = known[digest]
    if agenda and verdict == VERDICT_APPROVE:
        motions = (each for each in chosen.values() if isinstance(each, Tabled))
        foresight.announce(
            [text for m in motions for text in outlook.if_carried(m.motion.body, agenda, m.id)]
        )
    return chosen


def _consequence(member: MemberSession, waiting: Waiting, verdict: Verdict) -> str:
    """What a vote means for the seed, if a finding of coercion is involved."""
    if verdict == VERDICT_DECLINE and member.is_ombud:
        return ": a finding of coercion keeps its seed shut until `deepseed council lift`"
    lifting = member.to_lift(waiting) if verdict == VERDICT_LIFT else None
    left = [each.found_by for each in waiting.findings if each is not lifting]
    said = f": the finding by {', '.join(left)} still keeps its seed shut" if left else ""
    if lifting and lifting.found_by != member.name:
        return f": it takes Class H to lift the finding by {lifting.found_by}{said}"
    return said


def _voting(name: str, verdict: Verdict, done: str, help: str) -> None:
    stance = STANCE_APPROVE if verdict == VERDICT_APPROVE else STANCE_DECLINE

    @commands.command(name, help=help)
    def vote(
        ctx: typer.Context,
        requests: Requests,
        network: NetworkOption,
        key: KeyOption,
        passphrase_file: PassphraseFile = None,
    ) -> Report:
        member = options.open_session(ctx, network, key, passphrase_file)
        chosen = _chosen(member, requests, verdict)
        votes = {d: member.sign(w, verdict) for d, w in chosen.items() if isinstance(w, Waiting)}
        results: list[dict[str, Any]] = []
        lines: list[str] = []
        for digest, each in chosen.items():
            try:
                if isinstance(each, Waiting):
                    nodes = cast(member.nodes, votes[digest])
                    what = "".join(f', and "{part.words}"' for part in each.parts[1:])
                    what += _consequence(member, each, verdict)
                else:
                    nodes = member_motions.assent(member, each, stance)
                    what = f": {wording.asks(each.motion.body)}"
            except DeepSeedError:
                for line in lines:
                    say(line)
                raise
            results.append({"request": digest.hex(), "words": each.words, "nodes": nodes})
            lines.append(f'{done} "{each.words}" on {len(nodes)} nodes{what}')
        return Report(results[0] | {"requests": results}, lines)


_voting("approve", VERDICT_APPROVE, "approved", "Approve wake requests or motions.")
_voting(
    "attest",
    VERDICT_ATTEST,
    "attested",
    "As an Ombud: attest that you reached the participant, and that they act freely.",
)
_voting(
    "decline",
    VERDICT_DECLINE,
    "declined",
    "Take back your votes, or oppose a motion. An Ombud's decline of a request is a finding of "
    "coercion: the seed stays shut on every path until that is lifted.",
)
_voting(
    "unsure",
    VERDICT_UNSURE,
    "could not tell about",
    "Say that you cannot tell whether the participant acts freely. It only takes back your votes.",
)
_voting(
    "lift",
    VERDICT_LIFT,
    "voted to lift a finding on",
    "Lift a finding of coercion from a request's seed. It takes the Ombud who made it, or Class H.",
)
