"""Speaking as the owner, which takes the phrase: of one seed, or of all of them."""

from seed.holders import search
from seed.holders.survey import Survey
from seed.home.host import Host
from seed.keys.keyring import Owner, Root
from seedwire.errors import Corrupt, Invalid, Unavailable


def owner_of(survey: Survey, root: Root) -> Owner:
    """Open a seed's owner box, or raise `Invalid` if the seed is not this phrase's."""
    terms = survey.terms
    try:
        return root.open(terms)
    except Corrupt:
        raise Invalid("this seed was not sealed for this phrase: check the id") from None


def all_seeds(host: Host, root: Root, gap: int) -> list[bytes]:
    """Every seed that is not known to be gone. It raises rather than risk missing one."""
    scan = search.Scan(host, gap, root)
    if not scan.thorough:
        raise Unavailable("too few nodes answered to be sure of finding every seed. Try again")
    known = dict.fromkeys(scan.new) | search.local_seeds(host)
    return [seed_id for seed_id, gone in known.items() if not gone]
