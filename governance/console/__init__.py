"""The council's console: a member's daily work, as a `seedwire.web` site.

`wakes`, `motions`, `powers` and `proposals` each turn one kind of business into matters, with the
acts that this member can take on them. The `desk` reads them, and `views` shows them. An act is
offered only if it will work, and is signed only if the matter is still as the member saw it.
"""
