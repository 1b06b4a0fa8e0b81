"""Finding what needs the participant's attention, and recording it in `host.events`.

`look` asks the nodes, `note_local` needs none, and `tell` warns of all that is recorded.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from governance.rules.seeds import circles, retention, wake
from seed.custody import notices, orders, spike, status
from seed.holders import expecting, search
from seed.holders.survey import Survey, survey_each
from seed.home.events import CHECKPOINT_RENEWAL, Record
from seed.home.host import Host
from seed.warning import warn
from seedwire import durations
from seedwire.durations import DAY, HOUR, MINUTE
from seedwire.errors import DeepSeedError
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS
from seedwire.words import as_words

_RETRY_AFTER = 10 * MINUTE
_OF_SURVEYS = ("ready", "expiring", "degraded")
_OUTBOX = "outbox "  # before a seed's id, in the key of an event
_UNLISTED = bytes(wake.RECIPIENT_MARK)  # stands for a release whose recipient no node lists
_IF_YOURS = "If it was, run `deepseed events --clear`"
_UNHEARD = (
    "too few nodes answer, so this home may not hear of a wake request or a panic: check the "
    "connection, and run `deepseed sync`"
)
_NO_PROFILE = (
    "this home has a keyring of version 0.1.0, so it hears no `panic` or `erase --all` from another "
    "machine: use the phrase here once, or attach a newly exported keyring"
)


def tell(host: Host, only: bytes | None = None) -> None:
    """Warn of every event, or `only` of those about one seed."""
    for each in host.events.current():
        if only is None or each.seed == only.hex():
            warn(each.text)


def look(host: Host, *, ahead: int = 0) -> None:
    """Ask about each seed whose turn has come, or would come within `ahead`.

    A seed's turn comes daily, when the bulletin lists it, and at least hourly while it is degraded
    or has an open request. With `ahead`, and else daily, it also searches for other hosts' seeds.
    """
    try:
        _look(host, ahead)
    except (DeepSeedError, OSError):  # the catalogue cannot be read, and `sync` says why
        note_heard(host, is_heard=False)


def _look(host: Host, ahead: int) -> None:
    events, waits = host.events, host.events.waits()

    def is_due(subject: bytes | None) -> bool:
        return not ahead < waits.get(subject, 0) <= DAY  # more is the work of a wrong clock

    found: dict[bytes, Survey] = {}
    is_heard = None
    if ahead or is_due(None):
        events.ask_in(None, _RETRY_AFTER)  # first, so that other workers do not all ask at once
        scan = search.Scan(host)
        found, is_heard = scan.new, scan.thorough
        if is_heard:
            events.put_off(None, DAY)
            notices.note_coming(host)
    kept = [seed_id for seed_id, gone in search.local_seeds(host).items() if not gone]
    # A seed that is gone is asked about once more: whoever erased it may have opened it first.
    due = list(filter(is_due, dict.fromkeys([*found, *kept, *filter(None, waits)])))
    for seed_id in due:
        events.ask_in(seed_id, _RETRY_AFTER)
    surveys = survey_each(host, (seed_id for seed_id in due if seed_id not in found))
    asked = []
    for seed_id in due:
        if is_heard is not False:  # or each further wave of questions would wait as long
            asked.append(found.get(seed_id) or next(surveys))
            is_heard = _is_heard(host, asked[-1])
    for seed_id, wait in observe(host, asked).items():
        events.put_off(seed_id, wait)
    if is_heard is not None:
        note_heard(host, is_heard=is_heard)


def note_heard(host: Host, *, is_heard: bool) -> None:
    """Silence from the nodes must not pass for good news."""
    host.events.condition("degraded", "unheard", None if is_heard else _UNHEARD)
    if not is_heard and host.events.waits().get(None, 0) > _RETRY_AFTER:
        host.events.ask_in(None, _RETRY_AFTER)  # so that some look ends this event


def _is_heard(host: Host, survey: Survey) -> bool:
    return len(survey.answers.good) > len(host.network.cards) - host.network.charter.body.threshold


def observe(host: Host, surveys: Sequence[Survey]) -> dict[bytes, int]:
    """Record what surveys show. Returns when to ask again, for each seed that is heard of and kept."""
    if not surveys:
        return {}
    own = host.events.own()  # after the surveys, since an act is noted before it is sent
    told = [each for each in host.events.current() if each.kind == "wake_requested"]
    waits = {each.seed_id: _observe(host, each, own[each.seed_id], told) for each in surveys}
    return {seed_id: wait for seed_id, wait in waits.items() if wait}


def _observe(host: Host, survey: Survey, own: set[bytes], told: list[Record]) -> int | None:
    events, seed_id, is_heard = host.events, survey.seed_id, _is_heard(host, survey)
    # An erasure of everything wipes the record of this home's own wakes, and has its own event.
    if not (survey.gone and host.outbox.is_emptied and host.known_deed(seed_id) is None):
        _note_releases(host, survey, own)
    note_gone(host, survey)
    expecting.note(host, survey)
    requests = _note_requests(host, survey, own, told if is_heard else [])
    if survey.deed and not survey.gone:
        _note_changes(host, survey, own)
    if not is_heard:
        return None
    texts = _conditions(host, survey, own) if survey.deed and not survey.gone else {}
    for kind in _OF_SURVEYS:
        events.condition(kind, seed_id.hex(), texts.get(kind), seed=seed_id)
    if survey.gone or survey.is_nowhere:
        events.stop_following(seed_id, is_listed=host.known_deed(seed_id) is not None)
        return None
    if requests:  # nobody announces that a time-lock has ended, or that the council has voted
        return min(max(min(map(survey.lock_left, requests)), MINUTE), HOUR)
    return HOUR if "degraded" in texts else DAY


def note_gone(host: Host, survey: Survey) -> None:
    """Call it before the deed is dropped. This home's own erasure, or an order, drops that first."""
    if not survey.gone or host.known_deed(survey.seed_id) is None:
        return
    seed_id, short = survey.seed_id, survey.seed_id.hex()[:12]
    woken = sum(view.released or view.released_before for view in survey.answers.good.values())
    if survey.erasure:
        text = (
            f"seed {short} has been erased from another machine. If that was not you, someone has "
            f"your recovery phrase, and can erase the rest: tell an Ombud now. {_IF_YOURS}"
        )
    elif woken < _threshold(host):
        text = (
            f"seed {short} was composted when its retention ended, and cannot be woken: "
            "`deepseed rest` keeps your others. Then run `deepseed events --clear`"
        )
    else:
        return
    host.events.incident("seed_gone", f"{seed_id.hex()} {survey.gone}", text, seed=seed_id)


def _note_releases(host: Host, survey: Survey, own: set[bytes]) -> None:
    """One node's word is worth telling, but gives one event at most, whatever it invents."""
    events, seed_id, views = host.events, survey.seed_id, survey.answers.good.values()
    claims = Counter(
        mark
        for view in views
        for mark in set(view.released_to) - own
        if len(mark) == wake.RECIPIENT_MARK
    )
    threshold = _threshold(host)
    is_listed = any(len(each) == wake.RECIPIENT_MARK for each in own)
    if not is_listed and max(claims.values(), default=0) < threshold:
        # Older nodes, and new holders, say only that there has been a release.
        claims[_UNLISTED] = sum(view.released or view.released_before for view in views)
    certain = [mark for mark, count in claims.items() if count >= threshold]
    short = seed_id.hex()[:12]
    advice = (
        "If that was not you, someone has your recovery phrase, or your heirs have acted: run "
        f"`deepseed revoke {short}`, and tell an Ombud. {_IF_YOURS}"
    )
    for mark in certain:
        text = f"seed {short} has been opened, and this home has no record of doing so. {advice}"
        if events.incident("released", f"{short} {mark.hex()}", text, seed=seed_id):
            events.note_own(seed_id, mark)  # or it would be news again when the holders change
    if certain:
        events.end("released", f"{short} claimed")
    elif any(claims.values()):
        text = (
            f"a node says that it has released its share of seed {short}, and not to this home. "
            f"Too few confirm that for the seed to have been opened. {advice}"
        )
        events.incident("released", f"{short} claimed", text, seed=seed_id)


def _note_requests(host: Host, survey: Survey, own: set[bytes], told: list[Record]) -> list[bytes]:
    """Returns the open ones. The owner key's signature is proof, but any node can invent heirs.

    Of the requests that the person has been `told` of, those that the survey lacks have ended.
    """
    events, seed_id, short = host.events, survey.seed_id, survey.seed_id.hex()[:12]
    requests = {
        digest: circle
        for digest, circle in (survey.requests.items() if survey.deed and not survey.gone else ())
        if len(survey.wakes(digest)) >= (survey.roster.threshold if circle == CIRCLE_HEIRS else 1)
    }
    for digest, circle in requests.items():
        if digest in own:
            continue
        left = survey.lock_left(digest)
        lock = f"Its time-lock ends at {_at(host, left)}" if left else "Its time-lock is over"
        text = (
            f"heirs have asked to open seed {short}. {lock}. `deepseed present` stops them"
            if circle == CIRCLE_HEIRS
            else f'another machine has asked to wake seed {short}, as "{as_words(digest)}". {lock}. '
            "If that was not you, someone has your recovery phrase: run "
            f"`deepseed revoke {short}` now, and tell an Ombud. {_IF_YOURS}"
        )
        events.incident("wake_requested", digest.hex(), text, seed=seed_id)
    # A request that has ended still shows that someone was able to make it.
    ended = (
        f"another machine asked to wake seed {short}, and the request has ended. If that was not "
        f"you, it was your heirs or someone who has your recovery phrase: tell an Ombud. {_IF_YOURS}"
    )
    still_open = {digest.hex() for digest in requests}
    for each in told:
        if each.seed == seed_id.hex() and each.key not in still_open:
            events.incident(each.kind, each.key, ended, seed=seed_id)
    unused = (view.unused_requests for view in survey.answers.good.values())
    for digest in _agreed(host, unused) - own - requests.keys():
        events.incident("wake_requested", digest.hex(), ended, seed=seed_id)
    return list(requests)


def _note_changes(host: Host, survey: Survey, own: set[bytes]) -> None:
    """A thief's own program can ask for these and leave the profile's settings as they are."""
    listed = (view.note_changes for view in survey.answers.good.values())
    changes = dict.fromkeys(_agreed(host, listed), "contact note")
    changes |= {each.digest: circles.NAMES[circle] for circle, each in survey.appointments.items()}
    for digest in changes.keys() - own:
        text = (
            f"another machine has asked the council to change the {changes[digest]} of seed "
            f'{survey.seed_id.hex()[:12]}, as "{as_words(digest)}". If that was not you, someone '
            f"has your recovery phrase: tell an Ombud now. {_IF_YOURS}"
        )
        host.events.incident("seed_changed", digest.hex(), text, seed=survey.seed_id)


def _agreed(host: Host, lists: Iterable[Iterable[bytes]]) -> set[bytes]:
    """The digests that t nodes list, and so an honest one."""
    counts = Counter(digest for each in lists for digest in set(each))
    return {digest for digest, count in counts.items() if count >= _threshold(host)}


def _threshold(host: Host) -> int:
    return min(each.body.threshold for each in host.network.charters)


def _conditions(host: Host, survey: Survey, own: set[bytes]) -> dict[str, str]:
    texts, short, roster = {}, survey.seed_id.hex()[:12], survey.roster
    is_here = host.outbox.entry(survey.seed_id).exists()  # then `note_local` speaks of it
    if len(survey.holding) < len(roster.holders) and not is_here:
        texts["degraded"] = (
            f"only {len(survey.holding)} of the {len(roster.holders)} holders of seed {short} "
            f"answer for it, and a wake needs {roster.threshold}: tell the council if that lasts"
        )
    if len(survey.views) < roster.threshold:
        return texts
    for digest in own.intersection(survey.requests):
        windows = sorted(each.window_left_ms for each in survey.wakes(digest).values())
        if len(windows) >= roster.threshold and not survey.shut(digest):
            ends = _at(host, windows[-roster.threshold])
            texts["ready"] = (
                f"seed {short} can be opened: run `deepseed wake open {short}`, or for a memory "
                f"`deepseed memory wake {short}`. Do it soon, since an attestation lasts for only "
                f"{durations.show(host.network.parameters.attestation_ttl_ms)}. The request "
                f"lapses at {ends}"
            )
    left = status.retention_left(survey)
    host.events.note_renewal(survey.seed_id, survey.retention.sequence)
    is_replaced = survey.retention.sequence == CHECKPOINT_RENEWAL
    if left is not None and left <= retention.WARN_AHEAD and not is_replaced:
        texts["expiring"] = (
            f"seed {short} expires at {_at(host, left)}: `deepseed renew` or "
            "`deepseed rest` keeps it"
        )
    return texts


def _at(host: Host, wait: int) -> str:
    """Rounded down to the minute, so that the text is not written anew at each look."""
    return durations.instant((host.clock.wall() + wait) // MINUTE * MINUTE)


def note_local(host: Host) -> None:
    """Record what waits in the outbox, and the amendments in this home's copy of the charter."""
    events, wanted = host.events, {}
    for entry in host.outbox.entries():
        state, short = "dark", entry.seed_id.hex()[:12]
        with suppress(DeepSeedError, OSError):  # `sync` says what is wrong with it
            parcel = entry.read()
            state = status.of_parcel(parcel) if parcel else "placed"
        key = _OUTBOX + entry.seed_id.hex()
        if state == "dark":
            text = f"seed {short} is dark, and is lost if this disk is: run `deepseed sync`"
            wanted["undelivered", key] = text, entry.seed_id
        elif state == "degraded":
            text = f"seed {short} has not reached every holder: run `deepseed sync`"
            wanted["degraded", key] = text, entry.seed_id
    for each in events.current():
        if each.key.startswith(_OUTBOX) and (each.kind, each.key) not in wanted:
            events.end(each.kind, each.key)
    for (kind, key), (text, seed_id) in wanted.items():
        events.condition(kind, key, text, seed=seed_id)
    with suppress(DeepSeedError):
        is_waiting = (
            host.catalogue.queued() or spike.is_unfinished(host) or orders.undelivered(host)
        )
        text = "not every node has what this home has signed for it: run `deepseed sync`"
        events.condition("undelivered", "statements", text if is_waiting else None)
        events.condition("degraded", "no profile", None if host.keyring.profile else _NO_PROFILE)
    notices.note_in_force(host)
