"""An epoch's release is served only once relays have witnessed that it is the only one."""

from governance.rules.collective import relays
from seedwire.crypto import signing
from seedwire.errors import Unavailable
from seedwire.net import rpc
from seedwire.net.fanout import Gatherer
from seedwire.v1.collective_pb2 import Residue
from seedwire.v1.relay_pb2 import KeptRelease, WitnessReleaseRequest
from shardnode.state.core import Core


def witnessed(core: Core, residue: Residue) -> KeptRelease:
    """It asks the relays if too few of the present ones have testified. Raises Unavailable."""
    name, network = f"collector:release:{residue.epoch}", core.network
    with core.db.locked():
        if stored := core.db.setting(name):
            kept = KeptRelease.FromString(stored)
        else:
            # Stored before any relay sees it, since another release might encode it otherwise.
            kept = KeptRelease(whole=core.sign(residue), withheld=core.sign(_withheld(residue)))
            with core.db.writing(essential=True):
                core.db.set(name, kept.SerializeToString())
    digests = [signing.digest(Residue, network.id, s.body) for s in (kept.whole, kept.withheld)]
    found, names = relays.witnesses(digests[0], kept.testimonies, network), relays.of(network)
    if len(found) < relays.majority(names):
        request = WitnessReleaseRequest(epoch=residue.epoch, digests=digests)
        calls = {n: core.call(n, rpc.WITNESS_RELEASE, request) for n in names if n not in found}
        answers = Gatherer().gather(calls, lambda _: False)
        new = [answer.testimony for answer in answers.good.values()]
        found |= relays.witnesses(digests[0], new, network)
        if len(found) < relays.majority(names):
            raise Unavailable(f"too few relays witness this epoch's release ({answers.why()})")
        kept = KeptRelease(whole=kept.whole, withheld=kept.withheld, testimonies=found.values())
        with core.db.writing(essential=True):
            core.db.set(name, kept.SerializeToString())
    return kept


def _withheld(residue: Residue) -> Residue:
    copy = Residue.FromString(residue.SerializeToString())
    for finding in copy.findings:
        finding.withheld = finding.withheld or "mode"
        finding.ClearField("figures")
    return copy
