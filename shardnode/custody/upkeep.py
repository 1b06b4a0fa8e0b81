"""What a node does by itself as time passes: timers, compost and housekeeping."""

from contextlib import suppress
from itertools import pairwise

from governance.rules.network import parameters
from governance.rules.seeds import retention
from seedwire.crypto import signing
from seedwire.errors import Corrupt
from seedwire.v1.node_pb2 import STANDING_COMPOSTED
from shardnode.custody import findings
from shardnode.custody.record import open_record
from shardnode.state.core import Core

_COMPOSTS_A_STEP = 200


def step(core: Core) -> None:
    """Do what has come due: end lapsed requests, compost seeds and retire old inbox keys."""
    core.reserve.refill()
    for seed_id in core.store.waking():
        # Saving an open record ends its lapsed requests, and stops or starts their windows.
        with suppress(Corrupt), open_record(core, seed_id, essential=True) as record:
            if record.found and record.found.is_kept:
                findings.make(record)  # of declines that an earlier release stored
    due = core.store.to_compost(core.now().odometer, _COMPOSTS_A_STEP, core.compost_waiting)
    waiting = len(due)
    for seed_id in due:
        with suppress(Corrupt):
            waiting -= _compost(core, seed_id)
    # The next step goes on behind those that must wait, or they would starve all the others.
    core.compost_waiting = core.compost_waiting + waiting if len(due) == _COMPOSTS_A_STEP else 0
    _retire_inbox_keys(core)
    if core.now().odometer - core.time.saved_at >= core.parameters.heartbeat_ms:
        with core.db.writing():
            core.time.save()


def _compost(core: Core, seed_id: bytes) -> bool:
    """Destroy a seed whose retention has run out. Returns False if it is still due.

    That needs both timers, a trusted clock, and word from peers that no Rest or renewal came.
    """
    with open_record(core, seed_id, essential=True) as record:
        if record.found is None or not record.found.is_kept:
            return True
        case = record.case()
        if not retention.has_run_out(record.holding.retention, case.now):
            record.save(always=True)  # the wall clock lags the odometer: come back when it is due
        elif case.conditions.clock_trusted and case.conditions.current:
            record.bury(STANDING_COMPOSTED, record.stored.tag)
        else:
            return False
    return True


def _retire_inbox_keys(core: Core) -> None:
    """Forget each replaced inbox key once `inbox_retention` has passed since it was replaced."""
    now, charters = core.now().odometer, core.network.charters
    for successor, seed in pairwise(core.identity.document.inbox_seeds):
        retired_at = core.db.setting(_setting("inbox", seed))
        if retired_at is None:
            with core.db.writing():
                core.db.set(_setting("inbox", seed), now)
                core.db.set(_setting("inbox-charter", successor), len(charters))
            continue
        # A host that is offline counts on the period that it last read. So an amendment shortens
        # it only for keys that are issued afterwards.
        issued_under = core.db.setting(_setting("inbox-charter", seed)) or 1
        periods = (parameters.inbox_retention(c.parameters) for c in charters[issued_under - 1 :])
        if now - retired_at > max(periods):
            core.become(core.identity.without_inbox_key(seed))


def _setting(kind: str, inbox_seed: bytes) -> str:
    return f"{kind}:{signing.sha256(inbox_seed)[:8].hex()}"
