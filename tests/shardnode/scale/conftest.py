import os
import warnings
from contextlib import closing

import pytest

from tests.shardnode.scale.pair import Pair
from tests.shardnode.scale.world import SharedWorld
from tests.support.kit import Seed


@pytest.fixture(autouse=True)
def quiet():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        yield


@pytest.fixture(scope="session")
def services():
    if "SCALE_POSTGRES" not in os.environ:
        pytest.skip("this needs PostgreSQL and S3: run `.ci/services make test-all`")


@pytest.fixture
def pair(services):
    with closing(Pair()) as made:
        made.start()
        yield made


@pytest.fixture
def worlds(services, tmp_path_factory):
    made = []

    def make(folder=None, **options):
        made.append(SharedWorld(folder or tmp_path_factory.mktemp("world"), **options))
        return made[-1]

    yield make
    for world in made:
        world.close()


@pytest.fixture
def world(worlds):
    return worlds()


@pytest.fixture
def seed(world):
    return Seed(world)


@pytest.fixture
def roomy(worlds):
    return Seed(worlds(nodes=7, shared=[1, 7]))


@pytest.fixture
def ready(seed):
    seed.open_gates()
    return seed


@pytest.fixture
def crowd(worlds, tmp_path, monkeypatch):
    from tests.support import crowd

    monkeypatch.setattr(crowd, "World", worlds)
    return crowd.Crowd(tmp_path, crowd.MOOD)
