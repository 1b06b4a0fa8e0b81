"""The methods that nodes serve, and the interface through which anyone calls them."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from google.protobuf.message import Message

from seedwire.errors import Invalid
from seedwire.limits import MAX_FACT, MAX_MESSAGE, MAX_OFFER, MAX_OPENING, MAX_REQUEST
from seedwire.v1 import audit_pb2 as audit
from seedwire.v1 import collective_pb2 as collective
from seedwire.v1 import council_pb2 as council
from seedwire.v1 import node_pb2 as node
from seedwire.v1 import peer_pb2 as peer
from seedwire.v1 import profile_pb2 as profile
from seedwire.v1 import relay_pb2 as relay
from seedwire.v1 import tether_pb2 as tether
from seedwire.v1.charter_pb2 import Card, Directory

Q = TypeVar("Q", bound=Message)
R = TypeVar("R", bound=Message)

NODE_SERVICE = "seedwire.v1.NodeService"
PEER_SERVICE = "seedwire.v1.PeerService"
PROFILE_SERVICE = "seedwire.v1.ProfileService"
TETHER_SERVICE = "seedwire.v1.TetherService"
COUNCIL_SERVICE = "seedwire.v1.CouncilService"
AUDIT_SERVICE = "seedwire.v1.AuditService"
RELAY_SERVICE = "seedwire.v1.RelayService"
RELAY_PEER_SERVICE = "seedwire.v1.RelayPeerService"
ANALYST_SERVICE = "seedwire.v1.AnalystService"
WITNESS_SERVICE = "seedwire.v1.WitnessService"


@dataclass(frozen=True)
class Method(Generic[Q, R]):
    service: str
    request: type[Q]
    response: type[R]
    timeout: float = 10.0  # seconds
    limit: int = MAX_REQUEST
    """The most bytes in a request. Decoding can take fifty times the memory that they do."""

    @property
    def name(self) -> str:
        return self.request.__name__.removesuffix("Request")

    @property
    def between_peers(self) -> bool:
        return self.service in (PEER_SERVICE, WITNESS_SERVICE, RELAY_PEER_SERVICE)

    def check_size(self, data: bytes) -> None:
        """Raise if a request is over this method's limit. Call it before decoding."""
        if len(data) > self.limit:
            raise Invalid(f"the request is too large: {self.name} takes {self.limit} bytes")


_BULK = 120.0  # a batch of about 1 MiB on a slow link, or the sync of a large fragment
_REBUILD = 3600.0  # a new holder fetches t whole fragments
_WITH_FACT = MAX_FACT + MAX_REQUEST

DESCRIBE = Method(NODE_SERVICE, node.DescribeRequest, node.DescribeResponse, 5.0, MAX_OFFER)
REPORT = Method(NODE_SERVICE, node.ReportRequest, node.ReportResponse, 5.0)
DEPOSIT = Method(NODE_SERVICE, node.DepositRequest, node.DepositResponse, _BULK, MAX_MESSAGE)
FIND = Method(NODE_SERVICE, node.FindRequest, node.FindResponse)
STATUS = Method(NODE_SERVICE, node.StatusRequest, node.StatusResponse)
SUBMIT = Method(NODE_SERVICE, node.SubmitRequest, node.SubmitResponse, limit=_WITH_FACT)
STATUS_MANY = Method(NODE_SERVICE, node.StatusManyRequest, node.StatusManyResponse)
SUBMIT_MANY = Method(
    NODE_SERVICE, node.SubmitManyRequest, node.SubmitManyResponse, limit=_WITH_FACT
)
PENDING = Method(NODE_SERVICE, node.PendingRequest, node.PendingResponse)
CAST = Method(NODE_SERVICE, node.CastRequest, node.CastResponse)
RELEASE = Method(NODE_SERVICE, node.ReleaseRequest, node.ReleaseResponse, _BULK)
FETCH = Method(NODE_SERVICE, node.FetchRequest, node.FetchResponse, _BULK)
PROVE = Method(NODE_SERVICE, node.ProveRequest, node.ProveResponse)

PROFILE = Method(PROFILE_SERVICE, profile.ProfileRequest, profile.ProfileResponse, limit=_WITH_FACT)
BULLETIN = Method(PROFILE_SERVICE, profile.BulletinRequest, profile.BulletinResponse, 5.0)
TETHER = Method(TETHER_SERVICE, tether.TetherRequest, tether.TetherResponse, 5.0)

HEARTBEAT = Method(PEER_SERVICE, peer.HeartbeatRequest, peer.HeartbeatResponse, 5.0)
DEAL = Method(PEER_SERVICE, peer.DealRequest, peer.DealResponse)
INSTALL = Method(PEER_SERVICE, peer.InstallRequest, peer.InstallResponse, _REBUILD)
HANDOVER = Method(PEER_SERVICE, peer.HandoverRequest, peer.HandoverResponse, 30.0)
PIECES = Method(PEER_SERVICE, peer.PiecesRequest, peer.PiecesResponse, 30.0)
DEAL_MANY = Method(PEER_SERVICE, peer.DealManyRequest, peer.DealManyResponse)
INSTALL_MANY = Method(PEER_SERVICE, peer.InstallManyRequest, peer.InstallManyResponse, _REBUILD)
HANDOVER_MANY = Method(PEER_SERVICE, peer.HandoverManyRequest, peer.HandoverManyResponse, 30.0)
PIECES_MANY = Method(PEER_SERVICE, peer.PiecesManyRequest, peer.PiecesManyResponse, 30.0)
RECOVER = Method(PEER_SERVICE, peer.RecoverRequest, peer.RecoverResponse, 30.0)
MASK = Method(PEER_SERVICE, peer.MaskRequest, peer.MaskResponse, 5.0)

TABLE = Method(COUNCIL_SERVICE, council.TableRequest, council.TableResponse, limit=_WITH_FACT)
AGENDA = Method(COUNCIL_SERVICE, council.AgendaRequest, council.AgendaResponse)

AUDIT = Method(AUDIT_SERVICE, audit.AuditRequest, audit.AuditResponse)
STUBS = Method(AUDIT_SERVICE, audit.StubsRequest, audit.StubsResponse)
INCLUSION = Method(AUDIT_SERVICE, audit.InclusionRequest, audit.InclusionResponse, 5.0)
CONFIDENCES = Method(AUDIT_SERVICE, audit.ConfidencesRequest, audit.ConfidencesResponse)
COSIGN = Method(WITNESS_SERVICE, audit.CosignRequest, audit.CosignResponse, 5.0)
CONSISTENCY = Method(WITNESS_SERVICE, audit.ConsistencyRequest, audit.ConsistencyResponse, 5.0)

EPOCH = Method(RELAY_SERVICE, relay.EpochRequest, relay.EpochResponse)
FORWARD = Method(RELAY_SERVICE, relay.ForwardRequest, relay.ForwardResponse)
POST = Method(RELAY_SERVICE, relay.PostRequest, relay.PostResponse)
REDEEM = Method(RELAY_SERVICE, relay.RedeemRequest, relay.RedeemResponse)
WITNESS_OPENING = Method(
    RELAY_PEER_SERVICE, relay.WitnessOpeningRequest, relay.WitnessOpeningResponse, limit=MAX_OPENING
)
WITNESS_RELEASE = Method(
    RELAY_PEER_SERVICE, relay.WitnessReleaseRequest, relay.WitnessReleaseResponse, 5.0
)
COLLECT = Method(RELAY_PEER_SERVICE, relay.CollectRequest, relay.CollectResponse)
ISSUE = Method(RELAY_PEER_SERVICE, relay.IssueRequest, relay.IssueResponse, 5.0)
RESIDUE = Method(ANALYST_SERVICE, collective.ResidueRequest, collective.ResidueResponse)


class Transport(Protocol):
    def call(
        self, card: Card, method: Method[Q, R], request: Q, timeout: float | None = None
    ) -> Future[R]:
        """Start a call to the node that `card` pins. It can fail only with a DeepSeedError."""

    def probe(self, address: str) -> Directory:
        """Ask whoever answers at an address for its directory. The caller verifies it."""

    def close(self) -> None: ...
