"""The fields between two lines of `---` at the top of a note."""

import re
from contextlib import suppress
from dataclasses import dataclass

import yaml

_BLOCK = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.S | re.M)
_KEY = r"""[\w"'][^\n:]{0,80}:(?:\s|\Z)"""
_START = re.compile(rf"(?:\s|#[^\n]*+)*+{_KEY}")
_FIELD = re.compile(rf"^(?={_KEY})", re.M)
_LONGEST_PARSED = 8192


@dataclass(frozen=True)
class Field:
    key: str
    typed: str
    """The whole field, as it stands in the file."""

    @property
    def value(self) -> str:
        """People and models write values that YAML refuses, such as one with a colon in it."""
        value = self.typed.partition(":")[2]
        with suppress(yaml.YAMLError, RecursionError, ValueError, OverflowError):
            # This loader makes only strings, lists and dicts, whatever the tags ask for.
            read = len(value) <= _LONGEST_PARSED and yaml.load(self.typed, yaml.BaseLoader)  # noqa: S506
            if isinstance(read, dict) and isinstance(only := next(iter(read.values())), str):
                # YAML leaves an emoji that is escaped as JSON has it in two halves.
                only = only.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
                # Outside quotes, YAML takes " #4" for a comment.
                value = value if " #" in value and " #" not in only else only
        return " ".join(value.split())


def fields(block: str) -> list[Field]:
    """Empty if the block is prose between two rules."""
    typed = filter(None, map(str.strip, _FIELD.split(block))) if _START.match(block) else ()
    return [Field(each.partition(":")[0].strip("\"' ").lower(), each) for each in typed]


def split(text: str) -> tuple[list[Field], str]:
    """The fields, and the note with blank lines in their place, which keeps its lines' numbers."""
    found = _BLOCK.match(text)
    if not found or not (listed := fields(found[1])):
        return [], text
    return listed, "\n" * found[0].count("\n") + text[found.end() :]


def value(listed: list[Field], *keys: str) -> str:
    """The value of the first of `keys` that has one."""
    values = (each.value for key in keys for each in listed if each.key == key)
    return next(filter(None, values), "")
