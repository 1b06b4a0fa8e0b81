"""Remembering a wake that should soon succeed, so that it can start without a status call.

A holder that releases marks the seed as opened, even if too few others do. So a wake starts *early*
only on good grounds that t will: see "Waking" in docs/protocol.md. Nothing here is a safeguard.
"""

from dataclasses import replace

from seed.holders.survey import Survey
from seed.home.expected import Expected, Holders
from seed.home.host import Host

# A request opens these by itself, and at all holders alike.
_IN_DUE_COURSE = {"quorum", "attestation", "time_lock"}
_MARGIN = 24  # an odometer stands still while its node is down: allow an hour for each day of lock
_MOST = 256


def holders(survey: Survey) -> Holders:
    """Whom to call for the shares of the survey's generation."""
    slow = [name for name in survey.answers.left_behind if name in survey.roster.holders]
    certificate = survey.certificate_of(survey.generation)
    return Holders(survey.generation, certificate, list(survey.views), slow)


def note(host: Host, survey: Survey) -> None:
    """Keep what a survey says of the seed's open request, in place of what an earlier one said."""
    earlier = host.expected.pop(survey.seed_id, None)
    if survey.gone or survey.deed is None or not (request := survey.open_request):
        return
    shut, due = set(survey.shut(request)), host.clock.wall()
    if "time_lock" in shut:
        lock = max(survey.terms.body.time_lock_ms, host.network.parameters.time_lock_ms)
        due += survey.lock_left(request) + lock // _MARGIN
    # Whoever tries again and again would hit the moment at which only some holders are ready.
    is_tried = bool(shut and earlier and earlier.request == request and earlier.is_tried)
    is_usual = not shut or (shut <= _IN_DUE_COURSE and host.events.is_own(survey.seed_id, request))
    if (is_usual or is_tried) and len(host.expected) < _MOST:
        whom = replace(holders(survey), known=survey.holding, others=survey.roster.holders)
        host.expected[survey.seed_id] = Expected(request, whom, due, is_tried)


def take(host: Host, seed_id: bytes) -> Expected | None:
    """The wake to try early, if there are grounds for it. Each is given out once."""
    expected = host.expected.get(seed_id)
    if expected is None or expected.is_tried or host.clock.wall() < expected.due_ms:
        return None
    host.expected[seed_id] = replace(expected, is_tried=True)
    within_reach = host.nodes.gatherer.answering.intersection(expected.holders.known)
    return expected if len(within_reach) >= expected.holders.generation.roster.threshold else None
