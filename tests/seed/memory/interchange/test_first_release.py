"""Importing again what the first release has imported, and in part forgotten.

`store.jsonl` is that release's export after it had imported `files`. Never regenerate it.
"""

from pathlib import Path

import pytest

from tests.support.samples import held

FIRST = Path(__file__).parent / "first_release"


@pytest.fixture
def again(memory):
    memory.import_from(FIRST / "store.jsonl")
    memory.scope(memory.recall("cats")[0].id, sensitive=True)
    return held(memory), memory.import_from(FIRST / "files")


def test_nothing_that_was_forgotten_returns(memory, again):
    for words in ("hospital", "last spring", "side door", "555", "Owes", "Hides", "second phone"):
        assert [text for text in held(memory) if words in text] == []


def test_only_what_was_missed_is_added_and_the_rest_gains_its_context(memory, again):
    before, result = again
    assert (result.imported, len(held(memory))) == (2, len(before) + 2)
    assert sorted(set(held(memory)) - set(before)) == [
        "Likes plums",
        "Mina › Health — Carries an inhaler",
        "Mina › Health — Keep away from her: cats",
        "Mina › Health — Keep away from her: wood smoke",
        "Theo › Health — Carries an inhaler",
    ]
    assert result.reworded == 3
    assert "Health — Sleeps badly" in held(memory)  # confirmed, and so left as it was
    assert [item.sensitive for item in memory.items() if "cats" in item.text] == [True]
    third = memory.import_from(FIRST / "files")
    assert (third.imported, third.reworded) == (0, 0)


def test_forgetting_an_item_takes_its_old_wording_and_not_another_persons(memory, again):
    (item,) = [each for each in memory.items() if each.text.startswith("Mina › Health — Carr")]
    assert len(memory.forget(item.id).items) == 2
    assert memory.import_from(FIRST / "files").imported == 0
    assert [text for text in held(memory) if "inhaler" in text] == [
        "Theo › Health — Carries an inhaler"
    ]
