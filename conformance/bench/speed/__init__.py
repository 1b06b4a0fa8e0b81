"""The benchmark `speed`: races against Tahoe-LAFS and an earlier commit. Start at `versus`."""
