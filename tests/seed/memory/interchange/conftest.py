import pytest

from tests.support.keeper import open_memory


@pytest.fixture
def other(tmp_path):
    """A second participant's memory, or another vendor's."""
    (tmp_path / "other").mkdir()
    opened = open_memory(tmp_path / "other")
    yield opened
    opened.close()


@pytest.fixture
def file(tmp_path):
    def write(name, data):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    return write
