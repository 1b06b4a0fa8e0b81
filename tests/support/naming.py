"""Whether a test that a page names exists."""

import ast
import functools
from pathlib import Path

ROOT = Path(__file__).parents[2]


@functools.cache
def defined_in(path):
    functions = ast.parse((ROOT / path).read_text()).body
    return {each.name for each in functions if isinstance(each, ast.FunctionDef)}


def exists(path, name):
    return (
        Path(path).match("test_*.py")
        and (ROOT / path).is_file()
        and name.startswith("test_")
        and name in defined_in(path)
    )
