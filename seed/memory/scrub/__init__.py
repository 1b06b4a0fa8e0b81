"""Taking personal details out of text."""
