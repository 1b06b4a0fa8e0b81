"""Reading the memory: its lists, a search, and one item."""

from dataclasses import dataclass
from datetime import date, datetime, time

from seed.app import drawing
from seed.app.device import Session
from seed.app.routes import Answer, action, go, screen, show, text
from seed.memory.items.times import Period
from seed.memory.recall.browsing import MOST_FOUND, PAGE, Place, Shelf
from seedwire.errors import Invalid

Trail = tuple[Place, ...]
"""Where each earlier page of a list ended, so that it can be turned both ways."""


@dataclass(frozen=True, repr=False)
class Search:
    words: str = ""
    since: str = ""
    until: str = ""

    @property
    def period(self) -> Period | None:
        """Whole days, in this machine's time zone."""
        period = Period()
        if self.since:
            period = period._replace(first=_millis(self.since, time.min))
        if self.until:
            period = period._replace(last=_millis(self.until, time.max))
        if period.first > period.last:
            raise Invalid("the first day comes after the last: change one of them")
        return period if self.since or self.until else None


def _millis(day: str, at: time) -> int:
    try:
        return int(datetime.combine(date.fromisoformat(day), at).timestamp() * 1000)
    except (ValueError, OverflowError, OSError):
        raise Invalid("that is not a day: give its year, month and day") from None


def place(trail: Trail) -> Place:
    return trail[-1] if trail else ()


@screen
def start(session: Session) -> Answer:
    memory = session.recent(session.vault.memory.status)
    if not memory.value or memory.value.state != "live":  # reading would begin a store
        return show("memory/away.html", memory=memory)
    browser = session.vault.browser
    page = browser.shelf("current")
    return show("memory/start.html", page=page, waiting=browser.waiting(), search=Search())


@screen
def shelf(session: Session, name: Shelf, trail: Trail) -> Answer:
    page = session.vault.browser.shelf(name, place(trail))
    retention = session.vault.network.parameters.retention_ms
    return show("memory/shelf.html", page=page, name=name, trail=trail, retention=retention)


@action
def find(session: Session) -> Answer:
    search = Search(text("words"), text("since"), text("until"))
    if search == Search():
        return go("items.start")
    return go("items.found", search=search, trail=())


@screen
def found(session: Session, search: Search, trail: Trail) -> Answer:
    browser = session.vault.browser
    if search.words:
        page = browser.search(search.words, place(trail), search.period)
    else:
        page = browser.shelf("said", place(trail), search.period)
    is_cut = bool(search.words) and len(trail) * PAGE + len(page.rows) == MOST_FOUND
    return show("memory/found.html", page=page, search=search, trail=trail, is_cut=is_cut)


@action
def catch_up(session: Session) -> Answer:
    session.vault.browser.catch_up()
    return go("items.start")


@screen
def sources(session: Session, trail: Trail) -> Answer:
    page = session.vault.browser.sources(place(trail))
    return show("memory/sources.html", page=page, trail=trail)


@screen
def source(session: Session, name: str, trail: Trail) -> Answer:
    page = session.vault.browser.from_source(name, place(trail))
    return show("memory/source.html", page=page, name=name, trail=trail)


@screen
def item(session: Session, id: str) -> Answer:
    detail = session.vault.browser.detail(id)
    return show("memory/item.html", detail=detail, drawn=drawing.of(detail.links.rows), box=drawing)


@screen
def links(session: Session, id: str, trail: Trail) -> Answer:
    page = session.vault.browser.links(id, place(trail))
    return show("memory/links.html", page=page, id=id, trail=trail, relations=drawing.RELATIONS)
