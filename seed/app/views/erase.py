"""Erasing one sealed copy, or everything. It is called final only once the vault says so."""

import io
import zipfile
from collections.abc import Sequence

from seed.app import sealed, wording
from seed.app.device import Session
from seed.app.routes import Answer, File, done, going_dark, is_sent, phrase, question, show, text
from seed.results import Certificate
from seedwire.errors import Invalid

_CERTIFICATE = "The certificate holds the nodes' signed receipts, which anyone can check."


def _confirm() -> None:
    if text("confirm").casefold() != "erase":
        raise Invalid("nothing was erased. To go on, type the word erase")


def _unfinished(erased: Sequence[Certificate]) -> str:
    if all(each.final for each in erased):
        return ""
    if all(each.effective for each in erased):
        due = max(each.final_due or "" for each in erased)
        until = f"until {wording.when(due)}" if due else "for a while"
        return (
            f"The nodes will wake nothing of it, but their records may hold traces {until}. Erase "
            "again after that, for a final certificate."
        )
    return (
        "Too few nodes have the order, so the rest may still be able to open it. This device keeps "
        "sending it while the program runs. Erase again later, to see that it is final."
    )


@question
def one(session: Session, seed: str) -> Answer:
    if not is_sent():
        return show("erase.html", copy=sealed.look_up(session, seed))
    _confirm()
    erased = session.vault.erase(seed, phrase())
    files = [File("Save the certificate", "receipt.json", erased.document.encode())]
    if erased.final:
        return done("It is erased, for good", _CERTIFICATE, files=files)
    return done("The erasure is not final yet", _unfinished([erased]), tone="warn", files=files)


@question
def everything(session: Session) -> Answer:
    if not is_sent():
        return show("erase.html", copy=None)
    _confirm()
    with going_dark():
        erased = session.vault.erase_all(phrase())
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for each in erased:
            archive.writestr(f"{each.id}.json", each.document)
    files = [File("Save the certificates", "receipts.zip", packed.getvalue())] if erased else []
    beyond = "What you have exported, backed up or opened into files is not touched."
    if erased.final:
        line = (
            "No sealed copy is left, and each device that the nodes know of says it holds nothing."
        )
        return done("Everything is erased, for good", line, beyond, files=files)
    hosts = erased.waiting_for and (
        f"{wording.count(len(erased.waiting_for), 'other device has', 'other devices have')} not "
        "answered, and may still hold memory. One that is online erases it within a minute: then "
        "erase everything again. A lost device never answers."
    )
    lines = "This device holds no memory any longer.", _unfinished(erased), str(hosts or ""), beyond
    return done("The erasure is not final yet", *lines, tone="warn", files=files)
