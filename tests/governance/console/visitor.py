"""A member at their console, without a browser."""

from tests.support import pages

NOTE = "Ring 555 0100 after six"
TICKED = {"affirm0": "on", "affirm1": "on", "affirm2": "on"}


def buttons(page):
    """The links that lead to a question."""
    return {text[:-1]: address for text, address in page.links.items() if text.endswith("…")}


def rows(page):
    return {text: address for text, address in page.links.items() if "/matter/" in address}


class Visitor(pages.Visitor):
    @property
    def overview(self):
        return self.get()

    def matter(self, query=""):
        """The page of the first in the list."""
        return self.get(next(iter(rows(self.get(f"?q={query.replace(' ', '+')}")).values())))

    def everything(self):
        """The overview, and then the page of each matter on it."""
        yield (overview := self.overview)
        yield from map(self.get, rows(overview).values())

    @property
    def text(self):
        return " ".join(page.text for page in self.everything())

    @property
    def buttons(self):
        return [name for page in self.everything() for name in buttons(page)]

    def ask(self, button):
        offering = (buttons(page) for page in self.everything())
        return self.get(next(each[button] for each in offering if button in each))

    def confirm(self, question, **form):
        return self.submit(question, "Yes", **form)

    def do(self, button, **form):
        return self.confirm(self.ask(button), **form)
