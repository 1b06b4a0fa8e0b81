"""What a node does by itself as time passes: timers, compost and housekeeping."""

from contextlib import suppress

from governance.rules import retention
from seedwire import signing
from seedwire.errors import Corrupt
from seedwire.v1.node_pb2 import STANDING_COMPOSTED
from shardnode import dossier
from shardnode.core import Core

_COMPOSTS_A_STEP = 200


def step(core: Core) -> None:
    core.reserve.refill()
    for seed_id in core.store.waking():
        # Saving a dossier ends its lapsed requests, and stops or starts their windows.
        with suppress(Corrupt), dossier.opened(core, seed_id, essential=True):
            pass
    for seed_id in core.store.to_compost(core.now().odometer, _COMPOSTS_A_STEP):
        with suppress(Corrupt):
            _compost(core, seed_id)
    _retire_inbox_key(core)
    if core.now().odometer - core.time.saved_at >= core.parameters.heartbeat_ms:
        with core.db.writing():
            core.time.save()


def _compost(core: Core, seed_id: bytes) -> None:
    """It needs both timers, a trusted clock, and word from peers that no Rest or renewal came."""
    with dossier.opened(core, seed_id, essential=True) as file:
        if file.found is None or not file.found.is_kept:
            return
        case = file.case()
        if not retention.has_run_out(file.holding.retention, case.now):
            file.save(always=True)  # the wall clock lags the odometer: come back when it is due
        elif case.conditions.clock_trusted and case.conditions.current:
            file.bury(STANDING_COMPOSTED, file.record.tag)


def _retire_inbox_key(core: Core) -> None:
    """Forget a replaced inbox key once no seed that was sealed to it could still be wanted."""
    seeds = core.identity.document.inbox_seeds
    if len(seeds) < 2:
        return
    name, now = f"inbox:{signing.sha256(seeds[-1])[:8].hex()}", core.now().odometer
    retired_at = core.db.setting(name)
    if retired_at is None:
        with core.db.writing():
            core.db.set(name, now)
    elif now - retired_at > max(each.parameters.retention_ms for each in core.network.charters):
        core.become(core.identity.without_oldest_inbox_key())
