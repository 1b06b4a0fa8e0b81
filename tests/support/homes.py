"""One participant with several homes in a `world`, and what their seeds turn out to name."""

import warnings
from unittest import mock

from conformance.simulation.world import Wire
from seed import Vault
from seed.keys import choices, contact
from seed.keys.keyring import Keyring, Root
from tests.support import people

NOTE = "ring my sister"


def in_world(world):
    """Vaults that are made by a class method then use the world's nodes and clock."""
    return (
        mock.patch("seed.vault.Channels", lambda: Wire(world)),
        mock.patch("seed.vault.HostClock", lambda: world.clock),
    )


class Homes:
    def __init__(self, world, enrolled=None, **options):
        self.world, self._made = world, 0
        self.device, self.phrase = enrolled or world.enrol(**{"contact_note": NOTE, **options})
        self.root = Root(self.phrase, world.network.id)

    def path(self):
        self._made += 1
        return self.world.folder / f"{self.device._host.home.name}-{self._made}"

    def attach(self, source=None, home=None):
        (source or self.device).export_keyring(exported := self.path())
        return self.world.attach(home or self.path(), exported)

    def restore(self, **options):
        wire, clock = in_world(self.world)
        with wire, clock:
            return Vault.restore(
                self.path(), self.phrase, network=self.world.network_file, **options
            )

    def name_kin(self, vault=None):
        """New ones each time. Returns their files."""
        (folder := self.path()).mkdir()
        _, paths = people.make(folder, near="eu", far="us")
        (vault or self.device).appoint_kin(paths, self.phrase, threshold=2)
        return paths

    def name_heir(self, vault=None):
        """Returns the heir's key, and the path of their card."""
        (folder := self.path()).mkdir()
        keys, paths = people.make(folder, heir="")
        (vault or self.device).appoint_heirs(
            paths, self.phrase, threshold=1, inactivity="30d", card=folder / "card"
        )
        return keys["heir"], folder / "card"

    def named_by(self, vault, seed_id=None):
        """The note of this seed or a new one, and whether it has kin and heirs."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            seed_id = seed_id or vault.seal(b"a sample").id
        deed = vault._host.known_deed(bytes.fromhex(seed_id))
        box = self.root.open(deed).box
        note = contact.read(self.root, box).text.decode()
        return note, bool(box.kin_box), bool(deed.body.heirs_box)

    def forge(self, vault, note):
        """As a thief would: put a note of their own in the keyring, and stop following the profile."""
        document = choices.without(vault._host.keyring.document, *choices.PEOPLE, ("office",))
        document.contact_note = note
        vault._host.replace_keyring(Keyring(document))


def events(vault, kind):
    return [each.text for each in vault.events() if each.kind == kind]


def epoch(vault):
    return vault._host.keyring.document.guard_epoch
