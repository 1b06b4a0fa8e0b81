"""Bounds on input. Each check names the field, and never quotes its value."""

from collections.abc import Iterable
from typing import Any, get_args

from seedwire.errors import Invalid

TEXT = 1_000_000  # characters: a long document, yet indexed in a fraction of a second
QUERY = 20_000  # a whole chat message may be used as a query
LINE = 500  # a spine, a trigger, a source
NAME = 200  # an agent or an approver
GROUP = 1000  # the inputs of a summary, the names in an audience
HITS = 1000
DEPTH = 5


def text(value: str, what: str, limit: int, *, required: bool = False) -> str:
    if not isinstance(value, str):
        raise Invalid(f"the {what} must be a string, not {type(value).__name__}")
    if len(value) > limit:
        raise Invalid(f"the {what} is longer than {limit:,} characters: shorten or split it")
    if required and not value.strip():
        raise Invalid(f"the {what} is empty: give one")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise Invalid(f"the {what} is not valid Unicode: pass it as UTF-8") from None
    return value


def names(values: Iterable[str] | str, what: str) -> list[str]:
    """Distinct names or ids, in order. A lone string is one name, not a list of letters."""
    distinct = list(dict.fromkeys([values] if isinstance(values, str) else values))
    if len(distinct) > GROUP:
        raise Invalid(f"give at most {GROUP} of {what}")
    return [text(value, what, NAME, required=True) for value in distinct]


def within(value: float, what: str, low: float, high: float) -> None:
    if not isinstance(value, int | float) or not low <= value <= high:
        raise Invalid(f"{what} must be a number from {low:,} to {high:,}")


def whole(value: int, what: str, low: int, high: int) -> None:
    if not isinstance(value, int) or not low <= value <= high:
        raise Invalid(f"{what} must be a whole number from {low:,} to {high:,}")


def choice(value: str, what: str, literal: Any) -> None:
    if value not in get_args(literal):
        raise Invalid(f"the {what} must be one of: {', '.join(get_args(literal))}")
