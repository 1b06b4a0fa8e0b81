"""The node's queries are written for SQLite. These are the three ways in which PostgreSQL differs."""

import itertools
import re
from functools import lru_cache

_REPLACED = {
    "facts": ("seed, place", "position digest kind body"),
    "trails": ("epoch, topic, anchor", "trail"),
}
"""For each table that rows are replaced in: its key, and its other columns."""


@lru_cache(maxsize=512)
def translate(query: str) -> str:
    """No query has a question mark in a string."""
    numbers = itertools.count(1)
    query = re.sub(r"\?(\d*)", lambda mark: f"${mark[1] or next(numbers)}", query)
    if query.startswith("INSERT OR IGNORE"):
        return query.replace(" OR IGNORE", "", 1) + " ON CONFLICT DO NOTHING"
    if replacing := re.match(r"INSERT OR REPLACE INTO (\w+)", query):
        key, columns = _REPLACED[replacing[1]]
        changes = ", ".join(f"{each} = excluded.{each}" for each in columns.split())
        return f"{query.replace(' OR REPLACE', '', 1)} ON CONFLICT ({key}) DO UPDATE SET {changes}"
    return query
