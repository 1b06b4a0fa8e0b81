"""Gemini's `MyActivity.json` from Google Takeout: a prompt and its answer in each entry."""

import itertools
import re
from collections.abc import Iterable
from html.parser import HTMLParser

from seed.memory.files import jsonstream
from seed.memory.files.inputs import Input
from seed.memory.files.intake import Intake
from seed.memory.files.jsonstream import Record, first, listed, string
from seed.memory.interchange import turns

LISTS = ()
_PRODUCT = re.compile("Gemini|Bard")
_ENGLISH = re.compile(r"(?:Prompted|Asked|Said)\s")
_LABEL = re.compile(r"[^:：\n]{1,30}(?::\s|：)")
_BREAKS = re.compile("p|div|br|li|tr|pre|blockquote|h[1-6]")
_SAMPLE = 200  # entries, from which the label of a prompt is learnt


class _Text(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self._parts: list[str] = []
        # The parser raises on a marked section, which no answer has.
        self.feed(html.replace("<![", "&lt;!["))
        self.close()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._parts.append("\n" if _BREAKS.fullmatch(tag) else " | " * (tag in ("td", "th")))

    def handle_endtag(self, tag: str) -> None:
        self._parts.append("\n" if _BREAKS.fullmatch(tag) else "")

    def handle_data(self, data: str) -> None:
        self._parts.append(data)

    def __str__(self) -> str:
        return "\n".join(filter(str.strip, "".join(self._parts).split("\n"))).strip()


def fits(record: Record) -> bool:
    """Takeout gives the activity of all Google's products the same shape."""
    products = map(string, listed(record, "products") or [record.get("header")])
    return bool(
        string(record, "title") and "time" in record and any(map(_PRODUCT.search, products))
    )


def _label(entries: Iterable[Record]) -> str:
    """What stands before every prompt, in the language of the account, such as `Prompt: `."""
    titles = [string(entry, "title") for entry in entries if entry.get("safeHtmlItem")]
    found = [_LABEL.match(title) for title in titles if not _ENGLISH.match(title)]
    labels = {each[0] if each else "" for each in found}
    return labels.pop() if len(labels) == 1 else ""


def read(file: Input, intake: Intake) -> None:
    entries = jsonstream.records(file, intake.skip)
    sample = list(itertools.islice(entries, _SAMPLE))
    label = _label(entry for _, entry in sample)
    for where, entry in itertools.chain(sample, entries):
        title, at = string(entry, "title"), string(entry, "time")
        html = "\n".join(string(each, "html") for each in listed(entry, "safeHtmlItem"))
        prompt = (
            title[found.end() :] if (found := _ENGLISH.match(title)) else title.removeprefix(label)
        )
        if not fits(entry) or (prompt == title and not html):
            intake.skip(where, "an activity that is no prompt to Gemini")
            continue
        talk = turns.Conversation(intake, at)
        talk.say(where, ("gemini", at, prompt), "user", prompt.strip(), at)
        talk.say(where, ("gemini", at, prompt, "answer"), "assistant", str(_Text(html)), at)
        if first(entry, "attachedFiles", "imageFile", "audioFiles"):
            intake.skip(where, turns.ATTACHED)
