"""Finding the items that bear on a query, and ranking them."""
