"""Carrying out break-glass actions and AEGIS responses. Each is done once, across restarts."""

import secrets

from governance.rules.audit.leaves import Event
from governance.rules.council import effects, sentinel
from governance.rules.council.sentinel import Trigger
from governance.rules.seeds import dormancy, generations
from seedwire.crypto import sharing
from seedwire.durations import LONGEST
from seedwire.errors import Corrupt, DeepSeedError, Unavailable
from seedwire.v1.council_pb2 import MEASURE_ROTATE, MEASURE_STABILISE, BreakGlass
from shardnode.custody.record import kept, read_share
from shardnode.state.core import Core

_PROOFS_A_STEP = 50
_REFRESH = "council:refresh_before"
_PROVING = "council:proving"


def is_done(core: Core, digest: bytes) -> bool:
    return bool(core.db.setting(f"council:done:{digest.hex()}"))


def _mark_done(core: Core, digest: bytes) -> None:
    core.db.set(f"council:done:{digest.hex()}", 1)


def refresh_before(core: Core) -> int:
    """Shares dealt up to this reading of the odometer must be refreshed, however long it takes."""
    demanded: int | None = core.db.setting(_REFRESH)
    return -LONGEST if demanded is None else demanded


def step(core: Core) -> None:
    with core.db.locked():
        book, now = core.restrictions.book, core.now()
        for item in [*book.of_kind["break_glass"], *book.of_kind["concern"]]:
            digest, body = item.motion.digest, item.body
            if not effects.left(item, book, now) or is_done(core, digest):
                continue
            if item.activated:
                _break_glass(core, digest, body.break_glass)
            elif sentinel.TABLE[Trigger(body.concern.trigger)].aegis:
                _aegis(core, digest, f"{body.concern.trigger}, on a member's report: {body.reason}")
        for alarm in (raised.alarm for raised in core.restrictions.own_aegis()):
            if not is_done(core, alarm.digest):
                _aegis(core, alarm.digest, f"{alarm.body.trigger}, by this node's own count")
    _prove_dormancy(core)


def _break_glass(core: Core, digest: bytes, order: BreakGlass) -> None:
    """Carry out a break-glass measure. A freeze or a redistribution acts through `Restrictions`."""
    if order.measure == MEASURE_ROTATE and (core.name in order.nodes or not order.nodes):
        core.become(core.identity.reissued(new_keys=True))  # after a crash here it rotates again
        core.alerts.incident("keys_rotated", "this node has new keys: back up identity.json again")
    with core.db.writing():
        if order.measure == MEASURE_ROTATE:
            core.db.set(_REFRESH, core.now().odometer)
        elif order.measure == MEASURE_STABILISE:
            core.db.set("scrubbed_at", -LONGEST)
        _mark_done(core, digest)


def _aegis(core: Core, digest: bytes, account: str) -> None:
    with core.db.writing():
        core.db.set(_REFRESH, core.now().odometer)
        core.db.set(_PROVING, b"0 0 0 0")
        core.audit.confide(Event.AEGIS, f"AEGIS: {account}")
        _mark_done(core, digest)


def _prove_dormancy(core: Core) -> None:
    """Prove each share against its commitments, a page at a time, and give the PC the totals."""
    progress = core.db.setting(_PROVING)
    if progress is None:
        return
    row, dormant, opened, failed = map(int, progress.split())
    page = core.store.kept_after(row, _PROOFS_A_STEP)
    verdicts = [_prove(core, seed_id) for _, seed_id in page]
    dormant += verdicts.count("dormant")
    opened += verdicts.count("opened")
    failed += verdicts.count("failed")
    with core.db.writing():
        if len(page) == _PROOFS_A_STEP:
            core.db.set(_PROVING, f"{page[-1][0]} {dormant} {opened} {failed}".encode())
            return
        core.db.set(_PROVING, None)
        totals = f"{dormant} shares proved and never released, {opened} released, {failed} failed"
        core.audit.confide(Event.AEGIS, f"AEGIS dormancy proof: {totals}")


def _prove(core: Core, seed_id: bytes) -> str | None:
    try:
        with core.db.locked():
            record = kept(core.store.load(seed_id))
            held = generations.held_by(record.holding, core.name)
            if not held:
                return None
            generation = held[0]
            share = read_share(core, record, generation)
        context = dormancy.proof_context(generation, core.name, secrets.token_bytes(32))
        commitments = tuple(generation.commitments)
        proof = sharing.prove(share, commitments, context)
        sharing.verify_proof(proof, share.slot, commitments, context)
    except (Corrupt, Unavailable):
        core.damaged.add(seed_id)
        return "failed"
    except DeepSeedError:
        return None  # it was erased meanwhile
    return "opened" if record.holding.released or record.holding.opened_before else "dormant"
