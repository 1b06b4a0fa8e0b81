"""What council members and auditors run."""
