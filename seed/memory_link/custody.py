"""What live memory needs of custody: to go dark, to be delivered, and to be fetched back.

`seed.memory.store.custody` says what each method promises.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from governance.rules.seeds.deed import authenticate
from seed.custody import attention, deliver, erase, renew, seal, status, together, wake
from seed.custody.draft import Draft, Terms
from seed.files import frozen, inputs
from seed.harm import signals
from seed.holders import check_in, following, search, sending
from seed.holders.survey import survey_each
from seed.home.host import Host
from seed.home.timekeeping import Time
from seed.keys.keyring import Root
from seed.keys.tethered_key import TetheredKey
from seed.memory_link.tether import Tether, key_in
from seed.results import Sealed
from seed.warning import warn
from seedwire import documents, durations
from seedwire.crypto import signing
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, DeepSeedError, Erased, Invalid, Unavailable
from seedwire.v1.charter_pb2 import Parameters
from seedwire.v1.files_pb2 import FrozenKeysFile
from seedwire.v1.seed_pb2 import CONTENT_MEMORY, CONTENT_TETHER
from seedwire.v1.signed_pb2 import Fact

_CHECKPOINT_RETENTION = 7 * durations.DAY


class Custody:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.tether = Tether(host)
        self._warned_at: int | None = None
        self._kept: dict[int, list[Draft]] = {}

    @property
    def parameters(self) -> Parameters:
        return self._host.network.parameters

    @property
    def owner(self) -> str:
        return signing.sha256(self._host.keyring.document.box_key).hex()

    def mode(self) -> str:
        return self._host.mode

    def time(self) -> Time:
        return self._host.time.read()

    # Staying ready to go dark.

    def check_in(self) -> bool:
        self._host.reload()
        following.warn_if_retired(self._host)
        return check_in.check_in_if_due(self._host)

    def check_in_if_stale(self) -> None:
        with suppress(DeepSeedError, OSError):
            self._host.reload()
            seal.check_in_first(self._host)

    def obstacle(self) -> str:
        return check_in.obstacle(self._host)

    def warn_if_unready(self) -> None:
        check_at = self.time().check_at  # it moves with every check-in, whichever process makes it
        if self._warned_at != check_at:
            self._warned_at = check_at
            renew.ask_if_unanswered(self._host)
            if obstacle := self.obstacle():
                message = f"if this memory went dark now, it could not be delivered: {obstacle}"
                warn(message)

    def terms(self) -> str:
        # They change with each day and each check-in. So a copy of this disk does not share a
        # fallback for long, and its holders are nodes that answered lately.
        keyring = self._host.keyring.document.SerializeToString(deterministic=True)
        time = self.time()
        day, correction = time.calendar // durations.DAY, time.now - time.counted
        when = f"{day} {time.check_at} {correction}".encode()
        return signing.sha256(signing.frame(keyring, self._host.network.edition, when)).hex()

    def prepare(self, store_key: Secret, *, replacing: str | None = None) -> str:
        host, rests, index = self._host, self._host.keyring.rests, None
        with suppress(Corrupt, Invalid):
            if replacing and (old := host.outbox.entry(bytes.fromhex(replacing)).read_fallback()):
                index = old.tag_index
        host.reload()
        host.make_room()
        terms = Terms(
            CONTENT_MEMORY, together.LABEL, resting=rests, rests_on_spike=rests, store_key=store_key
        )
        draft = seal.prepare(host, terms, index=index)
        for drafts in list(self._kept.values()):
            drafts.append(draft)
        return draft.seed_id.hex()

    @contextmanager
    def dealing_again(self) -> Iterator[Callable[[], None]]:
        """Around going dark in haste, which cannot wait for the nodes' news.

        The new seed's keys stay in RAM until the news has come. It is fetched when the block calls
        what it is given, or else when it ends.
        """
        thread = threading.get_ident()
        drafts = self._kept[thread] = []

        def deal_again() -> None:
            while drafts:
                with suppress(DeepSeedError, OSError):  # the parcel then stays as it is
                    seal.deal_again(self._host, drafts.pop(0))

        try:
            yield deal_again
            deal_again()
        finally:
            self._kept.pop(thread, None)

    def has_fallback(self, seed_id: str) -> bool:
        return self._host.outbox.entry(bytes.fromhex(seed_id)).fallback.exists()

    def is_fallback_whole(self, seed_id: str) -> bool:
        entry = self._host.outbox.entry(bytes.fromhex(seed_id))
        with suppress(DeepSeedError, OSError):
            if parcel := entry.read_fallback():
                authenticate(parcel.deed, self._host.network)
                documents.read(entry.frozen_keys, FrozenKeysFile)
                return True
        return False

    def drop_fallbacks(self, keep: str | None) -> None:
        for entry in self._host.outbox.fallbacks():
            if entry.frozen.exists():  # its store went dark, and the memory folder was then lost
                entry.make_parcel()
            elif entry.seed_id.hex() != keep:
                entry.remove()

    # Making seeds.

    def darken(self, seed_id: str, store: Path) -> None:
        self._host.outbox.entry(bytes.fromhex(seed_id)).take_frozen(store, frozen.log_of(store))
        signals.wipe(self._host)
        self._host.events.forget_memory()

    def lifetime(self) -> int | None:
        return None if self._host.keyring.rests else self.parameters.retention_ms

    def checkpoint(
        self,
        copy: Path,
        store_key: Secret,
        began: Callable[[str, int | None, bytes], None],
        *,
        retention: int | None,
        rolling: bool,
    ) -> Sealed:
        host, short = self._host, min(_CHECKPOINT_RETENTION, self.parameters.retention_ms)
        usual = self.parameters.retention_ms if rolling else short
        terms = Terms(
            CONTENT_MEMORY,
            "memory checkpoint",
            usual if retention is None else retention,
            resting=rolling and host.keyring.rests,
            rests_on_spike=retention is None and host.keyring.rests,
            store_key=store_key,
        )
        lifetime = terms.lifetime(self.parameters)

        def announce(draft: Draft) -> None:
            began(draft.seed_id.hex(), lifetime, draft.early_renewal(short).SerializeToString())

        seed_id, state = seal.seal(host, inputs.file_blocks(copy), terms, began=announce)
        return Sealed(seed_id.hex(), state, expires_at=status.expiry(host, lifetime))

    def deliver(self, seed_id: str) -> Sealed:
        host, raw = self._host, bytes.fromhex(seed_id)
        deed = host.known_deed(raw)
        self.cut_ended()
        state = deliver.first_try(host, raw)
        sending.flush(host, raw)
        if host.is_gone(raw):
            raise Erased("the memory was erased as it was being sealed")
        lifetime = deed.body.retention_ms if deed and not deed.body.resting else None
        return Sealed(seed_id, state, expires_at=status.expiry(host, lifetime))

    def cut_ended(self) -> None:
        """Once a tethered store has gone dark. Whatever fails here, `sync` does again."""
        is_effective = False
        with suppress(DeepSeedError, OSError):
            is_effective = self.tether.cut_ended(now=True)
        if not is_effective:
            warn(
                "too few nodes have cut the memory's tether, so an earlier copy of this disk may "
                "still open: run `deepseed sync` once they answer"
            )

    def send(self, seed_id: str, statement: bytes) -> None:
        raw = bytes.fromhex(seed_id)
        self._host.catalogue.queue([(raw, Fact.FromString(statement))])
        sending.flush(self._host, raw)

    # What has become of them.

    def state_of(self, seed_id: str) -> str:
        host, raw = self._host, bytes.fromhex(seed_id)
        if host.is_gone(raw):
            return host.catalogue.seeds(seed_id).get(raw) or "erased"
        entry = host.outbox.entry(raw)
        if entry.draft.exists():
            return "dark"
        if parcel := entry.read():
            return status.of_parcel(parcel)
        return "placed" if host.catalogue.seeds(seed_id) else "unknown"

    def is_gone(self, seed_id: str) -> bool:
        return self._host.is_gone(bytes.fromhex(seed_id))

    def lifetimes(self, seed_ids: Iterable[str]) -> dict[str, int | None]:
        host, found = self._host, dict[str, int | None]()
        # Before the nodes are asked.
        here = {raw: host.outbox.entry(raw).folder.exists() for raw in map(bytes.fromhex, seed_ids)}
        for survey in survey_each(host, here):
            raw = survey.seed_id
            seed_id, is_here = raw.hex(), here[raw]
            if survey.gone:
                attention.note_gone(host, survey)
                erase.clear(host, raw, survey.gone)
            if len(survey.answers.good) < host.nodes.most:
                break  # each further question would wait as long, and settle as little
            if survey.gone or (survey.deed is None and not is_here):
                found[seed_id] = 0
            elif survey.deed and len(survey.views) >= survey.roster.threshold:
                left = status.retention_left(survey)
                found[seed_id] = left if left is None else max(left, 1)
        return found

    # Waking.

    def resolve(self, typed: str) -> str:
        return search.resolve(self._host, typed).hex()

    def authority(self, phrase: str | None, ticket: str | None) -> wake.Authority:
        return wake.authority(self._host, phrase, ticket)

    def requested_with(self, seed_id: str, proof: wake.Authority, own: list[str], /) -> list[str]:
        if not isinstance(proof, Root):  # a ticket is for one seed
            return []
        raw = [bytes.fromhex(each) for each in own]
        others = together.dormant_with(self._host, proof, bytes.fromhex(seed_id), raw)
        return [each.hex() for each in together.requested(self._host, others)]

    @contextmanager
    def fetch(self, seed_id: str, proof: wake.Authority, folder: Path, /) -> Iterator["Fetched"]:
        """`proof` comes from `authority`."""
        host, raw = self._host, bytes.fromhex(seed_id)
        entry = host.outbox.entry(raw)
        is_needed = self.tether.frozen_under(seed_id) or self._is_live_under(seed_id)
        accepts = (CONTENT_MEMORY, CONTENT_TETHER) if is_needed else (CONTENT_MEMORY,)
        with wake.opening(host, raw, proof, accepts) as opened:
            if opened.content == CONTENT_TETHER:
                check_in.check_in_if_due(host)
                yield from self._by_tether(seed_id, opened, folder)
                return
            stores, parcel = [], entry.read()
            # A copy of this disk may have sent the nodes its own store under the same fallback.
            if parcel and status.of_parcel(parcel) == "dark" and entry.frozen.exists():
                stores.append(folder / "own.db")
                frozen.copy(entry.frozen, entry.frozen_log, stores[0])
            has_own = bool(stores)
            try:
                opened.save(folder / "woken.db")
                stores.append(folder / "woken.db")
            except Corrupt:
                if not has_own:
                    raise
            check_in.check_in_if_due(host)  # retention starts again from the true time
            renewal = opened.renewal.SerializeToString() if opened.renewal else b""
            yield Fetched(opened.store_key, stores, renewal, opened.owe_close)
            if has_own:
                entry.remove()

    def _is_live_under(self, seed_id: str) -> bool:
        keys = (path.read_bytes() for path in self._host.home.glob("memory/*.key"))
        return any(key and key.seed == seed_id for key in map(TetheredKey.from_bytes, keys))

    def _by_tether(self, seed_id: str, opened: wake.Opened, folder: Path) -> Iterator["Fetched"]:
        """The store that went dark under a tether. For one that is live, the secret and no store."""
        if (dark := self.tether.frozen_under(seed_id)) is None:
            if not self._is_live_under(seed_id):
                raise Invalid("the memory has been delivered meanwhile: wake its own seed")
            yield Fetched(opened.store_key, [], b"", opened.owe_close)
            return
        entry = self._host.outbox.entry(bytes.fromhex(dark))
        key = cast("TetheredKey", key_in(entry)).unwrap(opened.store_key)
        frozen.copy(entry.frozen, entry.frozen_log, folder / "own.db")
        yield Fetched(key, [folder / "own.db"], b"", opened.owe_close)
        if self.state_of(dark) == "dark":  # or else the nodes can wake it, and it is listed so
            entry.remove()
            with suppress(Corrupt, Unavailable):
                for _, fact in self._host.catalogue.queued(entry.seed_id):
                    self._host.catalogue.dequeue(fact)
                self._host.catalogue.drop(entry.seed_id)


@dataclass(frozen=True, repr=False)
class Fetched:
    key: Secret
    stores: list[Path]
    renewal: bytes
    owe_close: Callable[[], None]
