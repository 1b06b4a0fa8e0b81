"""Merge a woken store, attached as `other`, into the live one. Doing it twice changes nothing."""

from seed.memory.cm2 import session
from seed.memory.items import forgetting, index, merging, records, replacing, rows, sayings
from seed.memory.knowtext import revisions
from seed.memory.store.database import Transaction
from seed.memory.text import words

_CARRY_OVER = [
    "INSERT INTO contents SELECT new, digest, gist, spine, why, cue, text "
    "FROM other.contents JOIN renumbered ON old = item WHERE added",
    "INSERT INTO episodes SELECT new, id, source, agent, at, text, sooner "
    "FROM other.episodes JOIN renumbered ON old = item WHERE added",
    "INSERT OR IGNORE INTO evaluations SELECT new, agent, confidence, importance, half_life, "
    "used, uses FROM other.evaluations JOIN renumbered ON old = item",
    "UPDATE main.items SET follows = b.new FROM renumbered a JOIN other.items o ON o.n = a.old "
    "JOIN renumbered b ON b.old = o.follows WHERE main.items.n = a.new AND a.added",
    # An item that is active here has had any merge undone, and must not get that edge back.
    "INSERT OR IGNORE INTO edges SELECT a.new, e.kind, b.new FROM other.edges e "
    "JOIN renumbered a ON a.old = tail JOIN renumbered b ON b.old = head "
    "JOIN main.items i ON i.n = b.new WHERE e.kind != 'supersedes' OR i.status != 'active'",
    "INSERT INTO consolidations SELECT * FROM other.consolidations WHERE true "
    "ON CONFLICT DO UPDATE SET changed = excluded.changed, record = excluded.record "
    "WHERE excluded.changed > changed",
    "INSERT OR IGNORE INTO involved SELECT * FROM other.involved",
    "INSERT OR IGNORE INTO consents SELECT * FROM other.consents",
    "INSERT INTO records SELECT * FROM other.records WHERE true ON CONFLICT DO UPDATE "
    "SET updated = excluded.updated, expires = excluded.expires, deadline = excluded.deadline, "
    "value = excluded.value WHERE excluded.updated > updated",
    "INSERT INTO tombstones SELECT * FROM other.tombstones WHERE true "
    "ON CONFLICT DO UPDATE SET at = max(at, excluded.at)",
]


def merge(tx: Transaction) -> None:
    newest = tx.column("SELECT coalesce(max(n), 0) FROM main.items")[0]
    _drop_deleted_records(tx, "other", "main")
    _drop_deleted_records(tx, "main", "other")
    tx.run(
        "INSERT INTO main.items SELECT NULL, id, kind, status, revision, audience, sensitive, "
        "confirmed, abstract, created, expires, deadline, speaker, NULL FROM other.items "
        "WHERE id NOT IN (SELECT id FROM main.items) ORDER BY n"
    )
    tx.run("CREATE TEMP TABLE renumbered (old INTEGER PRIMARY KEY, new INTEGER, added INTEGER)")
    tx.run(
        "INSERT INTO renumbered SELECT o.n, m.n, m.n > ? FROM other.items o "
        "JOIN main.items m USING (id)",
        newest,
    )
    _take_later_episodes(tx)
    _take_later_standing(tx)
    for statement in _CARRY_OVER:
        tx.run(statement)
    index.note_unindexed(tx)
    # Either store may have merged, or undone a merge, without the other.
    outlasting = tx.column("SELECT item FROM main.episodes WHERE sooner IS NOT 0")
    merged = tx.column("SELECT n FROM main.items WHERE status = 'merged'")
    sayings.recount(tx, outlasting + sayings.standing_for(tx, merged))
    tx.run("DROP TABLE renumbered")
    forgetting.erase(tx, forgetting.cascade(tx, _forgotten_meanwhile(tx, newest)))
    session.reconcile(tx)
    revisions.reconcile(tx)
    replacing.reconcile(tx)

    # What the fresh store was told again joins the woken item.
    for n in tx.column(
        "SELECT DISTINCT n FROM living JOIN contents a ON a.item = n JOIN contents b "
        "ON b.gist = a.gist AND b.item > ?1 WHERE n <= ?1 AND status = 'active'",
        newest,
    ):
        merging.absorb(tx, n)


def _take_later_episodes(tx: Transaction) -> None:
    """An episode that both stores hold gets the later of its two expiries, as its item will."""
    for row in tx.rows(
        "SELECT m.n, max(m.expires, o.expires) AS expires, m.expires - ours.sooner AS here, "
        "o.expires - theirs.sooner AS there, theirs.source, theirs.agent, theirs.text "
        "FROM other.items o JOIN main.items m USING (id) "
        "JOIN main.episodes ours ON ours.item = m.n JOIN other.episodes theirs ON theirs.item = o.n "
        "WHERE ours.sooner IS NOT 0 OR theirs.sooner IS NOT 0"
    ):
        if row["here"] is not None:
            sooner = row["expires"] - max(row["here"], row["there"] or 0)
            tx.run("UPDATE main.episodes SET sooner = ? WHERE item = ?", sooner, row["n"])
        elif (row["there"] or 0) > tx.horizon:  # swept here, while its time stood still there
            tx.run(
                "UPDATE main.episodes SET source = ?, agent = ?, text = ?, sooner = ? "
                "WHERE item = ?",
                *(row["source"], row["agent"], row["text"], row["expires"] - row["there"]),
                row["n"],
            )


def _take_later_standing(tx: Transaction) -> None:
    for row in tx.rows(
        "SELECT m.n AS new, o.* FROM other.items o JOIN main.items m USING (id) "
        "WHERE o.revision > m.revision"
    ):
        rows.set_status(tx, row["new"], row["status"])
        tx.run(
            "UPDATE main.items SET revision = ?, audience = ?, sensitive = ? WHERE n = ?",
            *(row["revision"], row["audience"], row["sensitive"], row["new"]),
        )
    tx.run(
        "UPDATE main.items AS m SET expires = max(m.expires, o.expires), "
        "confirmed = max(m.confirmed, o.confirmed) FROM other.items o WHERE o.id = m.id "
        "AND (o.expires > m.expires OR o.confirmed > m.confirmed)"
    )


def _forgotten_meanwhile(tx: Transaction, newest: int) -> list[int]:
    buried = dict(tx.rows("SELECT id, at FROM main.tombstones"))
    files = dict(forgetting.restored(tx))
    doomed = []
    for n, id, created, episode, source, digest in tx.run(
        "SELECT n, items.id, created, episodes.id, source, digest FROM main.items "
        "JOIN main.episodes ON episodes.item = n JOIN main.contents ON contents.item = n"
    ):
        by_content = (
            digest,
            *(words.fingerprint("source", s) for s in {source, files.get(n, source)}),
        )
        # What was said again after it had been forgotten is new, and stays.
        when = max(buried.get(forgetting.waiting(mark), -1) for mark in by_content)
        if id in buried or episode in buried or created < when or (created == when and n > newest):
            doomed.append(n)
    return doomed


def _drop_deleted_records(tx: Transaction, holder: str, deleter: str) -> None:
    """Drop one store's records that the other deleted later."""
    buried = dict(
        tx.rows(
            f"SELECT id, at FROM {deleter}.tombstones WHERE id GLOB 'record:*' "  # noqa: S608
            f"EXCEPT SELECT id, at FROM {holder}.tombstones"
        )
    )
    if not buried:
        return
    for rowid, space, scope, key, updated in tx.rows(
        f"SELECT rowid, space, scope, key, updated FROM {holder}.records"  # noqa: S608
    ):
        graves = (records.grave(space, scope), records.grave(space, scope, key))
        if updated <= max(buried.get(grave, -1) for grave in graves):
            tx.run(f"DELETE FROM {holder}.records WHERE rowid = ?", rowid)  # noqa: S608
            forgetting.note_traces(tx)
