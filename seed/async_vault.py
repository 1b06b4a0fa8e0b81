"""The Vault for asyncio: the same methods, each run in a worker thread."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from seed.memory import Memory
from seed.memory.cm2.api import CM2
from seed.memory.consolidation import Consolidations
from seed.memory.knowtext.api import Knowtext
from seed.vault import Place, Vault

P = ParamSpec("P")
R = TypeVar("R")


def _threaded(
    method: Callable[Concatenate[Any, P], R],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]:
    @functools.wraps(method)
    async def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await asyncio.to_thread(method, self.blocking, *args, **kwargs)

    return call


def _urgent(
    method: Callable[Concatenate[Any, P], R],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]:
    """With a thread of its own: going dark must not queue behind other calls."""

    @functools.wraps(method)
    async def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> R:
        pool = ThreadPoolExecutor(1)
        begun = pool.submit(method, self.blocking, *args, **kwargs)
        pool.shutdown(wait=False)
        return await asyncio.shield(asyncio.wrap_future(begun))

    return call


class AsyncConsolidations:
    def __init__(self, blocking: Consolidations) -> None:
        self.blocking = blocking

    propose_merge = _threaded(Consolidations.propose_merge)
    propose_summary = _threaded(Consolidations.propose_summary)
    propose_retirement = _threaded(Consolidations.propose_retirement)
    propose_promotion = _threaded(Consolidations.propose_promotion)
    get = _threaded(Consolidations.get)
    list = _threaded(Consolidations.list)
    review = _threaded(Consolidations.review)
    apply = _threaded(Consolidations.apply)
    undo = _threaded(Consolidations.undo)
    export = _threaded(Consolidations.export)


class AsyncCM2:
    def __init__(self, blocking: CM2) -> None:
        self.blocking = blocking

    create = _threaded(CM2.create)
    create_bubble = _threaded(CM2.create_bubble)
    mark = _threaded(CM2.mark)
    rehydrate = _threaded(CM2.rehydrate)
    artefacts = _threaded(CM2.artefacts)
    history = _threaded(CM2.history)
    revise = _threaded(CM2.revise)
    place = _threaded(CM2.place)
    govern = _threaded(CM2.govern)
    save_as = _threaded(CM2.save_as)
    quarantined = _threaded(CM2.quarantined)
    tear_down = _threaded(CM2.tear_down)


class AsyncKnowtext:
    def __init__(self, blocking: Knowtext) -> None:
        self.blocking = blocking

    document = _threaded(Knowtext.document)
    prompt = _threaded(Knowtext.prompt)
    update = _threaded(Knowtext.update)


class AsyncMemory:
    """`batch` and `records` belong to one thread, so they are only on `blocking`."""

    def __init__(self, blocking: Memory) -> None:
        self.blocking = blocking
        self.consolidations = AsyncConsolidations(blocking.consolidations)
        self.cm2 = AsyncCM2(blocking.cm2)
        self.knowtext = AsyncKnowtext(blocking.knowtext)

    remember = _threaded(Memory.remember)
    extract = _threaded(Memory.extract)
    extraction_prompt = _threaded(Memory.extraction_prompt)
    recall = _threaded(Memory.recall)
    what_changed = _threaded(Memory.what_changed)
    evaluate = _threaded(Memory.evaluate)
    link = _threaded(Memory.link)
    inspect = _threaded(Memory.inspect)
    history = _threaded(Memory.history)
    undo = _threaded(Memory.undo)
    items = _threaded(Memory.items)
    sources = _threaded(Memory.sources)
    import_from = _threaded(Memory.import_from)
    export = _threaded(Memory.export)
    topology = _threaded(Memory.topology)
    correct = _threaded(Memory.correct)
    confirm = _threaded(Memory.confirm)
    resolve = _threaded(Memory.resolve)
    finish = _threaded(Memory.finish)
    scope = _threaded(Memory.scope)
    forget = _threaded(Memory.forget)
    scrub = _threaded(Memory.scrub)
    consent = _threaded(Memory.consent)
    withdraw_consent = _threaded(Memory.withdraw_consent)
    consents = _threaded(Memory.consents)
    renew = _threaded(Memory.renew)
    rest = _threaded(Memory.rest)
    resume = _threaded(Memory.resume)
    go_dark = _urgent(Memory.go_dark)
    seal = _urgent(Memory.seal)
    wake = _threaded(Memory.wake)
    start = _threaded(Memory.start)
    checkpoint = _threaded(Memory.checkpoint)
    maintain = _threaded(Memory.maintain)
    status = _threaded(Memory.status)
    configure = _threaded(Memory.configure)
    close = _threaded(Memory.close)


class AsyncVault:
    """Takes a home, or a Vault to wrap. Cancelling a call does not stop the work it has begun."""

    def __init__(self, home: Place | Vault) -> None:
        self.blocking = home if isinstance(home, Vault) else Vault(home)
        self.memory = AsyncMemory(self.blocking.memory)

    @classmethod
    async def create(cls, home: Place, **options: Any) -> tuple[Self, str]:
        vault, phrase = await asyncio.to_thread(Vault.create, home, **options)
        return cls(vault), phrase

    @classmethod
    async def restore(cls, home: Place, phrase: str, **options: Any) -> Self:
        return cls(await asyncio.to_thread(Vault.restore, home, phrase, **options))

    @classmethod
    async def attach(cls, home: Place, keyring: Place, **options: Any) -> Self:
        return cls(await asyncio.to_thread(Vault.attach, home, keyring, **options))

    async def wake(self, seed_id: str, phrase: str | None = None, **options: Any) -> Any:
        """The bytes, or with `into` a Woken."""
        return await asyncio.to_thread(lambda: self.blocking.wake(seed_id, phrase, **options))

    recovery_card = _threaded(Vault.recovery_card)
    export_keyring = _threaded(Vault.export_keyring)
    update_network = _threaded(Vault.update_network)
    seal = _threaded(Vault.seal)
    sync = _threaded(Vault.sync)
    list = _threaded(Vault.list)
    events = _threaded(Vault.events)
    clear_events = _threaded(Vault.clear_events)
    notices = _threaded(Vault.notices)
    status = _threaded(Vault.status)
    signal = _urgent(Vault.signal)
    panic = _urgent(Vault.panic)
    hold = _urgent(Vault.hold)
    revoke = _urgent(Vault.revoke)
    request_wake = _threaded(Vault.request_wake)
    offer_wake = _threaded(Vault.offer_wake)
    offers = _threaded(Vault.offers)
    accept_offer = _threaded(Vault.accept_offer)
    invite = _threaded(Vault.invite)
    consent = _threaded(Vault.consent)
    erase = _threaded(Vault.erase)
    erase_all = _threaded(Vault.erase_all)
    renew = _threaded(Vault.renew)
    rest = _threaded(Vault.rest)
    set_standing_rest = _threaded(Vault.set_standing_rest)
    prove = _threaded(Vault.prove)
    prove_event = _threaded(Vault.prove_event)
    retire_keyring = _threaded(Vault.retire_keyring)
    change_contact_note = _threaded(Vault.change_contact_note)
    appoint_kin = _threaded(Vault.appoint_kin)
    appoint_heirs = _threaded(Vault.appoint_heirs)
    revoke_kin = _urgent(Vault.revoke_kin)
    revoke_heirs = _urgent(Vault.revoke_heirs)
    present = _threaded(Vault.present)
    write_heirs_card = _threaded(Vault.write_heirs_card)
    cancel_changes = _threaded(Vault.cancel_changes)
    dissociate = _threaded(Vault.dissociate)
    cohort_id = _threaded(Vault.cohort_id)
    join_cohort = _threaded(Vault.join_cohort)
    fetch_anchors = _threaded(Vault.fetch_anchors)
    consent_to_contribute = _threaded(Vault.consent_to_contribute)
    contribute = _threaded(Vault.contribute)
    withdraw_contribution = _threaded(Vault.withdraw_contribution)
    contributions = _threaded(Vault.contributions)
    privacy_budget = _threaded(Vault.privacy_budget)
    set_privacy_budget = _threaded(Vault.set_privacy_budget)
    close = _threaded(Vault.close)
    posture = _threaded(Vault.posture)
    observe_signals = _threaded(Vault.observe_signals)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
