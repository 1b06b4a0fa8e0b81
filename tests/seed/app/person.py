"""A participant at the page, with no browser."""

import re
import threading
from contextlib import contextmanager
from pathlib import Path

from conformance.simulation.world import Wire
from seed.app.device import Device
from seed.app.site import App
from tests.support.harness import PATIENCE
from tests.support.pages import Visitor, serving


class Still:
    """The visit's clock, so that the world can leap ahead without locking the page."""

    now = 0

    def wall(self):
        return self.now


def app_for(world, home, network=None):
    device = Device(home, world.clock, Wire(world), network)
    device.patience = PATIENCE
    return App(device, Still())


class Person(Visitor):
    def enter(self, code=None):
        page = super().enter(code)
        self.cookie = "; ".join(c.partition(";")[0] for c in page.headers.get_all("Set-Cookie"))
        return page

    def open(self, *labels, start=None):
        """Follow links from the first screen, each by the start of its text."""
        page = start or self.get()
        for label in labels:
            found = [to for text, to in page.links.items() if text.startswith(label)]
            assert found, f"no link {label!r} in: {page.text}"
            page = self.get(found[0])
        return page

    def press(self, page, button, /, **fields):
        """`secret_x` is the field `secret-x`. A path, or a list of them, is uploaded."""
        action, hidden = page.form(button)
        body = b""
        for name, given in (hidden | fields).items():
            for value in given if isinstance(given, list) else [given]:
                head = f'name="{name.replace("_", "-")}"'
                head += f'; filename="{value.name}"' if isinstance(value, Path) else ""
                data = value.read_bytes() if isinstance(value, Path) else value.encode()
                body += f"--cut\r\nContent-Disposition: form-data; {head}\r\n\r\n".encode()
                body += data + b"\r\n"
        kind = {"Content-Type": "multipart/form-data; boundary=cut"}
        return self.follow(self.send(action, body=body + b"--cut--\r\n", **kind))

    def save(self, page, label, path):
        path.write_bytes(self.get(page.links[label]).body)
        return path


def heading(page):
    return " ".join(re.search(r"(?s)<h1>(.*?)</h1>", page.html)[1].split())


def words_on(page):
    listed = re.search(r'(?s)<ol class="words".*?</ol>', page.html)[0]
    return " ".join(re.findall(r"<li>(\w+)</li>", listed))


@contextmanager
def at(world, home, network=None):
    app = app_for(world, home, network)
    with serving(app) as server:
        (person := Person(server)).enter()
        person.app = app
        yield person
    app.close()


@contextmanager
def hanging(world, is_held):
    """Calls to the nodes wait, in the threads that `is_held` picks. Yields when one is waiting."""
    reached, released = threading.Event(), threading.Event()

    def route(call):
        if is_held():
            reached.set()
            released.wait(PATIENCE)
        return world.deliver(call)

    world.route = route
    try:
        yield reached
    finally:
        released.set()
