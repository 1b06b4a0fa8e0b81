"""A node's part in people's profiles: it keeps their statements, and lists those that have news."""
