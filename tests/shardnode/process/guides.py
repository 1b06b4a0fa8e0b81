"""The manual's commands, for tests that follow it to the letter."""

import re
import shlex
from pathlib import Path

DOCS = Path(__file__).parents[3] / "docs"


def section(page, heading):
    text = (DOCS / page).read_text()
    return re.search(rf"(?ms)^#+ {heading}\n(.*?)(?=^##+ |\Z)", text)[1]


def blocks(page, heading):
    found = re.findall(r"(?ms)^```(?:ba)?sh\n(.*?)^```$", section(page, heading))
    return [block.replace("\\\n", "") for block in found]


def arguments(line):
    program, *rest = shlex.split(line)
    assert program == "deepseed"
    return rest
