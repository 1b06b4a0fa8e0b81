"""The node's audit log, its part as a witness of its peers' logs, and what auditors may ask."""

from governance.rules.leaves import Event
from shardnode.audit.log import AuditLog

__all__ = ["AuditLog", "Event"]
