"""Setting a device up: as a new participant, or from the recovery card.

A new participant sees the card and checks it before anything is written. So a closed tab leaves
nothing behind, and never a home whose phrase nobody has.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from seed.app import sealed, wording
from seed.app.device import Session
from seed.app.routes import (
    Answer,
    action,
    choice,
    done,
    go,
    is_sent,
    phrase,
    question,
    screen,
    show,
    text,
    uploads,
)
from seed.app.vault import PageVault
from seed.custody import enrol
from seed.keys import phrase as phrases
from seed.keys import recovery_card
from seedwire.errors import DeepSeedError, Invalid

_DRAFT = "enrolment"
_CHECKED = 4  # words


@dataclass(frozen=True, repr=False)
class _Draft:
    new: enrol.Newcomer
    tether: bool
    places: list[int]
    """Of the words to check, from 1."""


@contextmanager
def _network(session: Session) -> Iterator[Path | None]:
    with uploads("network") as paths:
        yield paths[0] if paths else session.device.network_file


def _draft(session: Session) -> _Draft | None:
    return None if session.device.is_set_up else session.kept.get(_DRAFT)


def _without_draft(session: Session) -> Answer:
    """If something else has set the device up meanwhile, the card that was shown must not be trusted."""
    draft = session.kept.pop(_DRAFT, None)
    if draft and not session.vault.shares_phrase_with(draft.new.keyring):
        line = "This device was set up in another way meanwhile. Keep the card that you got there."
        return done("The card from this page is void", line, tone="bad")
    return go("home.start")


@question
def choose(session: Session) -> Answer:
    if session.device.is_set_up:
        return go("home.start")
    if not is_sent():
        return go("enrol.card") if _draft(session) else show("enrol.html")
    note, word, has_none = text("note"), text("secret-word"), bool(text("no-note"))
    if bool(note) == has_none:
        raise Invalid("write how an Ombud can reach you, or else tick that there is no way")
    if word and has_none:
        raise Invalid("a code word is of use only with a way to reach you")
    rests, tether = (choice(name, "yes", "no") == "yes" for name in ("rest", "tether"))
    with _network(session) as network:
        if network is None:
            raise Invalid("choose the network file first")
        new = enrol.newcomer(network, note, word, no_note=has_none, rests=rests)
    places = sorted(secrets.SystemRandom().sample(range(1, phrases.WORDS + 1), _CHECKED))
    # Never in place of an earlier one, whose card another tab may be showing.
    session.kept.setdefault(_DRAFT, _Draft(new, tether, places))
    return go("enrol.card")


@screen
def card(session: Session) -> Answer:
    if not (draft := _draft(session)):
        return _without_draft(session)
    new = draft.new
    printed = recovery_card.render(new.phrase, new.network, rests=new.keyring.rests)
    remarks = [line.removeprefix("# ") for line in printed.splitlines() if line.startswith("#")]
    return show(
        "card.html",
        words=new.phrase.split(),
        fields="\n".join(line for line in remarks if line.split()[0].endswith(":")),
        is_practice=new.network.charter.body.sandbox,
    )


@question
def check(session: Session) -> Answer:
    if not (draft := _draft(session)):
        return _without_draft(session)
    if not is_sent():
        return show("check.html", asked=draft.places)
    words, device = draft.new.phrase.split(), session.device
    wrong = [str(n) for n in draft.places if text(f"secret-{n}").casefold() != words[n - 1]]
    if wrong:
        which = f"words {', '.join(wrong)} are" if wrong[1:] else f"word {wrong[0]} is"
        raise Invalid(f"{which} not right. Look at the card again, and correct your paper")
    try:
        PageVault.enrol(device.home, draft.new, draft.tether, device.clock, device.transport)
    except DeepSeedError as error:
        if not device.is_set_up:
            raise
        if not session.vault.shares_phrase_with(draft.new.keyring):
            return _without_draft(session)
        session.kept.pop(_DRAFT, None)
        return _half_done("Keep your card: it counts", error)
    session.kept.pop(_DRAFT, None)
    return done(
        "You are set up",
        "Put your card somewhere safe, away from this device. It cannot be shown again.",
        "If you are ever afraid, press Panic at the top of any screen. It needs no card.",
    )


def _half_done(heading: str, error: DeepSeedError) -> Answer:
    """The form cannot come back with the cause, since the device is set up by now."""
    line = "This device is set up, but a last step failed. Check the tether, under More."
    return done(heading, line, wording.problem(error).text, tone="warn")


@action
def abandon(session: Session) -> Answer:
    session.kept.pop(_DRAFT, None)
    return go("home.start")


@question
def restore(session: Session) -> Answer:
    if session.device.is_set_up:
        return go("home.start")
    if not is_sent():
        return show("restore.html")
    lines, tether = text("secret-lines"), choice("tether", "yes", "no") == "yes"
    with _network(session) as network:
        if not (network or lines):
            raise Invalid("choose the network file, or type the last lines of your card")
        home = session.device.home
        try:
            PageVault.restore(home, phrase(), network=network, recovery_card=lines or None).close()
            if tether:
                session.vault.memory.configure(tether=True)
            found = session.vault.list(phrase())
        except DeepSeedError as error:
            if not session.device.is_set_up:
                raise
            return _half_done("The restore is not quite finished", error)
    sealed.note_labels(session, found)
    kept = sum(each.state not in ("erased", "composted") for each in found)
    return done("This device is yours again", template="restored.html", found=kept)
