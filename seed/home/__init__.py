"""What a host keeps in its home folder: the catalogue and the outbox."""
