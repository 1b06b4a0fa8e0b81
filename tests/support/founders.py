"""Five people who follow docs/founding.md, and networks that are no sandbox."""

import re
import shutil
from contextlib import chdir
from pathlib import Path

from conformance import founding
from conformance.simulation.world import World
from governance.client import network_file
from governance.members.keys import MemberKey
from governance.rules.network import approvals, charter
from governance.rules.network.directory import Network
from seedwire.v1.charter_pb2 import PROFILE_PRAGMATIC, Directory
from tests.shardnode.process.guides import arguments, blocks, section
from tests.support.harness import ok

SEATS = re.findall(r"(?m)^\| \d \| `(.*?)`", section("founding.md", "Agree first"))
PREPARE, FOUND, JOIN, FIRST_SEED = blocks("founding.md", "The steps")


def prepare(addresses):
    """Step 1, in a folder for each of these countries. Their public files come to this one."""
    Path("passphrase").write_text("a long passphrase")
    for seat, (country, address) in zip(SEATS, addresses.items(), strict=True):
        Path(country).mkdir()
        own = {
            "Your Name": f"Of {country}",
            "--role co": seat,
            "--country de": f"--country {country}",
        }
        line = PREPARE.replace("node.example.org:7400", address)
        for written, typed in own.items():
            line = line.replace(written, typed)
        with chdir(country):
            made = ok(*arguments(line), "--passphrase-file", "../passphrase")
            shutil.copy(made["public_file"], "..")


def found():
    """The arguments of step 2, as a shell would expand them."""
    return [str(each) for word in arguments(FOUND) for each in sorted(Path().glob(word)) or [word]]


class RealWorld(World):
    """The guide's five seats, as `m1` to `m5`, in these regimes. `-` is one that is not stated.

    Nothing refuses its charter, which 0.1.0 might have made.
    """

    def __init__(self, folder, members="a b c d e", nodes="a b c d e"):
        self._members, self._regimes = members.split(), nodes.split()
        super().__init__(folder, len(self._regimes))

    def _found(self, nodes, mode, settings):
        council = {
            f"m{n}": MemberKey.generate(
                f"m{n}", [approvals.ROLES[role] for role in seat.split()[1::2]], regime.strip("-")
            )
            for n, (seat, regime) in enumerate(zip(SEATS, self._members, strict=True), 1)
        }
        made = [self.new_machine(regime) for regime in self._regimes]
        first = charter.first(
            name="real",
            profile=PROFILE_PRAGMATIC,
            members=[key.member for key in council.values()],
            nodes=[each.public.node for each in made],
            threshold=3,
            holders=5,
            admission=bytes(32),
        )
        directory = Directory(founding=first, cards=[each.public.card for each in made])
        return council, network_file.pack(Network.verify(directory), bytes(32))

    def new_machine(self, regime=""):
        card = super().new_machine().card
        made = founding.new_node(len(self.disks), card.address, card.peer_address, regime)
        made.save(self.disks[made.name])
        return made
