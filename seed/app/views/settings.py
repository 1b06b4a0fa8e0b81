"""The person's standing choices, and a lost device."""

from seed.app import sealed
from seed.app.device import Session
from seed.app.routes import (
    Answer,
    File,
    choice,
    done,
    is_sent,
    phrase,
    question,
    scratch,
    screen,
    show,
    text,
    upload,
)
from seedwire.web.text import span
from seedwire.words import as_words


@screen
def more(session: Session) -> Answer:
    vault = session.vault
    return show(
        "more.html",
        choices=vault.choices(),
        memory=sealed.memory_if_known(session),
        network_words=as_words(vault.network.id),
    )


@question
def rest(session: Session) -> Answer:
    vault = session.vault
    if not is_sent():
        return show("rest.html", rests=vault.choices().rests)
    rests = choice("rest", "yes", "no") == "yes"
    return sealed.told(
        "Sleeping memory is kept" if rests else "Sleeping memory can now expire",
        vault.set_standing_rest(rests, phrase()),
        f"Correct the line on your card that starts with “rest:” to {'yes' if rests else 'no'}.",
    )


@question
def note(session: Session) -> Answer:
    vault = session.vault
    if not is_sent():
        return show("note.html", cooldown=vault.network.parameters.delegation_cooldown_ms)
    asks = vault.change_contact_note(text("note"), phrase(), code_word=text("secret-word"))
    return done("Your new contact note is recorded", asks=asks)


@question
def cancel(session: Session) -> Answer:
    if not is_sent():
        return show("cancel.html")
    if session.vault.cancel_changes(phrase()):
        return done("The change is cancelled", "If you were forced to make it, tell an Ombud too.")
    return done("No change was waiting")


@question
def device(session: Session) -> Answer:
    memory = session.vault.memory
    if not is_sent():
        return show("device.html", memory=memory.status())
    tether, spare = (choice(name, "yes", "no") == "yes" for name in ("tether", "spare"))
    before = memory.status()
    after = memory.configure(
        tether=None if tether == before.tether else tether,
        checkpoint_every=None if spare == bool(before.checkpoint_every) else "1d" if spare else 0,
    )
    every = after.checkpoint_every
    return done(
        "Your choices are saved",
        f"Memory on this device is {'tethered' if after.tether else 'not tethered'}.",
        f"A spare copy is sealed every {span(every)}." if every else "No spare copy is kept.",
    )


@question
def network(session: Session) -> Answer:
    if not is_sent():
        return show("network.html")
    with upload("network", "the network file") as path:
        session.vault.update_network(path)
    if session.vault.is_admitted:
        return done("This device has the network file")
    line = "With that file this device can seal nothing. Ask the council for one for participants."
    return done("That file is not enough", line, tone="warn")


@question
def lost(session: Session) -> Answer:
    vault = session.vault
    wait = vault.network.parameters.time_lock_ms
    if not is_sent():
        return show("lost.html", wait=wait)
    with scratch() as folder:
        outcomes = vault.retire_keyring(phrase(), heirs_card=(card := folder / "card"))
        files = [heirs_card(card.read_bytes())] if card.exists() else []
    return sealed.told(
        "Your other devices are cut off",
        outcomes,
        f"In {span(wait)} they can no longer hold or stop anything, and they find nothing that you "
        "seal from now on. Give each service that you still trust a new file, under More.",
        "Your heirs need this new card. Give it to each, and then delete it." if files else "",
        files=files,
    )


def heirs_card(content: bytes) -> File:
    return File("Save the heirs' card", "card.json", content)
