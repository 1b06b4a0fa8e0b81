"""Retiring a keyring, so that a stolen host loses its say over every seed."""

from contextlib import suppress

from governance.rules.seeds import statements
from seed.custody.owner import all_seeds, owner_of
from seed.holders import sending
from seed.holders.survey import Survey
from seed.home.host import Host
from seed.keys.keyring import Keyring, Root
from seed.results import Outcome
from seed.warning import warn
from seedwire.errors import Erased, Invalid
from seedwire.v1.files_pb2 import KeyringFile
from seedwire.v1.statement_pb2 import Retirement


def newest_epoch(root: Root, surveys: list[Survey]) -> int:
    """Among guards that are really ours: a thief cannot make one of a later epoch."""
    return max(
        (
            epoch
            for survey in surveys
            for key, epoch in survey.guards.items()
            if root.keyring(epoch).guard(survey.seed_id).public == key
        ),
        default=0,
    )


def retire_guards(host: Host, root: Root, gap: int) -> list[Outcome]:
    """Move this host to a new keyring, and name its guard for every seed."""
    surveys = [Survey(host, seed_id) for seed_id in all_seeds(host, root, gap)]
    old = host.keyring.document
    epoch = max(old.guard_epoch, newest_epoch(root, surveys)) + 1
    document = KeyringFile.FromString(old.SerializeToString())
    document.MergeFrom(root.keyring(epoch).document)  # the participant's choices stay
    keyring = Keyring(document)
    named = []
    for survey in surveys:
        if survey.deed and not survey.gone:
            with suppress(Invalid):  # planted by the thief, and not ours to speak for
                guard = keyring.guard(survey.seed_id).public
                body = Retirement(seed_id=survey.seed_id, guard_key=guard, guard_epoch=epoch)
                fact = statements.sign(owner_of(survey, root).key, body, host.network)
                named.append((survey.seed_id, fact))
    host.catalogue.queue(named)  # before the switch, so that no seed is left without a guard
    host.replace_keyring(keyring)
    outcomes = []
    for seed_id, fact in named:
        try:
            outcomes.append(sending.send(host, seed_id, fact, Outcome))
        except (Erased, Invalid) as error:  # one planted seed must not keep the thief in office
            warn(f"seed {seed_id.hex()[:12]} has no new guard: {error}")
    return outcomes
