import pytest

from tests.support.keeper import Keeper, memory_at


@pytest.fixture
def keeper(tmp_path):
    return Keeper(tmp_path / "nodes")


@pytest.fixture
def clock(keeper):
    return keeper.clock


@pytest.fixture
def host(tmp_path):
    return tmp_path / "host"


@pytest.fixture
def memory(host, keeper):
    opened = memory_at(host, keeper)
    yield opened
    opened.close()


@pytest.fixture
def enrolled(world):
    vault, phrase = world.enrol()
    vault.memory.remember("Met Quoxal")
    return vault, phrase, world.folder / "home1"
