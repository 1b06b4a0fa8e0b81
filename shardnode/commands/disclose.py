"""What a node holds and can hand over, for an operator who must answer a legal demand.

It describes and counts. No key, share or fragment is printed, and no seed unless it is asked for.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from governance.rules.network.directory import Network
from seedwire import durations
from seedwire.v1.charter_pb2 import Directory
from seedwire.v1.node_pb2 import STANDING_KEPT, Standing
from seedwire.v1.signed_pb2 import Kind
from shardnode.commands.stored import State
from shardnode.storage.identity import Identity


@dataclass(frozen=True)
class _Item:
    name: str
    tables: tuple[str, ...]
    """Where it lies. A test fails if the database has a table that no item owns up to."""
    query: str
    readable: str
    sealed: str = ""


ITEMS = (
    _Item(
        "seeds",
        ("seeds", "usage"),
        "SELECT count(*) FROM seeds WHERE key_slot IS NOT NULL",
        "a random id and tag, the holders, rounded size, time-lock, retention, public keys, "
        "whether heirs are named, how often a share was released, when things happened, and the "
        "admission token that delivered it, which links the seeds of one host",
        "the label, and the owner's half of the key",
    ),
    _Item(
        "key_shares",
        ("slots",),
        "SELECT count(*) FROM seeds WHERE holders IS NOT NULL",
        "this node's share of the nodes' half of each seed's key, which alone reveals nothing",
    ),
    _Item(
        "fragments",
        ("fragments",),
        "SELECT count(*) FROM fragments",
        "their sizes",
        "a part of each seed's ciphertext",
    ),
    _Item(
        "signed_records",
        ("facts",),
        "SELECT count(*) FROM facts WHERE length(seed) = 32 AND body IS NOT NULL",
        "deeds, holds and which of them came from a Harm Spike, revocations, renewals, erasures, "
        "and nodes' dated receipts for them",
        "the salts that open a participant's audit entries",
    ),
    _Item(
        "profiles",
        (),
        "SELECT count(DISTINCT seed) FROM facts WHERE length(seed) = 33",
        "a pseudonym for each person, its keyrings' epochs, how many hosts it has, and when it last "
        "ordered them to go dark or to erase",
        "the person's settings, and how many seeds each host has made",
    ),
    _Item(
        "tether_parts",
        (),
        "SELECT count(*) FROM slots WHERE length(seed) = 65",
        "this node's part of a secret that opens a tethered host's memory, which alone reveals "
        "nothing, its holders, and when each such host of a profile last asked for one",
    ),
    _Item(
        "open_requests",
        ("wakes",),
        "SELECT count(*) FROM wakes WHERE length(request) = 32",
        "the seed, the timers, which council members voted and how, and the public keys of any "
        "kin or heirs that a request relies on, which can link one person's seeds; beside them, "
        "findings of coercion, and the requests that ended lately",
        "the contact note, which only the Ombuds can read",
    ),
    _Item(
        "tombstones",
        (),
        "SELECT count(*) FROM seeds WHERE key_slot IS NULL",
        "of an erased or expired seed: its id and tag, its holders, how often a share was released, "
        "and the erasure with its receipts. Its share and fragment are deleted",
    ),
    _Item(
        "council_papers",
        ("settings",),
        "SELECT count(*) FROM facts WHERE length(seed) = 0",
        "motions with their reasons, and votes; beside them the charters, which name the council's "
        "members and the nodes' operators and addresses; and when each member last signed anything",
    ),
    _Item(
        "audit_entries",
        ("audit_log", "audit_parameters", "confidences"),
        "SELECT count(*) FROM audit_log",
        "each event's class and hour, which can be matched with a seed's records by time and order",
        "what each entry is about, and the entries for the Privacy Council",
    ),
    _Item(
        "collective_trails",
        ("trails", "epochs", "spent"),
        "SELECT count(*) FROM trails",
        "on the collector, until the epoch closes: each trail's value, cohort and time of arrival, "
        "and the key that opens the letters which the relays hold",
    ),
    _Item(
        "collective_claims",
        ("claims",),
        "SELECT count(*) FROM claims",
        "on a relay, until the epoch closes: which cohort members claimed anchors, as pseudonyms "
        "that a sponsor can name",
    ),
    _Item(
        "collective_letters",
        (),
        "SELECT count(*) FROM settings WHERE (name > 'relay:letter:' AND name < 'relay:letter:~') "
        "OR (name > 'relay:reply:' AND name < 'relay:reply:~')",
        "on a relay, which keeps letters until the next epoch opens and replies for 90 days: when "
        "each letter was due at the collector",
        "the trails and withdrawals, which only the collector can open, and its replies",
    ),
)
_KEYS = (
    "the node's private keys, in identity.json. Whoever has them can act as this node, and can "
    "open this node's shares in recorded traffic"
)
_NEVER = [
    "any seed's plaintext, or a key that opens one",
    "recovery phrases",
    "participants' names or accounts, or an index from a person to their seeds",
    "clients' network addresses, which it sees in a call and writes to no file or log",
]


def _cannot(network: Network, is_shared: bool) -> list[str]:
    body = network.charter.body
    copies = (
        "A snapshot or backup from before an erasure, or a disk's old blocks, may keep a share."
    )
    if is_shared:
        copies += " So may the database's logs, until the wrapping key next rotates."
    return [
        f"It cannot open a seed. That takes the shares of {body.threshold} of its {body.holders} "
        "holders, and also the owner's phrase or their heirs' keys.",
        "It cannot keep a seed from its owner's erasure while it runs, or bring one back.",
        copies,
    ]


def _about_seed(state: State, seed_id: bytes) -> dict[str, Any]:
    record = state.store.load(seed_id)
    if record is None:
        return {"id": seed_id.hex(), "standing": "unknown"}
    holding = record.holding
    kinds = state.db.column("SELECT kind FROM facts WHERE seed = ? AND body IS NOT NULL", seed_id)
    names = Counter(Kind.Name(kind).removeprefix("KIND_").lower() for kind in kinds)
    found = {
        "id": seed_id.hex(),
        "standing": Standing.Name(record.standing).removeprefix("STANDING_").lower(),
        "shares": len(holding.shares),
        "fragment_bytes": sum(
            state.db.column("SELECT size FROM fragments WHERE seed = ?", seed_id)
        ),
        "released": holding.released,
        "signed_records": dict(sorted(names.items())),
    }
    if record.standing != STANDING_KEPT:
        return found
    return found | {
        "holders": list(holding.generation.roster.holders),
        "time_lock": durations.show(holding.terms.time_lock_ms),
        "open_requests": len(holding.wakes),
    }


def statement(
    state: State, identity: Identity, now: int, *, is_shared: bool, seed_id: bytes | None
) -> dict[str, Any]:
    entry = identity.document.node
    with state.db.locked():
        network = Network.verify(Directory.FromString(state.db.setting("directory") or b""))
        holds = {
            item.name: {
                "count": int(state.db.value(item.query)),
                "readable": item.readable,
                "encrypted": item.sealed or None,
            }
            for item in ITEMS
        }
        seed = _about_seed(state, seed_id) if seed_id else None
    return {
        "name": identity.name,
        "operator": entry.operator,
        "jurisdiction": entry.jurisdiction,
        "network": network.id.hex(),
        "at": durations.instant(now),
        "storage": "shared" if is_shared else "folder",
        "holds": holds,
        "keys": _KEYS,
        "never_holds": _NEVER,
        "limits": _cannot(network, is_shared),
        "seed": seed,
    }


def in_words(found: dict[str, Any]) -> list[str]:
    lines = [
        f"Node {found['name']}, run by {found['operator']} in {found['jurisdiction']}, "
        f"at {found['at']}",
        f"Network {found['network']}",
        "",
        "It holds, and its operator can hand over:",
    ]
    for name, item in found["holds"].items():
        lines.append(f"  {name.replace('_', ' ')}: {item['count']:,}")
        if item["count"] or name == "council_papers":
            lines.append(f"    readable: {item['readable']}")
            if item["encrypted"]:
                lines.append(f"    encrypted to others: {item['encrypted']}")
    lines += [f"  {found['keys']}", "", "It never holds:"]
    lines += [*(f"  {each}" for each in found["never_holds"]), "", *found["limits"]]
    if seed := found["seed"]:
        lines += ["", "The seed that was asked about:"]
        for key, value in seed.items():
            if isinstance(value, dict):
                value = [f"{count} {kind}" for kind, count in value.items()]
            shown = ", ".join(value) if isinstance(value, list) else str(value).lower()
            lines.append(f"  {key.replace('_', ' ')}: {shown}")
    return lines
