"""How the pages write times, sentences and other people's text."""

from datetime import datetime

from seedwire import durations
from seedwire.cli.output import inert

_UNITS = {"d": "day", "h": "hour", "m": "minute", "s": "second"}


def as_text(value: object) -> object:
    """Escaping stops markup, but not the codes that reverse the order of what is read."""
    if not isinstance(value, str) or hasattr(value, "__html__"):
        return value
    return "\n".join(map(inert, value.replace("\r\n", "\n").split("\n")))


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:].removesuffix(".") + "."


def span(millis: int) -> str:
    """Such as `2 days 23 hours`."""
    return " ".join(
        f"{part[:-1]} {_UNITS[part[-1]]}{'' if part[:-1] == '1' else 's'}"
        for part in durations.show(max(millis, durations.SECOND)).split()
    )


def moment(millis: int) -> str:
    """In this machine's time zone."""
    utc = datetime.fromisoformat(durations.instant(min(millis, 10 * durations.LONGEST)))
    local = utc.astimezone()
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M %Z}"
