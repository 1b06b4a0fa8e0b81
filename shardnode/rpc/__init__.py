"""The node's gRPC server, and the queue that keeps one caller from starving the rest."""
