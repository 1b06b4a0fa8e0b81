"""Who is in a network, and under which parameters: the charter, its amendments and node cards."""
