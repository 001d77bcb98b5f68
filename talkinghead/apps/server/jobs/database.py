"""The tables of jobs.sqlite, and the steps from each earlier version."""

import sqlite3

from talkinghead.core.files.jsonfile import check_version

# A new database takes every step, so that it is the same as one that was migrated.
_STEPS = (
    """
    CREATE TABLE jobs (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        status TEXT NOT NULL DEFAULT 'created',
        attempts INTEGER NOT NULL DEFAULT 0,
        request TEXT NOT NULL,
        outcome TEXT NOT NULL DEFAULT '{}',
        created REAL NOT NULL,
        finished REAL
    );
    CREATE INDEX by_end ON jobs (finished);
    """,
    """
    ALTER TABLE jobs ADD COLUMN idempotency_key TEXT;
    ALTER TABLE jobs ADD COLUMN fingerprint TEXT;
    ALTER TABLE jobs ADD COLUMN webhook TEXT;
    CREATE UNIQUE INDEX by_key ON jobs (idempotency_key);
    """,
)
VERSION = len(_STEPS)


def migrate(database: sqlite3.Connection) -> None:
    [version] = database.execute("PRAGMA user_version").fetchone()
    check_version(version or VERSION, VERSION, "job database")
    for number, step in enumerate(_STEPS[version:], version + 1):
        database.executescript(f"BEGIN; {step} PRAGMA user_version = {number}; COMMIT;")
