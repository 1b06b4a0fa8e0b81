"""Ids as people type them: hex, cut to any unique prefix."""

import re
from collections.abc import Iterable

from seedwire.errors import Invalid


def clean(typed: str, what: str) -> str:
    prefix = typed.strip().lower()
    if not re.fullmatch("[0-9a-f]{1,64}", prefix):
        raise Invalid(f"that is not a {what} id: an id is up to 64 hex digits")
    return prefix


def match(prefix: str, known: Iterable[bytes], what: str) -> bytes | None:
    matches = {each for each in known if each.hex().startswith(prefix)}
    if len(matches) > 1:
        raise Invalid(f"{len(matches)} {what}s start with {prefix}: give more of the id")
    return matches.pop() if matches else None
