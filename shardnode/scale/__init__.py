"""A node as several replicas over PostgreSQL and S3."""
