"""Each event of the home, as something that the person can do about it here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from flask import url_for

from seed.app import wording
from seed.app.routes import Tone
from seed.holders.following import CARD_OWED
from seed.home.events import MEMORY, Record
from seed.results import Status

_CARD = "If that was not you, someone has your recovery card: tell an Ombud."
_CLEAR = " Once you have read this, run `deepseed events --clear`"


@dataclass(frozen=True)
class Way:
    label: str
    address: str
    acts: bool = False
    """It is a button that acts at once, and no link."""


@dataclass(frozen=True)
class Need:
    tone: Tone
    title: str
    text: str
    ways: Sequence[Way] = ()
    seed: str | None = None
    exact: str = ""


def _open(label: str, endpoint: str, **arguments: Any) -> Way:
    return Way(label, url_for(endpoint, **arguments))


def _press(label: str, endpoint: str, **arguments: Any) -> Way:
    return Way(label, url_for(endpoint, **arguments), acts=True)


def of(events: Iterable[Record], statuses: Iterable[Status], *, is_admitted: bool) -> list[Need]:
    """Most urgent first."""
    by_id, needs = {each.id: each for each in statuses}, dict[object, Need]()
    for event in events:
        if said := _say(event, by_id.get(event.seed or ""), is_admitted):
            tone, title, text, *ways = said
            if event.is_incident:
                label = "It was me" if _CARD in text else "I have seen this"
                ways.append(_press(label, "home.seen", event=(event.kind, event.key)))
            exact = "" if event.kind == "network" and event.key != "margin" else event.text
            need = Need(tone, title, text, ways, event.seed, exact)
            needs.setdefault(event.key if event.is_incident else (title, text, event.seed), need)
    if not is_admitted:
        text = "Until this device has it, memory that goes to sleep here cannot reach the nodes."
        way = _open("Add the file", "settings.network")
        needs["network"] = Need("warn", "Add the network file", text, [way])
    return list(needs.values())


def _say(
    event: Record, status: Status | None, is_admitted: bool
) -> tuple[Tone, str, str, *tuple[Way, ...]] | None:
    """None for what the rest of the screen shows anyway."""
    seed, text = event.seed, wording.plain(event.text).text
    lost, send = _open("I lost a device", "settings.lost"), _press("Try now", "home.send")
    match event.kind, event.key:
        case "released", key:
            title = "A sealed copy has been opened elsewhere"
            if key.endswith("claimed"):
                title = "A node says that it gave out its part of a sealed copy"
            return "bad", title, _CARD, _press("Stop every request", "copies.revoke", seed=seed)
        case "wake_requested", _ if status and status.succession:
            text = "They can open it if you stay silent. One press stops them."
            return "bad", "Your heirs have asked to open a sealed copy", text, _here()
        case "wake_requested", _ if "the request has ended" in event.text:
            text = "If it was not you or your heirs, someone has your recovery card: tell an Ombud."
            return "warn", "Another device made a request to wake, which has ended", text
        case "wake_requested", _:
            stop = _press("Stop it", "copies.revoke", seed=seed)
            return "bad", "Another device asked to wake a sealed copy", _CARD, stop
        case "seed_gone", key if key.endswith("erased"):
            return "bad", "A sealed copy was erased from another device", _CARD
        case "seed_gone", _:
            return "warn", "A sealed copy has expired", "It cannot be woken. Rest keeps the others."
        case "seed_changed", _:
            title = "Another device asked to change your contact note, kin or heirs"
            return "bad", title, _CARD
        case "wake_offered", _:
            text = "If you did not ask a service for this, someone may have one of your devices."
            answer = _open("Answer it", "wake.service")
            return "warn", "A service offers to wake your memory", text, answer, lost
        case "ordered_dark", key if key.startswith("erased"):
            return "bad", "Everything was erased from another device", _CARD
        case "ordered_dark", _:
            text = "If none of yours raised the alarm, someone has one of your devices."
            return "warn", "Another device put this one to sleep", text, lost
        case "keyring_retired", _:
            text = f"It was reported lost, and soon it can protect nothing. {_CARD}"
            return (
                "bad",
                "This device has been cut off",
                text,
                _open("Trust it again", "settings.lost"),
            )
        case "settings_changed", "pending":
            cancel = _open("Cancel the change", "settings.cancel")
            return (
                "warn",
                "A change to your settings is waiting",
                text,
                cancel,
            )
        case "settings_changed", "dismissed":
            text = "Your other devices still name them. Remove them again, with your 24 words."
            ways = _open("Kin", "circles.kin"), _open("Heirs", "circles.heirs")
            return "warn", "Your kin or heirs are not removed everywhere", text, *ways
        case kind_and_key if kind_and_key == CARD_OWED:
            text = "Their old one finds nothing that is sealed from now on."
            return (
                "warn",
                "Your heirs need a new card",
                text,
                _open("Make it", "circles.heirs_card"),
            )
        case "settings_changed", _:
            return "warn", "Your settings were changed from another device", f"{text} {_CARD}"
        case "not_withdrawn", _:
            text = "The collector gave no receipt in time, so it may count in the noisy totals."
            return "warn", "An answer that you withdrew may have been counted", text
        case "undelivered", _ if seed:
            text = "Too few nodes have it. If this device is lost now, so is that copy."
            return "bad", "A sealed copy is only on this device", text, send
        case "undelivered", _:
            text = "Not every node has heard what you last did. This device keeps trying."
            return "warn", "Something has yet to reach some nodes", text, send
        case "expiring", _:
            text = "After that the nodes destroy it."
            if status and status.expires_at:
                text = f"The nodes will destroy it on {wording.when(status.expires_at)}."
            keep = _open("Keep it", "copies.keep", seed=seed)
            return "warn", "A sealed copy will expire soon", text, keep
        case "items_expiring", _:
            keep = _press("Keep it all", "amend.keep_all")
            see = _open("See what expires", "items.shelf", name="expiring", trail=())
            return "warn", "Part of your memory will expire soon", text, keep, see
        case "ready", _:
            text = "Do it soon, since the Ombud's check does not last."
            return "good", "Your wake is ready", text, _open("Open it", "wake.steps", seed=seed)
        case "degraded", "unheard":
            text = "Until they do, this device cannot hear of a request to wake, or of a panic."
            return "warn", "Too few nodes answer", f"{text} Check that you are online.", send
        case "degraded", key if seed or (key == MEMORY and not is_admitted):
            return None
        case "degraded", _:
            return "warn", "This device is less protected than it should be", text, send
        case "network", "margin":
            return "warn", "Several nodes are down", text
        case _:
            return "warn", "The council is changing its rules", event.text.removesuffix(_CLEAR)


def _here() -> Way:
    return _press("I am here", "circles.present")
