"""What a council member, an auditor or one of the kin does with a key."""
