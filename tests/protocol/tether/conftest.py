import warnings

import pytest

from tests.support.tethers import Tethered


@pytest.fixture
def ada(world):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of nodes that a test has stopped
        made = Tethered(world)
        yield made
        made.service.close()
