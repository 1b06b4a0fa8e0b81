import pytest

from tests.seedwire.web import sample
from tests.support.pages import Visitor, serving


@pytest.fixture
def visitor():
    """Logged in to the sample site, whose state is `visitor.state`."""
    site, state = sample.make()
    with serving(site) as server:
        visitor = Visitor(server)
        visitor.state = state
        visitor.enter()
        yield visitor
        state.go.set()
