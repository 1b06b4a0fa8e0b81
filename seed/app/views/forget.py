"""Forgetting. It erases what its preview showed, or nothing."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

from seed.app.device import Session
from seed.app.routes import Answer, done, is_sent, question, show, text
from seed.app.views import amend, carry
from seed.app.wording import count
from seed.memory.model import Item
from seedwire.errors import Invalid

_SHOWN = 50  # items in a preview, which counts the rest


def mark(items: Iterable[Item]) -> str:
    """For a form to carry, to tell whether it still acts on the items that it showed."""
    return hashlib.sha256(" ".join(each.id for each in items).encode()).hexdigest()


@question
def item(session: Session, id: str) -> Answer:
    return _forget(session, [id], None)


@question
def source(session: Session, name: str) -> Answer:
    return _forget(session, [], name)


def _forget(session: Session, ids: list[str], source: str | None) -> Answer:
    memory = session.vault.memory
    if not is_sent():
        gone = memory.forget(*ids, source=source, dry_run=True)
        distinct = [each for each in gone.items if each.status != "merged"]
        # The person is least likely to expect those that they did not name.
        named = set(ids) if source is None else session.vault.browser.ids_from(source)
        asked = [each for each in distinct if each.id in named]
        others = [each for each in distinct if each.id not in named]
        return show(
            "memory/forget.html",
            gone=gone,
            asked=asked,
            others=others,
            shown=_SHOWN,
            source=source,
            ids=ids,
            seen=mark(gone.items),
        )
    with memory.batch():
        gone = memory.forget(*ids, source=source)
        if mark(gone.items) != text("seen"):
            raise Invalid("nothing was forgotten, because the list has changed. Look at it again")
    carry.drop_files(session)
    session.device.on_forget()  # a half-filled form may quote it
    session.vault.events()
    erased = sum(each.status != "merged" for each in gone.items)
    is_held = bool(gone.copies or gone.quoted_in)
    return done(
        "It is forgotten here, but not everywhere" if is_held else "It is forgotten",
        f"{count(erased, 'item is', 'items are')} erased from the memory on this device.",
        tone="warn" if is_held else "good",
        template="memory/forgotten.html",
        gone=replace(gone, items=()),
        onward=amend.BACK,
    )
