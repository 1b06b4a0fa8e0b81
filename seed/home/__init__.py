"""What a host keeps in its home folder: the keyring, the catalogue, the outbox and its time."""
