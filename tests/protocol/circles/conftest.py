from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from conformance.simulation.world import Wire
from seed.circles.inherit import Heir
from seedwire import documents
from seedwire.v1.heirs_pb2 import HeirCardFile
from tests.support import people


class Estate(SimpleNamespace):
    def appoint(self, threshold=2, inactivity="30d"):
        self.card = self.folder / f"card{len(list(self.folder.glob('card*')))}.json"
        return self.vault.appoint_heirs(
            self.paths, self.phrase, threshold=threshold, inactivity=inactivity, card=self.card
        )

    def heir(self, name):
        card = documents.read(self.card, HeirCardFile)
        at_work = Heir.at_work(card, self.keys[name], self.world.clock, Wire(self.world))
        return self.stack.enter_context(at_work)

    def ask(self, *names):
        for heir in map(self.heir, names):
            self.request = heir.request(heir.find(self.id)).id

    def succeed(self):
        self.world.advance("30d")
        self.ask("first", "second")
        self.world.advance("72h")
        self.world.approve(self.request)

    def tickets(self, lead, *names):
        invitation = lead.invite(lead.find(self.id))
        return [heir.consent(heir.find(self.id), invitation) for heir in map(self.heir, names)]

    def open(self, *others):
        lead = self.heir("first")
        return lead.open(lead.find(self.id), self.tickets(lead, *others), self.folder / "out").path

    def token(self, name, **options):
        return people.token(self.world, self.keys[name].signing, self.request, **options)

    def shut(self, *tokens):
        tokens = tokens or (self.token("first"), self.token("second"))
        return people.shut_at_nodes(self.world, self.id, *tokens)


@pytest.fixture
def empty(world, tmp_path):
    vault, phrase = world.enrol(contact_note="ring the front desk")
    keys, paths = people.make(tmp_path, first="", second="", third="")
    with ExitStack() as stack:
        yield Estate(
            world=world,
            folder=tmp_path,
            vault=vault,
            phrase=phrase,
            keys=keys,
            paths=paths,
            stack=stack,
        )


@pytest.fixture
def estate(empty):
    empty.appoint()
    empty.id = empty.vault.seal(b"letters").id
    return empty
