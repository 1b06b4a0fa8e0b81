import pytest


def test_a_warning_names_the_line_that_called_the_sdk(world):
    vault, _ = world.enrol()
    world.crash(*world.nodes)
    with pytest.warns(UserWarning, match="the seed is dark") as caught:
        vault.seal(b"notes")
    assert {each.filename for each in caught} == {__file__}
