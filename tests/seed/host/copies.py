"""What a copy of the host's disk gives. The disk itself keeps its debris for the next step."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field

import seed
from seedwire.net import rpc
from seedwire.net.channels import Unreachable
from seedwire.v1.node_pb2 import STANDING_COMPOSTED, STANDING_ERASED, StatusRequest
from seedwire.v1.tether_pb2 import TetherCall, TetherRequest
from tests.seed.host.machine import Broken
from tests.seed.host.worker import METHODS, Relay, reseed

THRESHOLD, NODES = 3, 5
PAST_A_HOLD = "61m"


@dataclass
class Look:
    state: str
    """`unused`, `live`, `dormant` or `erased`."""
    live: dict = field(default_factory=dict)
    """Each text, with its item's id."""
    copies: set = field(default_factory=set)
    dormant: set = field(default_factory=set)
    """The copies that the person would be told to wake."""


@dataclass(frozen=True)
class Standing:
    """Of a seed, as the nodes themselves tell it."""

    holders: int
    holds: int
    gone: bool
    """At any node. The others will hear of it."""

    @property
    def is_kept(self):
        return self.holders >= THRESHOLD and not self.gone


def standing(machine, seed_id):
    if seed_id not in machine.standings:
        machine.standings[seed_id] = _standing(machine, seed_id)
    return machine.standings[seed_id]


def _standing(machine, seed_id):
    views = machine.ask_all(rpc.STATUS, StatusRequest(seed_id=bytes.fromhex(seed_id)))
    return Standing(
        holders=sum(bool(view.holds_order) for view in views),
        holds=sum(view.hold_left_ms > 0 for view in views),
        gone=any(view.standing in (STANDING_ERASED, STANDING_COMPOSTED) for view in views),
    )


def _look(vault):
    status = vault.memory.status()
    look = Look("unused", {}, {copy.seed for copy in status.copies})
    look.dormant = {copy.seed for copy in status.copies if copy.dormant}
    try:
        if status.state == "unused" and status.tether:  # its first use needs the nodes
            return look
        look.live = {item.text: item.id for item in vault.memory.items()}
        look.state = "unused" if status.state == "unused" else "live"
    except seed.Dormant:
        look.state = "dormant"
    except seed.Erased:
        look.state = "erased"
    return look


def _offline(home, machine):
    """It can only ask for a tether's parts, which changes nothing that the host relies on."""

    def answer(node, method, data):
        if METHODS[method] is rpc.TETHER:
            request = TetherRequest.FromString(data)
            if TetherCall.FromString(request.call.body).HasField("ask"):
                return machine.world.nodes[node].handle(rpc.TETHER, request).SerializeToString()
        return Unreachable("cut off")

    return seed.Vault(home, clock=machine.clock, transport=Relay(answer))


def look_offline(machine):
    home = machine.copy(machine.home)
    with closing(sqlite3.connect(home / "catalogue.db")) as db:
        try:
            [(verdict,), *_] = db.execute("PRAGMA integrity_check").fetchall()
        except sqlite3.DatabaseError as error:
            verdict = error
    if verdict != "ok":
        raise Broken(f"the catalogue is damaged: {verdict}")
    with _offline(home, machine) as vault:
        return _look(vault)


def read_without_markers(machine):
    """What a thief reads, who first deletes every empty file."""
    home = machine.copy(machine.home)
    for path in list(home.rglob("*")):
        if path.is_file() and not path.stat().st_size:
            path.unlink()
    try:
        with _offline(home, machine) as vault:
            return {item.text for item in vault.memory.items()}
    except seed.DeepSeedError:
        return set()


def recover(machine, known):
    """Sync a copy with every node in reach, then wake each seed that is not `known` on a new host.

    It changes the nodes, so call it `apart`. Returns the look after the sync, each seed's standing,
    and what each woken seed holds.
    """
    machine.cut_off = frozenset()
    reseed(f"{machine.label}, recovery at {machine.world.time}")
    home = machine.copy(machine.home)
    with seed.Vault(home, clock=machine.clock, transport=Relay(machine.answer)) as vault:
        if vault.sync() and (left := vault.sync()):
            raise Broken(f"with every node up, sync leaves {left} undelivered")
        look = _look(vault)
    standings = {each: standing(machine, each) for each in machine.deposited}
    new = sorted(each for each in standings.keys() - known if standings[each].is_kept)
    if any(standings[each].holds for each in new):
        machine.pass_time(PAST_A_HOLD)
    return look, standings, {each: _wake(machine, each) for each in new}


def _wake(machine, seed_id):
    world, phrase = machine.world, machine.phrase
    home = machine.copy(machine.blank_home)
    (home / "profile.json").unlink()  # it is a new host, which earlier orders do not bind
    shutil.rmtree(home / "tether", ignore_errors=True)
    with world.open(home) as vault:
        try:
            if machine.is_tethered and vault.status(seed_id, phrase).content == "tether":
                return "tether", set()
            machine.approve(vault.request_wake(seed_id, phrase, alone=True).id)
            if vault.status(seed_id, phrase).content != "memory":
                return "file", {vault.wake(seed_id, phrase).decode()}
            vault.memory.wake(seed_id, phrase)
            return "memory", {item.text for item in vault.memory.items()}
        except seed.DeepSeedError as error:
            raise Broken(f"seed {seed_id[:8]} does not wake: {error!r}") from None
