"""What the council's console and the participant's page share: a local site for one person.

A `Site` is a Flask application behind a login. Whatever its views do, these hold:

- Only the browser in which the terminal's code was typed reaches a view, and only the site's own
  pages can send a form (`login`, `site`).
- A form acts once. Back, reload and a second click show what came of it (`forms`).
- What a person or a node wrote comes out as text, and the browser is told to keep nothing.
- A file passes through in pieces, and touches the disk only encrypted (`files`).

Each request has its own thread, and views take whatever locks they need.
"""

from seedwire.web.files import Spool, download, upload
from seedwire.web.forms import Again, onward, outcome
from seedwire.web.server import Server, serve
from seedwire.web.site import Site

__all__ = ["Again", "Server", "Site", "Spool", "download", "onward", "outcome", "serve", "upload"]
