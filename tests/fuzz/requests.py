"""For each RPC, calls that a node of the Scene takes. The fuzzer starts from these."""

from functools import partial
from unittest import mock

from conformance.simulation.world import Call
from governance.members import drafting, motions
from seedwire.durations import MINUTE
from seedwire.net import rpc
from seedwire.v1 import audit_pb2, circle_pb2, council_pb2, node_pb2, peer_pb2, statement_pb2
from seedwire.v1.profile_pb2 import BulletinRequest, ProfileRequest
from seedwire.v1.seed_pb2 import Order
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST, VERDICT_DECLINE, Inquiry
from tests.support.kit import Seed, ask
from tests.support.profiles import Someone

NODE, PEER = "node1", "node2"


def _calls(method, *requests):
    return [Call(PEER if method.between_peers else None, NODE, method, each) for each in requests]


def _seen(method):
    """The last few that the Scene made on its way."""
    return lambda scene: [call for call in scene.calls[method] if call.callee == NODE][-6:]


def _report(scene):
    key, now = scene.world.nodes[NODE].core.identity.key, scene.world.clock.wall()
    inquiry = key.sign(
        Inquiry(node=NODE, asker_key=key.public, issued_ms=now), scene.world.network.id
    )
    return _calls(rpc.REPORT, node_pb2.ReportRequest(inquiry=inquiry))


def _deposit(scene):
    seed = Seed(scene.world, deliver=False)
    calls = scene.unsent(rpc.DEPOSIT, seed.vault.sync)
    calls[0].request.statements.append(seed.guarded(statement_pb2.Hold))
    return calls


def _submit(scene):
    seed, doomed = scene.ready, scene.stale
    guarded = (statement_pb2.Hold, statement_pb2.Revocation, circle_pb2.Presence)
    dismissal = circle_pb2.Dismissal(seed_id=seed.raw, circle=circle_pb2.CIRCLE_HEIRS)
    renewal = statement_pb2.Renewal(seed_id=seed.raw, sequence=9, retention_ms=10**9)
    facts = [*map(seed.guarded, guarded), seed.wake_request(), seed.fact(seed.owner, renewal)]
    facts.append(seed.fact(seed.guard, dismissal))
    earlier = {(c.request.fact.kind, c.request.seed_id): c.request for c in scene.calls[rpc.SUBMIT]}
    return _calls(
        rpc.SUBMIT,
        *(node_pb2.SubmitRequest(seed_id=seed.raw, fact=fact) for fact in facts),
        node_pb2.SubmitRequest(seed_id=doomed.raw, fact=doomed.erasure()),
        *earlier.values(),
    )


def _many(method, singles):
    def calls(scene):
        items = [call.request for call in singles(scene)]
        return _calls(method, method.request(items=items[:3]), method.request(items=items[3:8]))

    return calls


def _cast(scene):
    votes = [("co", VERDICT_ATTEST), ("co", VERDICT_DECLINE), ("co", VERDICT_APPROVE)]
    ballots = [scene.ready.ballot(*vote) for vote in votes]
    return _calls(rpc.CAST, *(node_pb2.CastRequest(vote=each) for each in ballots))


def _release(scene):
    seed = scene.ready
    return _calls(rpc.RELEASE, node_pb2.ReleaseRequest(seed_id=seed.raw, consent=seed.token()))


def _fetch(scene):
    return _calls(rpc.FETCH, node_pb2.FetchRequest(grant=scene.ready.grant(NODE)))


def _table(scene):
    world, pb = scene.world, council_pb2
    edits = drafting.Edits(["time_lock=80h"])
    business = {
        "amendment": drafting.draft(world.network, edits, rollback_plan="Undo.", notice="Longer."),
        "pause": pb.Pause(role="ROLE_SC"),
        "break_glass": pb.BreakGlass(emergency=1, measure=pb.MEASURE_ROTATE, ttl_ms=MINUTE),
        "concern": pb.Concern(trigger="coercion"),
        "review": pb.Review(subjects=[bytes.fromhex(scene.pause)]),
        "pause_renewal": pb.PauseRenewal(pause=bytes.fromhex(scene.pause)),
    }
    moves = [partial(motions.move, world.seat("sc"), "Why.", **{k: v}) for k, v in business.items()]
    moved = [scene.unsent(rpc.TABLE, move)[0] for move in moves]
    alone = [pb.TableRequest(papers=call.request.papers[:1]) for call in moved]
    return moved + _calls(rpc.TABLE, *alone) + _seen(rpc.TABLE)(scene)


def _asked(method, member, request):
    def calls(scene):
        return _calls(method, request(inquiry=scene.world.seat(member).inquiry(NODE)))

    return calls


def _order(scene):
    parent = scene.stale.deed.generation
    body = Order(
        seed_id=parent.seed_id,
        deed=parent.deed,
        parent=parent.roster,
        holders=parent.roster.holders,
        coordinator=PEER,
        nonce=bytes(16),
    )
    return scene.world.nodes[PEER].core.sign(body)


def _deal(scene):
    return _calls(rpc.DEAL, peer_pb2.DealRequest(order=_order(scene)))


def _install(scene):
    request = peer_pb2.DealRequest(order=_order(scene))
    dealers = (NODE, "node3", "node4")
    dealings = [ask(scene.world, node, rpc.DEAL, request, PEER).dealing for node in dealers]
    return _calls(rpc.INSTALL, peer_pb2.InstallRequest(order=request.order, dealings=dealings))


def _handover(scene):
    [call] = _install(scene)
    return scene.unsent(rpc.HANDOVER, lambda: scene.world.deliver(call))


def _recover(scene):
    seed = scene.stale
    helpers = [NODE, *(name for name in seed.holders if name not in (NODE, PEER))][:3]
    request = peer_pb2.RecoverRequest(
        seed_id=seed.raw, order=seed.deed.digest, helpers=helpers, nonce=bytes(16)
    )
    return _calls(rpc.RECOVER, request)


def _pieces(scene):
    slot = scene.stale.holders.index(NODE) + 1
    request = peer_pb2.PiecesRequest(seed_id=scene.stale.raw, slot=slot)
    return _calls(
        rpc.PIECES, request, peer_pb2.PiecesRequest(seed_id=request.seed_id, descriptor=True)
    )


def _to_relays(method):
    """NODE is the collector, which gets none of these."""
    return lambda scene: scene.calls[method][-6:]


def _post(scene):
    crowd = scene.crowd
    return scene.unsent(rpc.POST, partial(crowd.post, crowd.anchor(), category=1))


def _profile(scene):
    ada, token = Someone(scene.world), scene.world.admission
    made = ada.office(1), ada.settings(1), ada.go_dark(), ada.attachment(), ada.erase_all(bytes(16))
    requests = (ProfileRequest(profile=ada.key, statements=[e], admission=token) for e in made)
    return _calls(rpc.PROFILE, *requests)


def _bulletin(scene):
    request = BulletinRequest(admission=scene.world.admission)
    request.cursor = ask(scene.world, NODE, rpc.BULLETIN, request).cursor
    return _calls(rpc.BULLETIN, request)


def _tether(scene):
    vault, _ = scene.world.enrol(tether=True)
    made = []

    def note(call):
        if call.method is rpc.TETHER and call.callee == NODE:
            made.append(call.request)
        return scene.world.deliver(call)

    with mock.patch.object(scene.world, "route", note), vault:
        vault.memory.remember("Prefers mornings")
        vault.close()
        vault.memory.recall("mornings")
        vault.memory.seal()
    return _calls(rpc.TETHER, *made)


VALID = {
    rpc.TETHER: _tether,
    rpc.PROFILE: _profile,
    rpc.BULLETIN: _bulletin,
    rpc.DESCRIBE: lambda scene: _calls(
        rpc.DESCRIBE, node_pb2.DescribeRequest(directory=scene.world.network.directory)
    ),
    rpc.REPORT: _report,
    rpc.DEPOSIT: _deposit,
    rpc.SUBMIT: _submit,
    rpc.SUBMIT_MANY: _many(rpc.SUBMIT_MANY, _submit),
    rpc.STATUS_MANY: _many(rpc.STATUS_MANY, _seen(rpc.STATUS)),
    rpc.CAST: _cast,
    rpc.RELEASE: _release,
    rpc.FETCH: _fetch,
    rpc.TABLE: _table,
    rpc.PENDING: _asked(rpc.PENDING, "co", node_pb2.PendingRequest),
    rpc.AGENDA: _asked(rpc.AGENDA, "cc", council_pb2.AgendaRequest),
    rpc.CONFIDENCES: _asked(rpc.CONFIDENCES, "pc", audit_pb2.ConfidencesRequest),
    rpc.DEAL: _deal,
    rpc.INSTALL: _install,
    rpc.HANDOVER: _handover,
    rpc.PIECES: _pieces,
    rpc.DEAL_MANY: _many(rpc.DEAL_MANY, _deal),
    rpc.INSTALL_MANY: _many(rpc.INSTALL_MANY, _install),
    rpc.HANDOVER_MANY: _many(rpc.HANDOVER_MANY, _handover),
    rpc.PIECES_MANY: _many(rpc.PIECES_MANY, _pieces),
    rpc.RECOVER: _recover,
    rpc.MASK: lambda _: _calls(rpc.MASK, peer_pb2.MaskRequest(recovery=bytes(32))),
    rpc.CONSISTENCY: lambda _: _calls(
        rpc.CONSISTENCY, audit_pb2.ConsistencyRequest(old_size=16, new_size=32)
    ),
    rpc.POST: _post,
    **{
        method: _to_relays(method)
        for method in (
            *(rpc.EPOCH, rpc.FORWARD, rpc.REDEEM, rpc.ISSUE, rpc.COLLECT),
            *(rpc.WITNESS_OPENING, rpc.WITNESS_RELEASE),
        )
    },
} | {
    method: _seen(method)
    for method in (
        *(rpc.FIND, rpc.STATUS, rpc.PROVE, rpc.HEARTBEAT, rpc.COSIGN),
        *(rpc.AUDIT, rpc.STUBS, rpc.INCLUSION, rpc.RESIDUE),
    )
}
