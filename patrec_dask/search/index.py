"""The SQLite FTS5 index. It is only a cache: it is made from the store, and again if it is lost."""

import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from patrec_dask.archive.listing import OUT_MARK
from patrec_dask.archive.locations import printable
from patrec_dask.errors import StoreError
from patrec_dask.search.terms import indexed, phrases, snippet
from patrec_dask.settings import fingerprint
from patrec_dask.store.out import Out

_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS pages (
    id INTEGER PRIMARY KEY, shard TEXT, file TEXT, page INT, text BLOB
);
CREATE INDEX IF NOT EXISTS by_shard ON pages (shard);
CREATE TABLE IF NOT EXISTS shards (name TEXT PRIMARY KEY, generation TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (whole, halves, content='', tokenize='ascii');
"""


class Hit(NamedTuple):
    file: str
    page: int
    before: str
    match: str
    after: str


def search(out: Out, query: str, limit: int = 20) -> tuple[int, list[Hit]]:
    """How many pages hold every word and phrase of the query, and the best of them."""
    wanted = phrases(query)
    if not wanted:
        return 0, []
    # Terms hold only letters and figures, so nothing that was typed can be taken for syntax.
    expression = " AND ".join(f'("{" ".join(p)}" OR "{"".join(p)}")' for p in wanted)
    with opened(out) as database:
        (count,) = database.execute("SELECT count(*) FROM words(?)", [expression]).fetchone()
        rows = database.execute(
            "SELECT file, page, text FROM (SELECT rowid, rank FROM words(?) ORDER BY rank LIMIT ?)"
            " AS best JOIN pages ON id = best.rowid ORDER BY rank, file, page",
            [expression, limit],
        )
        return count, [
            Hit(file, page, *snippet(_unpacked(text), wanted)) for file, page, text in rows
        ]


def update_index(out: Out) -> None:
    with opened(out):
        pass


@contextmanager
def opened(out: Out) -> Iterator[sqlite3.Connection]:
    path = _path(out)
    try:
        try:
            database = _connect(path, out)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                raise
            path.unlink()
            database = _connect(path, out)
        with closing(database):
            yield database
    except sqlite3.Error as error:
        remedy = "check that its disk has room, or delete it to have it made again"
        raise StoreError(f"The search index {path} cannot be used ({error}); {remedy}.") from error


def _path(out: Out) -> Path:
    """With the results if it can be, and else in a folder that only this user can read."""
    beside = Path(out.path(f"{OUT_MARK}/search.sqlite"))
    if out.is_local and (beside.exists() or os.access(beside.parent, os.W_OK)):
        return beside
    folder = user_cache_path("patrec") / "search"
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder / f"{fingerprint(out.location)}.sqlite"


def _connect(path: Path, out: Out) -> sqlite3.Connection:
    from patrec_dask.store.published import Published

    published = Published(out.location)
    wanted = {(name, published.identity) for name in published.shard_names}
    database = sqlite3.connect(path, timeout=60)
    try:
        database.executescript(_SCHEMA)
        if wanted != set(database.execute("SELECT * FROM shards")):
            with database:
                database.execute("BEGIN IMMEDIATE")
                have = set(database.execute("SELECT * FROM shards"))
                for name, _ in sorted(have - wanted):
                    _drop(database, name)
                for name, identity in sorted(wanted - have):
                    shard = published.results.shard(name)
                    for entry, text in zip(shard.stored.entries, shard.texts, strict=True):
                        add_page(database, name, entry.file, entry.number, text)
                    database.execute("INSERT INTO shards VALUES (?, ?)", [name, identity])
    except BaseException:
        database.close()
        raise
    return database


def add_page(database: sqlite3.Connection, shard: str, file: str, page: int, text: str) -> None:
    row = shard, printable(file), page, zlib.compress(text.encode(), 1)
    number = database.execute("INSERT INTO pages VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
    database.execute(
        "INSERT INTO words (rowid, whole, halves) VALUES (?, ?, ?)", (number, *indexed(text))
    )


def _drop(database: sqlite3.Connection, shard: str) -> None:
    rows = database.execute("SELECT id, text FROM pages WHERE shard = ?", [shard]).fetchall()
    database.executemany(
        "INSERT INTO words (words, rowid, whole, halves) VALUES ('delete', ?, ?, ?)",
        ((number, *indexed(_unpacked(text))) for number, text in rows),
    )
    database.execute("DELETE FROM pages WHERE shard = ?", [shard])
    database.execute("DELETE FROM shards WHERE name = ?", [shard])


def _unpacked(text: bytes) -> str:
    return zlib.decompress(text).decode()
