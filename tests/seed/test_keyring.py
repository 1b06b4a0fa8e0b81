import pytest

from seed.keys import phrase
from seed.keys.keyring import Root


@pytest.fixture
def root():
    return Root(phrase.generate(), bytes(32))


@pytest.mark.parametrize(
    ("answer", "rests", "answered"), [(True, True, True), (False, False, True), (None, True, False)]
)
def test_rest_holds_until_it_is_refused(root, answer, rests, answered):
    keyring = root.keyring(0, rest_on_spike=answer)
    for each in (keyring, keyring.bare()):
        assert (each.rests, each.rest_is_answered) == (rests, answered)


def test_a_bare_keyring_has_the_keys_and_no_note(root):
    keyring = root.keyring(3, contact_note="ring twice")
    assert keyring.has_note
    assert not keyring.bare().has_note
    assert keyring.bare() == root.keyring(3)
