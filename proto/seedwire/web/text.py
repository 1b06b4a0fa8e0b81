"""How the pages write times, sentences and other people's text."""

from datetime import datetime

from markupsafe import Markup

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


def message(text: str) -> Markup:
    """A sentence that was written for the terminal, where backticks mark a command."""
    pieces = [str(as_text(each)) for each in sentence(text).split("`")]
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(each) if n % 2 else each for n, each in enumerate(pieces))


def span(millis: int) -> str:
    """Such as `2 days 23 hours`."""
    return spelled(durations.show(max(millis, durations.SECOND)))


def spelled(duration: str) -> str:
    """From the form that the commands use, such as `2d 23h`."""
    return " ".join(
        f"{p[:-1]} {_UNITS[p[-1]]}{'' if p[:-1] == '1' else 's'}" for p in duration.split()
    )


def moment(millis: int) -> str:
    """In this machine's time zone."""
    utc = datetime.fromisoformat(durations.instant(min(millis, 10 * durations.LONGEST)))
    local = utc.astimezone()
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M %Z}"
