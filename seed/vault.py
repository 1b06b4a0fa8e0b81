"""The Vault: one participant's seeds, as an agent sees them."""

import functools
import inspect
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, overload

from seed.circles import appoint
from seed.collective import budget, claiming, contributing, membership, withdrawing
from seed.custody import (
    attention,
    enrol,
    erase,
    listing,
    notes,
    notices,
    offers,
    orders,
    panic,
    renew,
    request,
    retire,
    settings,
    sources,
    sync,
    together,
    wake,
)
from seed.custody.draft import Terms
from seed.files import inputs
from seed.harm import posture, signals
from seed.harm.posture import Posture
from seed.holders import following, search, sending
from seed.holders.search import GAP
from seed.home import host, unfinished
from seed.home.leases import Leases
from seed.keys import phrase as phrases
from seed.keys import recovery_card as card
from seed.keys.keyring import Root
from seed.memory_link import link, syncing
from seed.memory_link.attention import MemoryEvents
from seed.results import (
    Appointed,
    Certificate,
    Contribution,
    DormancyProof,
    Erasure,
    Event,
    EventProof,
    Notice,
    Offer,
    Outcome,
    Panic,
    PrivacyBudget,
    Progress,
    Sealed,
    Signal,
    Status,
    TrailStatus,
    WakeRequest,
    Woken,
)
from seed.warning import warn
from seedwire import documents, durations, files
from seedwire.clock import Clock, HostClock
from seedwire.durations import Duration
from seedwire.errors import DeepSeedError, disk_errors
from seedwire.net.channels import Channels
from seedwire.net.rpc import Transport
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS, CIRCLE_KIN, Circle
from seedwire.v1.files_pb2 import InvitationFile
from seedwire.v1.seed_pb2 import CONTENT_BYTES, CONTENT_FOLDER
from seedwire.v1.statement_pb2 import Hold

if TYPE_CHECKING:
    from seed.memory import Memory

Place = str | os.PathLike[str]
_Statuses = list[Status]  # the method `list` hides the type inside the class
_Appointed = list[Appointed]
_Events = list[Event]
_Notices = list[Notice]
_Offers = list[Offer]
_Outcomes = list[Outcome]
_Trails = list[TrailStatus]
_JOIN_WITHIN = 3.0  # seconds


V = TypeVar("V", bound=type)


def _around_each_call(vault: V) -> V:
    """Each public method reports a failing disk as Unavailable.

    Any of them may read the profile. So each ends with the fallback, and a warning if retired.
    """

    def wrapped(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def call(self: "Vault", /, *args: Any, **kwargs: Any) -> Any:
            try:
                with disk_errors():
                    result = method(self, *args, **kwargs)
                self._link.follow_keyring()
                return result
            finally:
                following.warn_if_retired(self._host)

        return call

    for name, method in list(vars(vault).items()):
        if inspect.isfunction(method) and not name.startswith("_") and name != "close":
            setattr(vault, name, wrapped(method))
    return vault


@_around_each_call
class Vault:
    """Any number of threads and processes may share one home.

    A seed's id may be cut to a unique prefix. `clock` and `transport` are for tests.
    """

    @disk_errors()
    def __init__(
        self, home: Place, *, clock: Clock | None = None, transport: Transport | None = None
    ) -> None:
        self._host = host.Host(Path(home), clock or HostClock(), transport or Channels())
        self._link = link.MemoryLink(self._host)
        self._memory_events = MemoryEvents(self._host, self._link)
        if not self._host.time.is_kept:
            signals.migrate(self._host)
        unfinished.clear(self._host, wait=False)
        # Live memory must go dark even if the program never uses it.
        if (self._host.home / "memory").exists():
            self._link.listener.start()

    @property
    def memory(self) -> "Memory":
        """The participant's live memory."""
        self._link.listener.start()
        return self._link.memory

    @classmethod
    @disk_errors()
    def create(
        cls,
        home: Place,
        *,
        network: Place,
        contact_note: str = "",
        code_word: str = "",
        no_contact_note: bool = False,
        rest_on_spike: bool = True,
        tether: bool = False,
        clock: Clock | None = None,
        transport: Transport | None = None,
    ) -> tuple[Self, str]:
        """Enrol a new participant. The phrase is returned once, and stored nowhere.

        `contact_note` tells an Ombud how to reach the participant. Outside a sandbox it is needed,
        unless `no_contact_note` says that there is none. Only Ombuds can read the `code_word`.

        `rest_on_spike` is the standing instruction to Rest: memory that goes dark is kept until it
        is woken, and a Harm Spike keeps the other seeds too. False refuses it.

        `tether` is as in `memory.configure`, and holds from the first thing that is remembered.
        """
        new = enrol.newcomer(
            Path(network), contact_note, code_word, no_note=no_contact_note, rests=rest_on_spike
        )
        return cls._enrolled(Path(home), new, tether, clock, transport), new.phrase

    @classmethod
    def _enrolled(
        cls,
        home: Path,
        new: enrol.Newcomer,
        tether: bool,
        clock: Clock | None,
        transport: Transport | None,
    ) -> Self:
        enrol.found(home, new.keyring, new.network, new.admission)
        vault = cls(home, clock=clock, transport=transport)
        Leases(home).want(tether)
        settings.begin(vault._host, new.root)
        return vault._joined()

    @classmethod
    @disk_errors()
    def restore(
        cls,
        home: Place,
        phrase: str,
        *,
        network: Place | None = None,
        recovery_card: str | None = None,
        contact_note: str | None = None,
        rest_on_spike: bool | None = None,
        gap: int = GAP,
    ) -> Self:
        """Start again on a new machine, from the network file or the text of the recovery card.

        The settings are those that the nodes keep. A `contact_note` that differs from theirs counts
        only after the cooldown.
        """
        phrases.entropy(phrase)  # a slip in it should not wait for the network
        channels = Channels()
        view, admission = enrol.locate(network, recovery_card, channels)
        host.check_unused(Path(home))
        root = Root(phrase, view.id)
        given = root.keyring(0, contact_note=contact_note or "", rest_on_spike=rest_on_spike)
        past = enrol.look_back(Path(home), root, view, gap, channels)
        if rest_on_spike is None and not past.keyring.rest_is_answered:
            on_card = card.rests(recovery_card or "")
            given = root.keyring(0, contact_note=contact_note or "", rest_on_spike=on_card)
        enrol.found_again(Path(home), past, admission, given)
        vault = cls(home, transport=channels)
        enrol.resume(vault._host, root, past, given)
        return vault._joined()

    @classmethod
    @disk_errors()
    def attach(
        cls,
        home: Place,
        keyring: Place,
        *,
        tether: bool = False,
        clock: Clock | None = None,
        transport: Transport | None = None,
    ) -> Self:
        """Host a participant who enrolled elsewhere, from the file that `export_keyring` wrote."""
        channels = transport or Channels()
        enrol.attach(Path(home), Path(keyring), channels)
        if tether:  # at once, since from here on another process can begin a store
            Leases(Path(home)).want(True)
        vault = cls(home, clock=clock, transport=channels)
        vault._link.settle()
        vault._joined()
        if tether:
            vault.memory.configure(tether=True)
        return vault

    def _joined(self) -> Self:
        """Enter a new home in the profile. If no node answers, its first use does that."""
        orders.enrol(self._host)
        with suppress(DeepSeedError, OSError):  # the phrase must still reach its owner
            self._link.listener.check(_JOIN_WITHIN)
        return self

    def recovery_card(self, phrase: str) -> str:
        """The text to print, with the nodes' present addresses."""
        self._host.root(phrase)
        words, rests = phrases.spelled_out(phrase), self._host.keyring.rests
        return card.render(words, self._host.network, rests=rests)

    def export_keyring(self, path: Place) -> None:
        documents.write(Path(path), enrol.export(self._host))

    def update_network(self, network: Place) -> None:
        """Take newer addresses, and the admission token, from a network file."""
        self._host.take_network(*enrol.read_network(Path(network)))
        self._link.settle()

    def seal(
        self,
        data: inputs.Sealable,
        *,
        label: str = "",
        retention: Duration | None = None,
        rest: bool = False,
        time_lock: Duration | None = None,
        remove: bool = False,
        force: bool = False,
        progress: Progress | None = None,
        on_sealed: Callable[[Sealed], None] | None = None,
    ) -> Sealed:
        """Seal bytes, a file, a folder or a binary stream. It succeeds even if no node is up.

        With `rest` the seed does not expire until it is renewed.
        `remove` deletes the file or folder once t nodes hold the seed; with `force`, at once.
        `on_sealed` gets the seed before any removal starts. If it raises, nothing is removed.
        """
        given = inputs.of(data, self._host.home, remove=remove)
        sources.check(
            self._host, given, force=force, rest=rest, has_retention=retention is not None
        )
        self._link.before_adding(now=False)
        standing = self._host.keyring.rests and retention is None and not rest
        terms = Terms(given.content, label, _millis(retention), _millis(time_lock), rest, standing)
        sealed = sources.seal(self._host, given, terms, progress)
        if on_sealed:
            on_sealed(sealed)
        return sources.remove(given, sealed, force=force)

    def sync(self, *, progress: Progress | None = None) -> int:
        """Deliver the outbox. Returns how many seeds and statements still wait."""
        syncing.run(self._host, self._link, progress)
        self._memory_events.tell()
        return sync.pending(self._host)

    def list(self, phrase: str | None = None, *, gap: int = GAP) -> _Statuses:
        """Every seed of this participant, oldest first. With the phrase, their labels too."""
        renew.ask_if_unanswered(self._host)
        self._host.errands.wait()
        seeds = listing.list_seeds(self._host, self._root(phrase), gap)
        self._link.listen()
        self._memory_events.tell()
        return seeds

    def events(self) -> _Events:
        """What needs the participant's attention, most urgent first. `sync` keeps it fresh."""
        attention.note_local(self._host)
        self._memory_events.note(fresh=True)
        return [each.event for each in self._host.events.current()]

    def clear_events(self) -> _Events:
        """The person has seen what has happened. Returns the events that will show no more.

        Call it only when they say so. An event about something that is still amiss stays.
        """
        return [each.event for each in self._host.events.clear_incidents()]

    def notices(self) -> _Notices:
        """The council's Class H amendments, oldest first, and last those that wait for their delay."""
        return notices.current(self._host)

    def status(self, seed_id: str, phrase: str | None = None) -> Status:
        root = self._root(phrase)
        self._host.errands.wait()  # or it could show a request that a wake has closed
        return listing.one_seed(self._host, self._resolve(seed_id, root), root)

    def signal(self, kind: str, *, id: str | None = None) -> Signal:
        """Record a harm signal. Enough of them in a short time are a Harm Spike.

        A signal that is sent again with the same `id` counts once.
        """
        observed = signals.observing_until(self._host) is not None
        is_spike = signals.record(self._host, kind, id, observed=observed)
        if is_spike and observed:
            warn("that would be a Harm Spike, but signals are only observed")
            return Signal(False)
        if is_spike:
            self._link.harm_spike()
        return Signal(is_spike)

    def panic(self) -> Panic:
        """A Harm Spike now, here and on the person's other hosts. Observe-only mode does not stop it."""
        return panic.outcome(self._host, self._link.harm_spike())

    def observe_signals(self, only: bool = True, *, duration: Duration = "7d") -> None:
        """For calibration: count signals without acting on them, for so long or until False."""
        signals.observe(self._host, durations.parse(duration) if only else None)

    def posture(self) -> Posture:
        """Whether the agent should slow down, ask again for consent, or offer to seal."""
        renew.ask_if_unanswered(self._host)
        self._memory_events.tell()
        return posture.current(self._host, live=self._link.is_live())

    def hold(self, seed_id: str) -> Outcome:
        """Shut the seed's `harm` gate for the charter's `harm_hold`."""
        known = self._resolve(seed_id)
        return sending.send(self._host, known, sending.from_guard(self._host, Hold, known), Outcome)

    def revoke(self, seed_id: str) -> Outcome:
        """Kill the seed's wake requests, even those that this host has never seen.

        It does so for each seed of this home's dormant memory, or of one request made here, and
        returns one that is not yet effective if there is any.
        """
        return together.revoke(self._host, self._resolve(seed_id), self._link.dormant())

    def request_wake(
        self, seed_id: str, phrase: str, *, kin: bool = False, alone: bool = False
    ) -> WakeRequest:
        """Start the time-lock. The request's id and words go to the council, or to the `kin`.

        For dormant memory, it asks the council for the rest of that memory too, unless `alone`.
        """
        root = self._owner(phrase)
        self._link.listen(now=True)  # an order that it obeyed later would revoke the request
        host, known = self._host, self._resolve(seed_id, root)
        others = (
            [] if kin or alone else together.dormant_with(host, root, known, self._link.dormant())
        )
        return together.request(host, root, known, others, kin=kin)

    @overload
    def wake(
        self,
        seed_id: str,
        phrase: str | None = None,
        *,
        ticket: str | None = None,
        progress: Progress | None = None,
    ) -> bytes: ...

    @overload
    def wake(
        self,
        seed_id: str,
        phrase: str | None = None,
        *,
        into: Place,
        ticket: str | None = None,
        progress: Progress | None = None,
    ) -> Woken: ...

    def wake(
        self,
        seed_id: str,
        phrase: str | None = None,
        *,
        into: Place | None = None,
        ticket: str | None = None,
        progress: Progress | None = None,
    ) -> bytes | Woken:
        """Consent, and open the seed. Raises Refused, with `.gates`, while any gate is shut.

        A host that must not see the phrase passes none, once its `offer_wake` has been accepted.
        Or it passes the `ticket` that answered its `invite`.
        """
        if into is not None:
            files.check_free(Path(into))
        authority = wake.authority(self._host, phrase, ticket)
        known = self._resolve(seed_id, authority if isinstance(authority, Root) else None)
        accepts = (CONTENT_BYTES,) if into is None else (CONTENT_BYTES, CONTENT_FOLDER)
        with wake.opening(self._host, known, authority, accepts) as opened:
            if into is None:
                return opened.read(progress)
            opened.publish(Path(into), progress)
            return Woken(Path(into), sorted(opened.faulty))

    def offer_wake(self, seed_id: str) -> Offer:
        """On a host: offer to receive the seed. Show the participant the offer's `words`."""
        self._link.listen(now=True)  # an order that it obeyed later would cancel the offer
        return offers.offer(self._host, self._resolve(seed_id))

    def offers(self) -> _Offers:
        """The offers that wait for an answer. A thief of the keyring can make one too."""
        return offers.waiting(self._host)

    def accept_offer(self, words: str, phrase: str) -> Offer:
        """On the participant's device: let the host that shows these `words` wake the seed.

        Take the words from that host, and never from `offers` alone.
        """
        return offers.accept(self._host, words, self._owner(phrase))

    def invite(self, seed_id: str) -> str:
        """On a host: the invitation to send to the participant, who answers it with `consent`."""
        self._link.listen(now=True)
        return documents.dumps(request.invite(self._host, self._resolve(seed_id)))

    def consent(self, invitation: str, phrase: str) -> str:
        """On the participant's device: a ticket with which the inviting host can `wake` the seed."""
        document = documents.loads(invitation, InvitationFile, "the invitation")
        return documents.dumps(request.ticket(self._host, document, self._owner(phrase)))

    def erase(self, seed_id: str, phrase: str) -> Certificate:
        """Destroy the seed for good. It needs no one's approval, and cannot be undone."""
        root = self._host.root(phrase)
        with self._link.erasing():
            return erase.erase(self._host, self._resolve(seed_id, root), root)

    def erase_all(self, phrase: str, *, gap: int = GAP, wait: Duration = 0) -> Erasure:
        """Destroy live memory, every seed, the seals under way, and the contact note, kin and heirs.

        The person's other hosts are ordered to do the same, and have `wait` to answer. If they do
        not, the result is not `final`: call it again later, to erase what they have delivered.
        """
        seconds = durations.parse(wait) / durations.SECOND
        root = self._host.root(phrase)
        settings.erase(self._host, root)
        return orders.await_erasure(self._host, lambda: self._link.erase_all(root, gap), seconds)

    def renew(self, seed_id: str, phrase: str, *, retention: Duration | None = None) -> Outcome:
        """Start the retention again, and end any Rest. A short `retention` composts it sooner."""
        root = self._owner(phrase)
        known = self._resolve(seed_id, root)
        return renew.renew(self._host, known, root, _millis(retention), rest=False)

    def rest(self, seed_id: str, phrase: str) -> Outcome:
        """Keep the seed from expiring, until it is renewed."""
        root = self._owner(phrase)
        return renew.renew(self._host, self._resolve(seed_id, root), root, None, rest=True)

    def set_standing_rest(self, rests: bool, phrase: str, *, gap: int = GAP) -> _Outcomes:
        """Give or refuse the standing instruction to Rest, for later seeds and for older ones."""
        with self._link.changing_keyring():
            return renew.set_standing(self._host, self._owner(phrase), gap, rests=rests)

    def prove(self, seed_id: str, *, nonce: bytes | None = None) -> DormancyProof:
        """Have the holders prove that they keep the seed. A verifier chooses the `nonce`."""
        from seed.custody import prove  # the audit log's rules are slow to import

        return prove.prove(self._host, self._resolve(seed_id), nonce)

    def prove_event(
        self, seed_id: str, event: str, *, earlier: int = 0, phrase: str | None = None
    ) -> EventProof:
        """Prove that nodes logged the seed's newest `event`, such as "revoke" or "erase".

        `earlier` skips so many newer ones. The phrase opens what a retired keyring was given.
        """
        from seed.custody import prove

        root = self._root(phrase)
        return prove.prove_event(self._host, self._resolve(seed_id, root), event, earlier, root)

    def retire_keyring(
        self, phrase: str, *, heirs_card: Place | None = None, gap: int = GAP
    ) -> _Outcomes:
        """After a host is stolen: one time-lock from now, its keyring can hold and revoke nothing.

        It finds no later seed, and nor does the heirs' card. If there are heirs, their new card is
        written to `heirs_card`.
        """
        path = None if heirs_card is None else Path(heirs_card)
        with self._link.changing_keyring():
            return appoint.retire_keyring(self._host, self._owner(phrase), gap, path)

    def write_heirs_card(self, path: Place, phrase: str) -> None:
        """The heirs' card again, as it must be since the last `retire_keyring`."""
        appoint.reissue_card(self._host, self._owner(phrase), Path(path))

    def cancel_changes(self, phrase: str) -> bool:
        """Drop a new note, kin or heirs that still wait for the cooldown. False if none did."""
        with self._link.changing_keyring():
            return settings.cancel(self._host, self._owner(phrase))

    def change_contact_note(self, note: str, phrase: str, *, code_word: str = "") -> _Appointed:
        """Change how an Ombud reaches the participant. Only Ombuds can read the `code_word`.

        Each seed that is already sealed keeps its note until the council approves its `request`.
        Later seeds get the new one after the cooldown.
        """
        with self._link.changing_keyring():
            return notes.change(self._host, self._owner(phrase), note, code_word)

    def appoint_kin(self, people: Sequence[Place], phrase: str, *, threshold: int) -> _Appointed:
        """Name kin, by their public files. `threshold` of them can stand in for the council."""
        paths = [Path(each) for each in people]
        with self._link.changing_keyring():
            return appoint.appoint_kin(self._host, self._owner(phrase), paths, threshold)

    def appoint_heirs(
        self,
        people: Sequence[Place],
        phrase: str,
        *,
        threshold: int,
        inactivity: Duration,
        card: Place,
    ) -> _Appointed:
        """Name heirs, and write the `card` for them. After `inactivity` they can stand in for you."""
        root, paths = self._owner(phrase), [Path(each) for each in people]
        silence = durations.parse(inactivity)
        with self._link.changing_keyring():
            return appoint.appoint_heirs(self._host, root, paths, threshold, silence, Path(card))

    def revoke_kin(self, phrase: str | None = None) -> _Outcomes:
        """End their say over every seed. With the phrase, other hosts stop naming them too."""
        return self._dismiss(CIRCLE_KIN, phrase)

    def revoke_heirs(self, phrase: str | None = None) -> _Outcomes:
        """As `revoke_kin`."""
        return self._dismiss(CIRCLE_HEIRS, phrase)

    def _dismiss(self, circle: Circle, phrase: str | None) -> _Outcomes:
        root = None if phrase is None else self._host.root(phrase)
        with self._link.changing_keyring():
            outcomes = appoint.dismiss(self._host, root, circle)
            if root:
                self._catch_up(root)
            return outcomes

    def present(self) -> _Outcomes:
        """A sign of life, which stops a succession. Call it only when the person asks you to."""
        return appoint.present(self._host)

    def dissociate(self, phrase: str, *, gap: int = GAP) -> _Outcomes:
        """Drop every link to kin, heirs and other hosts."""
        with self._link.changing_keyring():
            return appoint.dissociate(self._host, self._owner(phrase), gap)

    def cohort_id(self) -> str:
        """What a cohort's sponsor needs, to make this participant a pass."""
        return membership.member_key(self._host).public.hex()

    def join_cohort(self, pass_file: Place) -> str:
        """Returns the cohort's name."""
        return membership.join(self._host, Path(pass_file))

    def fetch_anchors(self) -> int:
        """Fetch this epoch's anchors ahead of any contribution. Returns the epoch's number."""
        return claiming.fetch_anchors(self._host)

    def consent_to_contribute(self, topic: str) -> str:
        """Log that the person has just agreed, and return the token. A model must never call it."""
        return membership.give_consent(self._host, topic)

    def contribute(self, topic: str, value: contributing.Value, *, consent: str) -> Contribution:
        """Send a category or some numbers, in place of any earlier ones of this epoch."""
        return contributing.contribute(self._host, topic, value, consent)

    def withdraw_contribution(self, topic: str, *, wait: Duration = 0) -> TrailStatus:
        """It is `withdrawn` only on the collector's receipt. Raises Refused if that is too late."""
        return withdrawing.withdraw(self._host, topic, durations.parse(wait))

    def contributions(self) -> _Trails:
        """Fetch the collector's receipts, and show where this host's latest trails stand."""
        return withdrawing.follow_up(self._host)

    def privacy_budget(self) -> PrivacyBudget:
        """How much ε this host's contributions have cost of late, and how much they may."""
        return budget.show(self._host)

    def set_privacy_budget(self, limit: float) -> PrivacyBudget:
        """Only on the person's word. A model must never call it."""
        return budget.set_limit(self._host, limit)

    def close(self) -> None:
        """Finish sending, and close the connections. A later call opens them again."""
        self._host.errands.wait()
        self._link.follow_keyring()  # an errand may have read the profile
        self._link.close()
        self._host.nodes.transport.close()
        self._host.catalogue.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _owner(self, phrase: str) -> Root:
        """The phrase's root. What has been waiting for the phrase is done first."""
        root = self._host.root(phrase)
        self._catch_up(root)
        return root

    def _catch_up(self, root: Root) -> None:
        with suppress(DeepSeedError, OSError):  # it is tried again at the next use of the phrase
            settings.catch_up(self._host, root)
            retire.guard_strays(self._host, root)
        if not self._host.profile.read().host_seed:  # an older home has just got its profile
            self._link.listen(now=True)
        self._link.follow_keyring()

    def _root(self, phrase: str | None) -> Root | None:
        return None if phrase is None else self._owner(phrase)

    def _resolve(self, typed: str, root: Root | None = None) -> bytes:
        return search.resolve(self._host, typed, root)


def _millis(duration: Duration | None) -> int | None:
    return None if duration is None else durations.parse(duration)
