"""The participant: through the real client, and, when coerced, straight to the nodes."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from google.protobuf.message import Message

from conformance.simulation.ledger import SPIKE, Broken, Ledger, Seed
from conformance.simulation.liars import Liars
from conformance.simulation.world import Call
from governance.rules.seeds import deed, statements
from seed.keys.keyring import Root
from seed.results import Outcome
from seedwire import documents
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.durations import DAY, HOUR, MINUTE, SECOND
from seedwire.errors import DeepSeedError, Erased
from seedwire.limits import MIB
from seedwire.net import rpc
from seedwire.v1.files_pb2 import EvidenceFile
from seedwire.v1.node_pb2 import ReleaseRequest, SubmitRequest
from seedwire.v1.signed_pb2 import Signed
from seedwire.v1.statement_pb2 import Erasure, Hold, Renewal, Retirement, Revocation
from seedwire.v1.wake_pb2 import Consent, Request


class Owner:
    """Each act goes through the Vault, with all of its checks."""

    def __init__(self, ledger: Ledger, liars: Liars) -> None:
        self._ledger, self._liars = ledger, liars
        self._storm, self._random = ledger.storm, ledger.storm.random
        self._rests = self._random.random() < 0.7
        """Their answer about the standing instruction to Rest."""
        options = {} if self._rests else {"rest_on_spike": False}
        self.home = self._storm.new_home()
        self.vault, self.phrase = self._storm.enrol(self.home, **options)
        self._storm.counts["owners who rest" if self._rests else "owners who refuse Rest"] += 1
        self.busy = False

    @contextmanager
    def acting(self, seed: Seed | None = None) -> Iterator[None]:
        """Under faults an act may fail. It may not call a seed gone that is not."""
        self.busy = True
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except Erased:
            if seed and not (seed.said(Erasure) or seed.lapsed):
                raise Broken("P4", "the client was told that a kept seed is gone") from None
        except DeepSeedError:
            self._storm.counts["client calls that failed under faults"] += 1
        finally:
            self.busy = False

    def seal(self) -> None:
        random, lock = self._random, self._ledger.longest_lock
        # A payload over t chunks travels in several batches, and costs as much as a whole history.
        payload = random.randbytes(
            3 * MIB + 1 if random.random() < 0.005 else random.randrange(6000)
        )
        retention = random.choice([None, None, None, 20 * DAY // SECOND, 5 * DAY // SECOND])
        time_lock = random.choice([lock, lock, lock + DAY]) // SECOND
        known = set(self._ledger.seeds)
        with self.acting():
            self.vault.seal(payload, retention=retention, time_lock=time_lock)
        for seed_id in self._ledger.seeds.keys() - known:
            seed = self._ledger.seeds[seed_id]
            seed.payload = payload
            self._storm.counts["seeds sealed"] += 1
            if seed.deed.resting or seed.deed.rests_on_spike != (self._rests and not retention):
                raise Broken("P6", "a deed's terms of Rest are not those that its owner chose")

    def sync(self) -> None:
        with self.acting():
            self.vault.sync()

    def _state(self, seed: Seed, act: Callable[[str], Outcome]) -> None:
        with self.acting(seed):
            self.note_outcome(seed, act(seed.id.hex()))

    def note_outcome(self, seed: Seed, outcome: Outcome) -> None:
        """From now on, the oracle holds the nodes to a statement that was called effective."""
        if outcome.effective and outcome.tolerates >= len(self._ledger.dishonest):
            subject = documents.loads(outcome.document, EvidenceFile, "evidence").subject
            digest = statements.digest_of(subject, self._storm.network)
            for each in seed.statements:
                if each.digest == digest and each.binding_at is None:
                    each.binding_at = self._storm.time
                    self._storm.counts[f"effective: {type(each.body).__name__.lower()}s"] += 1

    def hold(self, seed: Seed) -> None:
        self._state(seed, self.vault.hold)

    def spike(self, _: Seed) -> None:
        """It gives the client no outcome, so the nodes' receipts say whether it is effective."""
        ledger = self._ledger
        with self.acting():
            while not self.vault.signal("coercion").spike:
                pass
        for seed in ledger.seeds.values():
            holders = seed.holders[seed.certified]
            honest = [ledger.words[name] for name in holders if name not in ledger.dishonest]
            for each in seed.spikes:
                told = sum(each.digest in word.receipts for word in honest)
                if each.binding_at is None and told > len(holders) - seed.deed.threshold:
                    each.binding_at = self._storm.time
                    self._storm.counts["effective: Harm Spikes"] += 1

    def revoke(self, seed: Seed) -> None:
        self._state(seed, self.vault.revoke)

    def erase(self, seed: Seed) -> None:
        self._state(seed, lambda seed_id: self.vault.erase(seed_id, self.phrase))

    def rest(self, seed: Seed) -> None:
        self._state(seed, lambda seed_id: self.vault.rest(seed_id, self.phrase))

    def renew(self, seed: Seed) -> None:
        retention = self._random.choice([None, None, "4d"])
        self._state(seed, lambda id: self.vault.renew(id, self.phrase, retention=retention))

    def retire_keyring(self) -> bool:
        """False if it was refused, as it is while too few nodes answer to find every seed."""
        with self.acting():
            self.vault.retire_keyring(self.phrase, gap=1)
            return True
        return False

    def request(self, seed: Seed) -> None:
        with self.acting(seed):
            self.vault.request_wake(seed.id.hex(), self.phrase)

    def try_to_wake(self, seed: Seed) -> None:
        with self.acting(seed):
            self.wake(seed)
            self._storm.counts["wakes under faults"] += 1

    def wake(self, seed: Seed) -> None:
        path = self._storm.folder / "woken"
        path.unlink(missing_ok=True)
        self._liars.caught.clear()  # an early wake begins with no status call, which would do this
        named = set(self.vault.wake(seed.id.hex(), self.phrase, into=path).faulty)
        if path.read_bytes() != seed.payload:
            raise Broken("P4", "a seed woke with other bytes than were sealed")
        if blamed := named - self._ledger.dishonest:
            raise Broken("P4", f"the client blamed {sorted(blamed)}, who told no lie")
        if missed := self._liars.caught - named:
            raise Broken("P4", f"the client did not name {sorted(missed)}, who served wrong data")
        self._storm.counts["liars named in a wake"] += len(self._liars.caught)


class Coerced:
    """Has the phrase and the host, skips the client, and tells each node what suits it."""

    def __init__(self, ledger: Ledger, phrase: str) -> None:
        self._storm, self._random = ledger.storm, ledger.storm.random
        self._root = Root(phrase, self._storm.network.id)
        self._keys: dict[bytes, SigningKey] = {}
        self._recipient = b""

    def _key(self, seed: Seed) -> SigningKey:
        if seed.id not in self._keys:
            terms = deed.authenticate(seed.signed_deed, self._storm.network)
            self._keys[seed.id] = self._root.open(terms).key
        return self._keys[seed.id]

    def _tell(self, names: list[str], method: rpc.Method[Any, Any], request: Message) -> None:
        for name in names:
            with suppress(DeepSeedError):
                self._storm.route(Call(None, name, method, request))

    def _submit(self, seed: Seed, key: SigningKey, body: Message) -> None:
        holders = seed.holders[seed.certified]
        names = self._random.sample(holders, self._random.choice([1, 2, len(holders)]))
        fact = statements.sign(key, body, self._storm.network)
        self._tell(names, rpc.SUBMIT, SubmitRequest(seed_id=seed.id, fact=fact))

    def request(self, seed: Seed) -> None:
        listed = [each.digest for each in seed.said(Revocation) if self._random.random() < 0.9]
        nonce = self._random.randbytes(16)
        body = Request(seed_id=seed.id, deed=seed.digest, nonce=nonce, supersedes=listed)
        self._submit(seed, self._key(seed), body)

    def whisper(self, seed: Seed) -> None:
        """A statement that few holders hear, so that they disagree."""
        random = self._random
        if random.random() < 0.6:
            kind = random.choice([Hold, Revocation])
            guard = self._root.keyring(seed.deed.guard_epoch).guard(seed.id)
            nonce = random.choice([b"", SPIKE]) + random.randbytes(16)
            if not seed.said(Retirement):
                self._submit(seed, guard, kind(seed_id=seed.id, nonce=nonce))
            return
        renewal = Renewal(
            seed_id=seed.id,
            sequence=random.randint(1, 3),
            retention_ms=random.choice([2 * DAY, 60 * DAY, 9999 * DAY]),
            rest=random.random() < 0.3,
            rests_on_spike=random.random() < 0.5,
        )
        if renewal.rests_on_spike:
            listed = (each.digest for each in seed.spikes if random.random() < 0.7)
            renewal.supersedes.extend(sorted(listed))
        self._submit(seed, self._key(seed), renewal)

    def grab(self, seed: Seed) -> None:
        """Ask each holder for its share, with a token dated to suit that holder's clock."""
        if not seed.requests:
            return
        random, requests = self._random, list(seed.requests)
        request = random.choice([requests[-1], random.choice(requests)])
        trick = random.choice(["stale", "early", "reused", "forged", *[""] * 8])
        if trick != "reused" or not self._recipient:
            self._recipient = BoxKey(Secret.random()).public
        key = self._storm.council["sc"].signing if trick == "forged" else self._key(seed)
        generation, certificate = seed.certified, None
        if (
            higher := [each for each in seed.ready if each[0] > generation]
        ) and random.random() < 0.7:
            generation, body = random.choice(higher)  # it may have a partial certificate, or none
            certificate = Signed(body=body)
        for name in seed.holders[generation]:
            shift = {"stale": -HOUR, "early": 5 * MINUTE}.get(trick, -random.randrange(SECOND))
            issued = self._storm.clocks[name].wall() + shift
            token = Consent(
                request=request,
                recipient_key=self._recipient,
                issued_ms=issued,
                expires_ms=issued + 365 * DAY,
            )
            consent = key.sign(token, self._storm.network.id)
            asking = ReleaseRequest(seed_id=seed.id, consent=consent, generation=certificate)
            self._tell([name], rpc.RELEASE, asking)
