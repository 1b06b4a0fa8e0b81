import pytest

from tests.support.harness import Person, running

_DELAYS = "--time-lock", "0s", "--harm-hold", "1h"


@pytest.fixture(scope="session")
def net(tmp_path_factory):
    """Five nodes, shared by most tests. A test that disturbs them heals them again."""
    with running(tmp_path_factory.mktemp("net"), *_DELAYS) as net:
        yield net


@pytest.fixture
def person(net, tmp_path):
    return Person(net, tmp_path)


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """A spare node, and a floor that a seed misses when one holder is silent."""
    options = *_DELAYS, "--nodes", "6", "--set", "entropy_floor=0.9"
    with running(tmp_path_factory.mktemp("wide"), *options) as net:
        yield net
