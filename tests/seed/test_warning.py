import threading

import pytest

from seed import warning


def test_a_warning_names_the_line_that_called_the_sdk(world):
    vault, _ = world.enrol()
    world.crash(*world.nodes)
    with pytest.warns(UserWarning, match="the seed is dark") as caught:
        vault.seal(b"notes")
    assert {each.filename for each in caught} == {__file__}


def test_collected_warnings_are_those_of_one_thread():
    with pytest.warns(UserWarning, match="theirs") as shown, warning.collected() as found:
        warning.warn("ours")
        (other := threading.Thread(target=warning.warn, args=["theirs"])).start()
        other.join()
    assert (found, len(shown)) == (["ours"], 1)
