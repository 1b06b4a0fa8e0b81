"""`deepseed app`: a participant's page, for someone who may be frightened, and watched.

`views` has the screens, which only call a vault and put its answers in plain words. Whatever a
view does, these hold:

- Every screen has the panic button, which waits for no other request and no visit (`site`).
- An address says nothing: its parts are random names for things that a `Session` keeps (`routes`).
- A Harm Spike, in any process, ends the session, and so does leaving. All that it kept is dropped,
  and every open page clears itself (`device`, `assets/app.js`).
- A field whose name starts with `secret` lasts for one request. Only enrolment keeps a phrase, from
  showing the card until its words are checked.
"""
