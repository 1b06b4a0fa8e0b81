"""One request for all of a person's dormant memory, however many seeds it is in.

Each seed gets an ordinary request, and its own gates. The last one made lists the others, so its
words stand for them all, and a council member answers once.
"""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from governance.rules.seeds import statements, wake
from seed.custody import request as requests
from seed.custody.owner import all_seeds
from seed.holders import search, sending
from seed.holders.survey import Survey, survey_each
from seed.home.host import Host
from seed.keys.keyring import Root
from seed.results import Outcome, WakeRequest
from seed.warning import warn
from seedwire.errors import Corrupt, DeepSeedError, Erased, Invalid, Unavailable
from seedwire.v1.circle_pb2 import CIRCLE_UNSPECIFIED
from seedwire.v1.seed_pb2 import CONTENT_MEMORY
from seedwire.v1.signed_pb2 import KIND_REQUEST
from seedwire.v1.statement_pb2 import Revocation
from seedwire.v1.wake_pb2 import Request

LABEL = "live memory"
"""Of a store that went dark. A checkpoint has another."""

_ASKED_WITH = "asked_with:"  # and a seed's id. Seeds of one request have the same number here


def dormant_with(host: Host, root: Root, seed_id: bytes, own: Sequence[bytes]) -> list[bytes]:
    """The other seeds that wake with this one. `own` is this home's dormant memory.

    For a seed that went dark elsewhere, they are all that hold memory and were never opened.
    """
    if seed_id in own:
        return [each for each in own if each != seed_id and not host.is_gone(each)]
    if not _is_memory(host, root, seed_id):
        return []
    try:
        known = all_seeds(host, root, search.GAP)
    except Unavailable as error:
        warn(f"other seeds of this memory may stay dormant: {error}")
        return []
    others = [each for each in known if each != seed_id and _is_memory(host, root, each)]
    surveys = survey_each(host, (each for each in others if each not in own))
    return [each for each in others if each in own or _was_never_opened(next(surveys))]


def _is_memory(host: Host, root: Root, seed_id: bytes) -> bool:
    with suppress(Corrupt, Invalid):
        if deed := host.known_deed(seed_id) or Survey(host, seed_id).deed:
            box = root.open(deed).box
            return (box.content, box.label) == (CONTENT_MEMORY, LABEL)
    return False


def _was_never_opened(survey: Survey) -> bool:
    if survey.gone or survey.deed is None:
        return False
    opened = sum(view.released or view.released_before for view in survey.views.values())
    return opened < survey.roster.threshold


def requested(host: Host, seeds: Sequence[bytes]) -> list[bytes]:
    """Those that have an open request, or may have."""
    return [
        each.seed_id
        for each in survey_each(host, seeds)
        if not each.gone and (not each.deed or each.requests or not each.views)
    ]


def revoke(host: Host, seed_id: bytes, own: Sequence[bytes]) -> Outcome:
    """Returns an outcome that is not yet effective, if any. `own` is this home's dormant memory."""
    seeds = [seed_id, *_ending_with(host, seed_id, own)]
    made = [(each, sending.from_guard(host, Revocation, each)) for each in seeds]
    first, *rest = sending.send_each(host, made, Outcome)
    outcomes = sending.or_raise([first, *(each for each in rest if not isinstance(each, Erased))])
    return min(outcomes, key=lambda each: each.effective)


def _ending_with(host: Host, seed_id: bytes, own: Sequence[bytes]) -> list[bytes]:
    """The other seeds whose requests end with this one's."""
    others = list(own) if seed_id in own else []
    with suppress(Corrupt, Unavailable):  # a revocation must not depend on the disk
        noted = host.catalogue.settings()
        if number := noted.get(_ASKED_WITH + seed_id.hex()):
            others += [
                bytes.fromhex(name.removeprefix(_ASKED_WITH))
                for name, value in noted.items()
                if name.startswith(_ASKED_WITH) and value == number
            ]
    return [each for each in dict.fromkeys(others) if each != seed_id and not host.is_gone(each)]


def request(
    host: Host, root: Root, seed_id: bytes, others: Sequence[bytes], *, kin: bool
) -> WakeRequest:
    """Requests that are open stay as they are. Only a failure for `seed_id` raises.

    With `kin` there are no `others`: kin see no contact note, so could not tell whose those were.
    """
    if not others:
        return replace(requests.request(host, seed_id, root, kin=kin), seed=seed_id.hex())
    seeds = [seed_id, *others[-wake.MAX_COVERED :]]
    left = dict.fromkeys(others[: -wake.MAX_COVERED], "one request covers no more")
    number = secrets.randbits(62) + 1
    for each in seeds:  # first, so that `revoke` also ends what a failure leaves half made
        host.note(_ASKED_WITH + each.hex(), number)
    made: dict[bytes, WakeRequest] = {}
    lead = max(survey_each(host, seeds), key=lambda each: _fitness_to_lead(host, each)).seed_id
    for each in sorted(seeds, key=lambda each: each == lead):
        covers = [bytes.fromhex(other.id) for other in made.values()] if each == lead else []
        try:
            made[each] = requests.request(host, each, root, covers=covers)
        except DeepSeedError as error:
            if each == seed_id:
                raise
            left[each] = str(error)
    for each, why in left.items():
        warn(f"seed {each.hex()[:12]} is dormant too, and is not in this request: {why}")
    unlocks_at = max(each.unlocks_at for each in made.values())
    lead = lead if lead in made else seed_id
    first = made.pop(lead)
    also = {seed.hex(): each.words for seed, each in made.items()}
    return replace(first, unlocks_at=unlocks_at, also=also, seed=lead.hex())


def _fitness_to_lead(host: Host, survey: Survey) -> int:
    """Only a new request can list others. If none is needed, the one that lists most leads."""
    if survey.gone or survey.deed is None or len(survey.views) < survey.roster.threshold:
        return -1
    digest = survey.open_on(CIRCLE_UNSPECIFIED)
    for fact in (fact for view in survey.views.values() for fact in view.facts):
        if fact.kind == KIND_REQUEST and statements.digest_of(fact, host.network) == digest:
            return len(wake.covered(Request.FromString(fact.signed.body)))
    return wake.MAX_COVERED + 1
