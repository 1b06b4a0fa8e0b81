from contextlib import closing
from http.client import HTTPConnection

from tests.support.harness import PATIENCE


def page(address):
    with closing(HTTPConnection(address, timeout=PATIENCE)) as connection:
        connection.request("GET", "/metrics")
        return connection.getresponse().read().decode()


def scrape(address):
    """Each sample's value, by its name and labels as they are printed."""
    samples = (line.rpartition(" ") for line in page(address).splitlines() if line[0] != "#")
    return {name: float(value) for name, _, value in samples}
