"""The scrub: reading back everything that is stored, to find bit rot while it can still be repaired."""

from contextlib import suppress

from governance.rules.seeds import generations
from seedwire.coding.layout import Layout
from seedwire.errors import Corrupt, DeepSeedError
from seedwire.v1.holding_pb2 import HeldFragment
from shardnode.custody.record import OpenRecord, open_record, read_descriptor
from shardnode.peers.gossip import reread_peers
from shardnode.repair import rebuild
from shardnode.state.core import Core
from shardnode.storage.seeds import Record

_SEEDS_A_STEP = 200  # at a step a heartbeat, a million seeds take 14 hours


class Scrub:
    """A pass starts `repair_after` after the last one ended, and goes on across restarts."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def step(self) -> None:
        core = self._core
        for seed_id in sorted(core.damaged.copy()):
            core.damaged.discard(seed_id)
            self._examine(seed_id)
        now = core.now().odometer
        if now < (core.db.setting("scrubbed_at") or 0) + core.parameters.repair_after_ms:
            return
        page = core.store.kept_after(core.db.setting("scrub_row") or 0, _SEEDS_A_STEP)
        for _, seed_id in page:
            self._examine(seed_id)
        finished = len(page) < _SEEDS_A_STEP
        if finished:
            self._remove_orphan_files()
        with core.db.writing():
            core.db.set("scrub_row", 0 if finished else page[-1][0])
            if finished:
                core.db.set("scrubbed_at", now)

    def _examine(self, seed_id: bytes) -> None:
        core = self._core
        with core.db.writing(essential=True):
            try:
                record = OpenRecord(core, seed_id)
            except Corrupt:
                self._report("a seed's record")
                core.store.forget(seed_id)
                reread_peers(core)
                return
            if record.found is None or not record.found.is_kept:
                return
            self._check_shares(record)
            if core.store.drop_damaged_facts(record.stored):
                self._report("a signed message")
                reread_peers(core)
            record.save()
        for fragment in record.holding.fragments:
            if not self._is_sound(record.stored, fragment):
                self._repair(seed_id, fragment)

    def _check_shares(self, record: OpenRecord) -> None:
        """A node that lacks its share has it recovered."""
        core = self._core
        for held in list(record.holding.shares):
            slot = generations.slot_of(held.generation.roster, core.name)
            try:
                core.store.read_share(record.stored, held.key_slot, slot)
            except Corrupt:
                self._report("a share")
                record.remove_share(held)
                record.holding.unsure_at = core.now().odometer

    def _is_sound(self, record: Record, fragment: HeldFragment) -> bool:
        threshold = record.holding.terms.threshold
        try:
            for batch in Layout(fragment.padded_size, threshold).batches():
                self._core.fragments.read(fragment, threshold, batch.start)
        except (Corrupt, OSError):
            return False
        return read_descriptor(self._core, record) is not None

    def _repair(self, seed_id: bytes, rotten: HeldFragment) -> None:
        """The old file stays until the new one is whole: its other pieces may still be needed."""
        core = self._core
        stored = core.store.load(seed_id)
        if stored is None or rotten not in stored.holding.fragments:
            return  # it was dropped while we read it
        self._report("a fragment")
        core.damaged.add(seed_id)
        with suppress(DeepSeedError), rebuild.rebuilt(core, stored, rotten.slot) as fresh:
            with open_record(core, seed_id) as record:
                if rotten in record.holding.fragments:
                    record.add_fragment(*fresh)
            core.damaged.discard(seed_id)

    def _remove_orphan_files(self) -> None:
        """A crash leaves those of unfinished deliveries. Their keys were never stored."""
        core = self._core
        for file in core.disk.fragment_files():
            if file not in core.fragments.unfinished and not core.store.has_fragment(file):
                core.disk.remove(file)

    def _report(self, what: str) -> None:
        self._core.alerts.incident("bit_rot", f"{what} on this node's disk was damaged")
