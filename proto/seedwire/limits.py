"""Every bound on input, with its reason."""

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB

MAX_HOLDERS = 15  # with MAX_PAYLOAD, a descriptor stays under 4 MiB
MAX_PAYLOAD = 8 * GIB
MAX_MESSAGE = 8 * MIB  # a descriptor, one batch of pieces and a seed's statements
MAX_REQUEST = 64 * KIB  # for a method that names no other limit: 512 tags, or six consents
MAX_OFFER = 512 * KIB  # of a directory, which anyone may offer a node: a charter and every card
MAX_FACT = 256 * KIB  # a request that lists every revocation there can be
MAX_FINDING = MAX_FACT + KIB  # it holds a request, so a padded one must not escape it
MAX_DOCUMENT = 16 * MIB  # a network file with centuries of amendments

MAX_NODES = 64  # every node exchanges heartbeats with every other
MAX_MEMBERS = 32  # every request carries a note for each Ombud
MAX_ADMISSIONS = 128  # tokens; every amendment repeats the whole charter
MAX_NAME = 64  # characters, so that tables stay readable

MAX_KIN = 7  # the owner box has one size
MAX_HEIRS = 5  # and so has the heirs' box
MAX_LABEL = 256  # bytes; the owner box has one size
MAX_CONTACT_NOTE = 400  # bytes; likewise
MAX_CODE_WORD = 60  # bytes; a note holds it once for each Ombud
MAX_CODE_READERS = 8  # Ombuds; a note with a code word has one size
MAX_NOTE_CHANGES = 5  # that a seed has at once: one in force, and those before the council

# Past this a guard counts as stolen: the seed stays held until the owner retires that guard.
MAX_GUARD_STATEMENTS = (
    6000  # fifty years of a Harm Spike a week, which takes two, and a wake a month
)
MAX_GUARD_LISTED = 3300  # revocations, and likewise spikes: a request or a renewal must list them
FIRST_GUARD_STATEMENTS = 1000  # what release 0.1.0 kept. A guard that it found spent stays so
MAX_GUARD_EPOCH = 255  # a restored host looks for its epoch among these
MAX_DEPOSIT_STATEMENTS = 64  # taken with a share, under the node's one lock; the rest follow
MAX_OPEN_REQUESTS = 8  # one revocation clears them all
MAX_ENDED_REQUESTS = 8  # that a node keeps whole for a while, so that an Ombud can still decline
MAX_OWNER_FACTS = 20_000  # renewals, and likewise requests: one a day for fifty years
MAX_APPOINTMENTS = 256  # of kin and heirs, for one seed: each leaves receipts for good
MAX_SUPERSEDED = 6000  # digests that fit in MAX_FACT beside a note for every member
MAX_TOKENS = 256  # consent tokens that one request may use

MAX_REASON = 2000  # characters of a rationale, a rollback plan or a notice: a page
MAX_MOTIONS_A_DAY = 50  # from one member, so that motions cannot crowd statements in a heartbeat
MAX_MOTION_BYTES = 32 * MIB  # from one key, ever: nodes keep every motion
MAX_CHANGELOG = 6 * MIB  # the directory must fit in a heartbeat, beside its news
PLAIN_CHANGELOG = 4 * MIB  # all that release 0.1.0 allowed; amendments past it are packed
MAX_PASS_DAYS = 30  # a reading pass cannot be revoked, short of removing its member

SPARE_RECORDS_A_DAY = 1000  # from one token, beyond its quota: a full one must still erase
MAX_TOMBSTONES_A_SEED = 10  # of `max_seeds`; past that, only a seed that the node knows gets one

MAX_HOSTS = 256  # in one epoch of a profile: a new machine every ten weeks for fifty years
FREE_HOSTS = 16  # a profile takes so many with no admission token, as after a restore from the card
MAX_NAMED_HOSTS = 2048  # in an order to erase
MAX_SETTINGS = 8  # that a profile keeps: the one in force, and the newest that wait
MAX_SETTINGS_BOX = 16 * KIB  # a note, kin and heirs
MAX_ATTACHMENT_BOX = 64  # one number
MAX_OFFER_BOX = 1400  # a seed's id and a box key
MAX_TICKET_BOX = 5400  # a padded ticket
MAX_PROFILE_STATEMENT = 40 * KIB  # an order that names every host
MAX_PROFILE_OFFER = 16  # statements in one call
MAX_PROFILE_SHOWN = 3100  # in one answer: all but attachments, and as many of those as can be named
PROFILE_RECORDS_A_SEED = 4  # profiles and further hosts that a token may add, for each of its seeds
MAX_BULLETIN_TAGS = 4096  # in one answer; a reader that is further behind is told of a gap
MAX_LEASES = 64  # of one profile: one for each tethered host, and those of lost ones until an order

MAX_BATCH = 64  # statements in one transaction, under the node's one lock; or seeds to describe
MAX_BATCH_ANSWER = 2 * MIB  # past this a batch's answer ends, so one more item still fits a message
MAX_AWAITED = 256  # statements that one heartbeat names; with more, the peer just calls back

MAX_RELAYS = 7  # a host claims its anchors from more than half of them
MAX_OPENING = 640 * KIB  # a programme as large as a charter can be, and every issuer's keys
MAX_LETTERS = 100_000  # that one admission token may post at one relay in an epoch: 400 MiB

MAX_TAGS = 512  # in one query
MAX_SEEDS_PER_TAG = 16  # in one answer; hosts that share a keyring may use a tag more than once
MAX_ALERTS = 100  # that are read from one node's report
MAX_SEQUENCE = 2**64 - 1  # of a statement in a profile
MAX_SERIAL = 2**32 - 1  # of a card or an alarm
