"""Reading text: its words, language and statements, and how two texts differ. It needs no store."""
