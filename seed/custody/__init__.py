"""What an owner does with a seed, one file for each verb."""
