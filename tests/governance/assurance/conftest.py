import pytest

from tests.support.desk import Desk


@pytest.fixture
def desk(world, tmp_path, monkeypatch):
    return Desk(world, tmp_path, monkeypatch)
