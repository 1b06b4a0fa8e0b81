import pytest

from tests.support.profiles import Someone


@pytest.fixture
def ada(world):
    return Someone(world)
