"""The steps of a `sync`, which take turns between live memory and custody."""

from contextlib import suppress

from seed.collective import withdrawing
from seed.custody import attention, renew, sync
from seed.holders import check_in
from seed.home.host import Host
from seed.memory_link.link import MemoryLink
from seed.results import Progress
from seedwire.durations import DAY, HOUR
from seedwire.errors import Unavailable


def run(host: Host, link: MemoryLink, progress: Progress | None) -> None:
    link.settle()  # first, since going dark must not wait for the network
    with suppress(Unavailable, OSError):  # on a full disk, delivery makes the room for it
        host.catalogue.mend()
    host.reload()
    was_doubted = host.time.read().doubted
    reachable = check_in.check_in(host)
    link.listen_in_sync(reachable=reachable)  # or it could deliver what it must erase
    renew.ask_if_unanswered(host)
    sync.empty_outbox(host, progress, reachable=reachable)
    link.settle()
    link.tend(now=was_doubted and reachable)  # the store must learn the true time too
    if reachable:
        attention.look(host, ahead=HOUR if link.listener.has_heard_of_seeds else DAY)
        withdrawing.follow_up_in_sync(host)  # last, since a relay may be slow
    else:
        attention.note_heard(host, is_heard=False)
