"""The cases of one format, on their way to a file."""

from tests.support.kit import flipped

OK, INVALID, CORRUPT = "ok", "invalid", "corrupt"
OTHER = bytes(range(32))
"""An id, digest or key that belongs to nothing."""


class Sheet:
    def __init__(self, name, about, sound, **given):
        self.name, self.about, self.sound, self.given = name, about, sound, given
        self.cases = [("sound", sound, OK, {})]

    def add(self, name, outcome, data=None, **given):
        self.cases.append((name, self.sound if data is None else data, outcome, given))
        return self

    def replacing(self, name, outcome, old, new):
        assert old in self.sound, f"{self.name}, {name}"
        return self.add(name, outcome, self.sound.replace(old, new, 1))

    def damaged(self, outcome=CORRUPT):
        """For a format in which every byte counts."""
        self.add("first bit flipped", outcome, flipped(self.sound, 0))
        self.add("last bit flipped", outcome, flipped(self.sound))
        self.add("one byte short", outcome, self.sound[:-1])
        self.add("one byte long", outcome, self.sound + b"\0")
        return self.add("empty", outcome, b"")
