import pytest

from tests.support.crowd import GRAPH, MOOD, REST, Crowd


@pytest.fixture
def crowd(tmp_path):
    return Crowd(tmp_path, MOOD)


@pytest.fixture
def three_topics(tmp_path):
    return Crowd(tmp_path, MOOD, REST, GRAPH)
