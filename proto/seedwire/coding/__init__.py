"""How a payload is cut into chunks, and each chunk into one piece for every holder."""
