"""`vault.memory`: one participant's live memory."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

from seed.memory import copies, dormancy, extraction, extras, limits, tethering
from seed.memory.cm2 import session
from seed.memory.cm2.api import CM2
from seed.memory.consolidation import Consolidations
from seed.memory.interchange import exporting
from seed.memory.items import (
    consent,
    corrections,
    evaluations,
    forgetting,
    history,
    index,
    merging,
    replacing,
    rows,
    times,
)
from seed.memory.items.records import Records
from seed.memory.items.rows import Content, Origin, Scope
from seed.memory.items.times import When
from seed.memory.knowtext.api import Knowtext
from seed.memory.model import (
    AnyKind,
    Changes,
    Consent,
    Evaluation,
    Exported,
    ExportFormat,
    Forgotten,
    Imported,
    ImportFormat,
    Inspection,
    Intent,
    Item,
    Kind,
    Link,
    Overview,
    Recall,
    Revision,
    Stage,
)
from seed.memory.recall import search
from seed.memory.scrub import rules
from seed.memory.store import runs, state
from seed.memory.store.database import NEVER, Transaction
from seed.memory.store.life_cycle import Store
from seed.results import Progress, Sealed
from seedwire import durations
from seedwire.durations import Duration
from seedwire.errors import Erased, Invalid

_MOST_STEPS = 100  # of comparing, in one `maintain`: `sync` has other work that is due


class Memory:
    """Safe to share between threads. Any number of processes may open the same folder.

    Every call that reads or writes raises `Dormant` while the memory is dark, and `Erased` once
    its seed is gone.
    """

    def __init__(self, store: Store, hear_orders: Callable[[], None] = lambda: None) -> None:
        """`hear_orders` comes before any new store, which earlier orders must not bind."""
        self._store, self._hear_orders = store, hear_orders
        self.consolidations = Consolidations(self._store)
        self.cm2 = CM2(self._store)
        self.knowtext = Knowtext(self._store)

    # What an agent does.

    def remember(
        self,
        text: str,
        *,
        kind: Kind = "claim",
        source: str = "",
        ref: str = "",
        evidence: str | None = None,
        at: When | None = None,
        speaker: str = "",
        follows: str | None = None,
        replaces: str | None = None,
        came_from: Iterable[str] = (),
        spine: str = "",
        why: str = "",
        trigger: str = "",
        agent: str | None = None,
        audience: Iterable[str] = (),
        sensitive: bool = False,
        confidence: float | None = None,
        importance: float | None = None,
        half_life: Duration | None = None,
        ttl: Duration | None = None,
    ) -> Item:
        """Store a text, durably. A repeat returns the item that already says it.

        `ref` names an entry within its `source`: giving it again changes nothing, and raises
        `Erased` if it has been forgotten. `at` is when it was said. With a `speaker` it is a turn,
        which comes after the item `follows`, or else after the last turn of its source.

        The item that it `replaces` becomes history. If a person has confirmed that item, it stays,
        and the two are `disputed` instead.
        """
        limits.choice(kind, "kind", Kind)
        content = Content(text, kind, spine, why, trigger)
        said = None if at is None else times.period(at, "at").first
        origin = Origin(source, ref, agent or "", evidence, said, speaker=speaker)
        lifetime = None if ttl is None else durations.parse(ttl)
        embedder = extras.embedder(state.read(self._store.folder).embedding_model)
        with self._store.transaction() as tx:
            if origin.id and (known := _imported(tx, origin.id)):
                return rows.load(tx, known)
            if agent and said is not None and said > tx.calendar + durations.DAY:
                # It would pass for the latest word, whatever the person said afterwards.
                raise Invalid("`at` is in the future: give when it was said, or leave it out")
            deadline = NEVER if lifetime is None else tx.now + lifetime
            scope = Scope(rows.audience(audience), bool(sensitive), deadline=deadline)
            inputs = [rows.find(tx, id, agent) for id in limits.names(came_from, "item id")]
            if follows is not None:
                origin = replace(origin, follows=rows.find(tx, follows, agent)["n"])
            old = None if replaces is None else replacing.target(tx, replaces, text, agent)
            scope = replacing.within(scope, old) if old else scope
            new = rows.add(tx, content, origin, scope, inputs)
            rivals = replacing.supersede(tx, new, old, origin.agent) if old else []
            if embedder:
                embedder.catch_up(tx)
            n = merging.absorb(tx, new, origin.agent, embedder)
            for rival in set(rivals) - {n, *rows.rivals(tx, n)} if rivals else ():
                merging.dispute(tx, rival, n)
            merging.compare(tx, new)
            # A repeat must not let a model mark down what the person has confirmed.
            if n == new or not (agent and history.is_vouched_for(tx, n)):
                evaluations.judge(tx, n, origin.agent, confidence, importance, half_life)
            return rows.load(tx, n)

    def extract(
        self,
        messages: Iterable[Mapping[str, Any] | str],
        *,
        model: Callable[[str], str],
        person: str = "",
        source: str = "",
        agent: str = "",
        audience: Iterable[str] = (),
        sensitive: bool = False,
    ) -> list[Item]:
        """Have the caller's `model` draw claims from a conversation, check them, and store them.

        A message has a `role`, `content`, and perhaps a `name` and `at`. `person` is the
        participant's name in them. `model` takes a prompt and returns its answer. If any of that is
        unsound, this raises `Invalid` and stores nothing. Within one `source`, a claim is taken from
        a message once, and never after it was forgotten.
        """
        if not callable(model):
            raise Invalid("the model must be a function that takes a prompt and returns the answer")
        limits.text(source, "source", limits.LINE)
        audience = limits.names(audience, "audience name")
        self._store.refuse_in_batch()  # whose lock would keep a Harm Spike waiting for the model
        said = extraction.conversation(messages, person)
        run: runs.Run = {}  # a spike and a fresh start can come while the model thinks
        with runs.within(run), self._caught_up() as tx:
            shown = extraction.related(tx, said, agent)
        if not said:
            return []
        claims = extraction.check(model(extraction.prompt(said, shown)), said, shown)
        stored = []
        with runs.within(run), self._store.transaction() as tx:
            for claim in claims:
                if (ref := extraction.entry(tx, claim, source)) is None:
                    continue
                item = self.remember(
                    claim.text,
                    kind=claim.kind,
                    source=source,
                    ref=ref,
                    evidence=claim.evidence,
                    at=claim.message.at,
                    replaces=extraction.replaced(tx, claim),
                    agent=agent,
                    audience=audience,
                    sensitive=sensitive or claim.sensitive,
                    confidence=claim.confidence,
                )
                stored.append(history.standing(tx, rows.find(tx, item.id)["n"]))
            return [rows.load(tx, n) for n in dict.fromkeys(stored)]

    def extraction_prompt(
        self, messages: Iterable[Mapping[str, Any] | str], *, person: str = "", agent: str = ""
    ) -> str:
        """What `extract` would give its model. To hand in an answer, pass `model=lambda _: answer`."""
        said = extraction.conversation(messages, person)
        with self._caught_up() as tx:
            return extraction.prompt(said, extraction.related(tx, said, agent))

    @contextmanager
    def _caught_up(self) -> Iterator[Transaction]:
        """A transaction in which no item waits to be indexed or, unless very many do, compared."""
        while True:
            with self._store.transaction(durable=False) as tx:
                if not _catch_up(tx):
                    yield tx
                    return

    def recall(
        self,
        query: str,
        limit: int = 10,
        *,
        agent: str = "",
        intent: Intent | None = None,
        max_chars: int | None = None,
        depth: int = 1,
        expand: bool = False,
        abstract: bool = False,
        context: str = "",
        bubble: str | None = None,
        since: When | None = None,
        until: When | None = None,
        as_of: When | None = None,
    ) -> Recall:
        """The items that bear on a query, best first.

        `limit`, `max_chars` and `depth` are the budget. `expand` gives cold items in full,
        `abstract` gives only promoted ones, and `context` feeds the drift alarm. What is in a
        CM-2 Thought Bubble is found only if that `bubble` is named. `since` and `until` keep what was
        said between them, and `as_of` gives what held then. A date in the query only favours.
        """
        window = times.Window.of(since, until, as_of)
        request = search.Request(
            query, limit, max_chars, depth, agent, intent, context, expand, abstract, bubble, window
        )
        settings = state.read(self._store.folder)
        embedder = extras.embedder(settings.embedding_model)
        reranker = extras.reranker(settings.rerank_model)

        def rerank(query: str, text: str) -> float:
            self._store.give_way()
            return reranker.score(query, text) if reranker else 0.0

        while True:
            with self._store.transaction(durable=False) as tx:
                if not (_catch_up(tx) or (embedder and embedder.catch_up(tx))):
                    return search.recall(tx, request, embedder, rerank if reranker else None)

    def what_changed(self, *, agent: str = "") -> Changes:
        """Answer the drift flag: cool the items that kept returning, and list the newer ones."""
        with self._store.transaction() as tx:
            return search.what_changed(tx, agent)

    def evaluate(
        self,
        id: str,
        *,
        agent: str = "",
        confidence: float | None = None,
        importance: float | None = None,
        half_life: Duration | None = None,
    ) -> tuple[Evaluation, ...]:
        """Change one agent's judgement of an item, or without `agent` the default."""
        with self._store.transaction() as tx:
            n = rows.find(tx, id, agent or None)["n"]
            evaluations.judge(tx, n, agent, confidence, importance, half_life)
            return evaluations.of(tx, n)

    def link(self, tail: str, kind: Link, head: str, *, agent: str | None = None) -> None:
        """Add an edge. `contradicts` marks both items as disputed until a person resolves it."""
        limits.choice(kind, "kind of link", Link)
        with self._store.transaction() as tx:
            one, other = (rows.find_active(tx, id, agent)["n"] for id in (tail, head))
            if one == other:
                raise Invalid("an item cannot be linked to itself: name two")
            if kind == "contradicts":
                merging.dispute(tx, one, other)
            else:
                rows.link(tx, one, kind, other)

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Make this thread's calls in the block one transaction: faster, and all or nothing."""
        with self._store.transaction():
            yield

    @contextmanager
    def records(self, space: str) -> Iterator[Records]:
        """One transaction on the values that a framework keeps under the name `space`."""
        with self._store.transaction() as tx, closing(Records(tx, space)) as records:
            yield records

    # What a person does. None of these may be offered to a model as a tool.

    def inspect(self, id: str) -> Inspection:
        """An item with its episodes, evaluations and edges. Looking does not reinforce it."""
        with self._caught_up() as tx:
            return rows.inspect(tx, rows.find(tx, id)["n"])

    def history(self, id: str) -> list[Revision]:
        """What an item replaced and what replaced it, oldest first. The current one is last."""
        with self._store.transaction(durable=False) as tx:
            return history.revisions(tx, rows.find(tx, id)["n"])

    def undo(self, id: str, *, keep: bool = False) -> Item:
        """Undo a replacement, by the id of either item. The old one comes back, confirmed.

        The new one becomes history, unless `keep` says that both are true.
        """
        with self._store.transaction() as tx:
            return rows.load(tx, replacing.undo(tx, id, keep=keep))

    def items(
        self,
        *,
        kind: AnyKind | None = None,
        disputed: bool = False,
        limit: int = 100,
        offset: int = 0,
    ) -> list[Item]:
        """Active items of every audience, newest first."""
        limits.whole(limit, "the limit", 1, NEVER)
        limits.whole(offset, "the offset", 0, NEVER)
        if kind is not None:
            limits.choice(kind, "kind", AnyKind)
        with self._caught_up() as tx:
            return [rows.load(tx, n) for n in rows.listing(tx, kind, disputed, limit, offset)]

    def sources(self) -> dict[str, int]:
        """How many items came from each source, by the name that `forget` takes."""
        with self._store.transaction(durable=False) as tx:
            return rows.sources(tx)

    def import_from(
        self,
        path: Path | str | BinaryIO,
        *,
        name: str = "",
        format: ImportFormat | None = None,
        source: str | None = None,
        user: str | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Imported:
        """Take in a file, a folder or a ChatGPT archive: all of it or, on an error, none.

        `source` is the whole path unless given. `user` picks one person from a mem0 export.
        An open file must be able to seek, and needs the `name` that it would have on a disk.
        """
        from seed.memory.interchange import importing  # its parsers are slow to load

        return importing.run(
            self._store,
            Path(path).expanduser() if isinstance(path, str | PathLike) else path,
            name=name,
            format=format,
            source=source,
            user=user,
            dry_run=dry_run,
            progress=progress,
        )

    def export(self, into: Path | str | BinaryIO, *, format: ExportFormat = "jsonl") -> Exported:
        """Write everything, unencrypted, to a new file or a stream."""
        target = Path(into).expanduser() if isinstance(into, Path | str) else into
        return exporting.run(self._store, target, format)

    def topology(self) -> dict[str, int]:
        """How many edges of each kind join items that have not expired. No kind is left out."""
        with self._store.transaction(durable=False, use=False) as tx:
            return rows.topology(tx)

    def correct(self, id: str, text: str) -> Item:
        """Supersede an item with a new text. The old one stays as history."""
        with self._store.transaction() as tx:
            return rows.load(tx, corrections.correct(tx, rows.find_active(tx, id), text))

    def confirm(self, id: str) -> Item:
        """Vouch for an item."""
        return self._change(id, corrections.confirm)

    def resolve(self, id: str) -> Item:
        """Settle a dispute in favour of this item. Its rivals become history."""
        return self._change(id, corrections.resolve)

    def finish(self, id: str) -> Item:
        """Close a goal, which takes it out of recall and ends its lift."""
        return self._change(id, corrections.finish)

    def scope(
        self, id: str, *, audience: Iterable[str] | None = None, sensitive: bool | None = None
    ) -> Item:
        """Change who may recall an item. An empty audience is every agent."""
        agents = None if audience is None else rows.audience(audience)
        return self._change(id, lambda tx, n: corrections.rescope(tx, n, agents, sensitive))

    def _change(self, id: str, change: Callable[[Transaction, int], None]) -> Item:
        with self._store.transaction() as tx:
            n = rows.find_active(tx, id)["n"]
            change(tx, n)
            return rows.load(tx, n)

    def forget(self, *ids: str, source: str | None = None, dry_run: bool = False) -> Forgotten:
        """Erase items, or all from a source, with their history and whatever came from them.

        The store is then rewritten under a new key, so name many items in one call.
        """
        with self._store.transaction() as tx:
            return forgetting.forget(tx, ids, source, dry_run=dry_run)

    def scrub(self, text: str, *, keep: Iterable[str] = ()) -> rules.Scrubbed:
        """The text as a promotion would hold it. Nothing is stored."""
        model = extras.tagger(state.read(self._store.folder).names_model)
        return rules.scrub(text, keep=keep, model=model)

    def consent(self, *, agent: str = "") -> Consent:
        """Let one agent recall sensitive items, for the charter's token lifetime."""
        with self._store.transaction() as tx:
            return consent.give(tx, "sensitive", limits.text(agent, "agent", limits.NAME))

    def withdraw_consent(self) -> None:
        """End every token now."""
        with self._store.transaction() as tx:
            consent.withdraw(tx)

    def consents(self) -> list[Consent]:
        """The log of every token."""
        with self._store.transaction(durable=False) as tx:
            return consent.log(tx)

    def renew(self, *ids: str) -> Consent:
        """Consent to keep these items, or with none named everything, for a new retention."""
        with self._store.transaction() as tx:
            named = [n for id in ids for n in rows.with_repeats(tx, rows.find(tx, id)["n"])]
            token = consent.renew(tx, named or None)
            session.keep_context(tx, named)
            return token

    def rest(self) -> Consent:
        """Stop retention from running until `resume`."""
        with self._store.transaction() as tx:
            return consent.rest(tx)

    def resume(self) -> None:
        with self._store.transaction() as tx:
            consent.resume(tx)

    # The life cycle.

    def go_dark(self) -> str | None:
        """Seal with no network, leaving delivery to `sync`. Returns the new seed's id, if any."""
        return self._store.go_dark()

    def seal(self) -> Sealed:
        """Go dark, then deliver to the nodes that answer. If already dark, only deliver."""
        self._store.custody.check_in_if_stale()
        seed = self.go_dark()
        if seed is None:
            current = state.read(self._store.folder)
            if not current.dark:
                raise Invalid("there is no live memory to seal: nothing has been remembered")
            if isinstance(error := self._store.asleep(current), Erased):
                raise error
            seed = current.dormant[-1]
        return self._store.custody.deliver(seed)

    def wake(self, seed_id: str, phrase: str | None = None, *, ticket: str | None = None) -> None:
        """Bring a sealed memory or a checkpoint back, merging it into any that is live."""
        proof = self._store.custody.authority(phrase, ticket)
        self._store.refuse_in_batch()
        self._hear_orders()
        dormancy.wake(self._store, self._store.custody.resolve(seed_id), proof)

    def start(self) -> None:
        """Begin a fresh store while the old one sleeps. Does nothing if one is live."""
        self._store.refuse_in_batch()
        self._hear_orders()
        with self._store.using():
            self._store.settle()
        self._store.begin()

    def checkpoint(self, *, retention: Duration | None = None) -> Sealed:
        """Seal a copy without going dark, so that a lost host is not a lost memory."""
        millis = None if retention is None else durations.parse(retention)
        return copies.checkpoint(self._store, millis)

    def maintain(self) -> int:
        """Go dark if that is due; otherwise delete what has expired, and return how much.

        It also asks the nodes about the memory's copies, and compares items from a large import.
        """
        if self.status().state == "unused":
            return 0
        copies.review(self._store)
        if self.status().state != "live":
            return 0
        copies.send_owed(self._store)
        tethering.review(self._store)
        with self._store.transaction(use=False) as tx:
            swept = forgetting.sweep(tx)
        for _ in range(_MOST_STEPS):
            with self._store.transaction(durable=False, use=False) as tx:
                if not merging.catch_up(tx, patient=True):
                    break
        return swept

    def status(self) -> Overview:
        """Works while dark, and needs no network."""
        store = self._store
        current = store.settle() if store.folder.exists() else state.State()
        if current.dark:
            is_erased = isinstance(store.asleep(current), Erased)
            stage: Stage = "erased" if is_erased else "dormant"
        else:
            stage = "live" if current.store else "unused"
        return Overview(
            stage,
            current.copies,
            current.idle,
            current.embedding_model,
            current.names_model,
            current.checkpoint_every,
            store.custody.obstacle() if current.store else "",
            tethering.is_tethered(store),
            current.rerank_model,
        )

    def configure(
        self,
        *,
        idle: Duration | None = None,
        checkpoint_every: Duration | None = None,
        tether: bool | None = None,
        embedding_model: Path | str | None = None,
        rerank_model: Path | str | None = None,
        names_model: Path | str | None = None,
    ) -> Overview:
        """Change settings for every process on this host. `0` or `""` turns one off.

        With `tether`, once the memory has gone dark or been ordered to, a copy of this disk opens
        only through the gates, like a seed.
        The price is that each process needs t nodes to open the memory, and they see when it does.
        """
        spans = {"idle": idle, "checkpoint_every": checkpoint_every}
        changes: dict[str, Any] = {
            name: durations.parse(span) for name, span in spans.items() if span is not None
        }
        for name, folder, load in (
            ("embedding_model", embedding_model, extras.embedder),
            ("rerank_model", rerank_model, extras.reranker),
            ("names_model", names_model, extras.tagger),
        ):
            if folder is not None:
                changes[name] = folder and str(Path(folder).expanduser().absolute())
                load(changes[name])
        with self._store.exclusive():
            self._store.refuse_in_batch()
            self._store.save(replace(self._store.settle(), **changes))
        if tether is not None:
            self._hear_orders()
            tethering.configure(self._store, bool(tether))
        return self.status()

    def close(self) -> None:
        """Let go of the open file. The next call opens it again."""
        self._store.release()


def _catch_up(tx: Transaction) -> bool:
    return index.catch_up(tx) or merging.catch_up(tx)


def _imported(tx: Transaction, episode: str) -> int | None:
    if forgetting.buried(tx, episode):
        raise Erased("that entry of the source was forgotten, and is not taken in again")
    known = tx.row("SELECT n FROM episodes JOIN living ON n = item WHERE episodes.id = ?", episode)
    return known and int(known["n"])
