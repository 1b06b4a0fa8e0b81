"""Listing a participant's seeds."""

from contextlib import suppress

from seed.custody import attention, erase, notices, status
from seed.holders import search
from seed.holders.survey import Survey
from seed.home.host import Host
from seed.keys.keyring import Root
from seed.results import Status
from seed.warning import warn
from seedwire.errors import Corrupt, Unavailable


def list_seeds(host: Host, root: Root | None, gap: int) -> list[Status]:
    scan = search.Scan(host, gap, root)
    if not scan.thorough:
        warn("too few nodes answered: seeds from other hosts may be missing")
    seeds = search.local_seeds(host)
    listed, kept = [], []
    here = {entry.seed_id for entry in host.outbox.entries()}  # before any is surveyed
    surveys = scan.surveys(each for each in seeds | scan.new if not seeds.get(each))
    for seed_id in seeds | scan.new:
        if gone := seeds.get(seed_id):
            listed.append(Status(seed_id.hex(), gone))
            continue
        survey = next(surveys)
        if seed_id in here or not survey.is_nowhere:
            listed.append(status.describe(host, survey, root))
            kept.append(survey)
        else:
            _drop(host, seed_id)
    _take_in(host, kept)
    attention.note_heard(host, is_heard=scan.thorough)
    if scan.thorough:
        notices.note_coming(host)
    return listed


def _drop(host: Host, seed_id: bytes) -> None:
    """The first release listed a seed before its seal had ended."""
    with suppress(Corrupt, Unavailable):
        host.catalogue.drop(seed_id)
    warn(
        f"no node knows seed {seed_id.hex()[:12]}, and this home cannot deliver it: its seal was "
        "cut short, or it is lost. It is listed no longer"
    )


def one_seed(host: Host, seed_id: bytes, root: Root | None) -> Status:
    if gone := host.catalogue.seeds(seed_id.hex()).get(seed_id):
        return Status(seed_id.hex(), gone)
    survey = Survey(host, seed_id)
    described = status.describe(host, survey, root)
    _take_in(host, [survey])
    if described.state == "unknown":
        raise survey.unknown()
    attention.tell(host, seed_id)
    return described


def _take_in(host: Host, surveys: list[Survey]) -> None:
    attention.observe(host, surveys)
    for survey in surveys:
        # A composted seed's deed stays: a slower holder may still have a share to erase.
        if survey.erasure:
            erase.clear(host, survey.seed_id, "erased")
