"""Publishing the node's audit log, witnessing its peers' logs, and what auditors may ask."""
