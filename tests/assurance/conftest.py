import pytest

from tests.assurance.desk import Desk


@pytest.fixture
def desk(world, tmp_path, monkeypatch):
    return Desk(world, tmp_path, monkeypatch)
