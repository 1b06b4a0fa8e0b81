"""Writing plaintext out, never as control codes."""

import re

_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def spelled_out(text: str) -> str:
    """Control codes other than tab and newline, as the escapes that JSON reads back."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
