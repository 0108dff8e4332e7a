"""The local cloud's own record of what exists, apart from anything that the engine believes."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from orchweb.cloud.protocol import CloudError, CloudObject, Kind

JobState = Literal["started", "delivered"]

_SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS objects (
    id TEXT PRIMARY KEY, project TEXT NOT NULL, kind TEXT NOT NULL, token TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS objects_by_token ON objects (project, kind, token);
CREATE TABLE IF NOT EXISTS addresses (
    project TEXT NOT NULL, network TEXT NOT NULL, block INTEGER NOT NULL, slot INTEGER NOT NULL,
    owner TEXT NOT NULL, PRIMARY KEY (project, block, slot)
);
CREATE INDEX IF NOT EXISTS addresses_by_owner ON addresses (owner);
CREATE TABLE IF NOT EXISTS jobs (
    project TEXT NOT NULL, id TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (project, id)
);
PRAGMA user_version = 1;
COMMIT;
"""


@dataclass(frozen=True)
class Records:
    """One project's part of the ledger, for the length of a transaction."""

    db: sqlite3.Connection
    project: str

    def add(self, kind: Kind, body: CloudObject, token: str) -> None:
        row = (body["id"], self.project, kind, token, json.dumps(body))
        self.db.execute("INSERT INTO objects VALUES (?, ?, ?, ?, ?)", row)

    def objects(self, kind: Kind) -> list[CloudObject]:
        return self._select(kind, "TRUE")

    def get(self, kind: Kind, object_id: str) -> CloudObject | None:
        return next(iter(self._select(kind, "id = ?", object_id)), None)

    def find(self, kind: Kind, token: str) -> CloudObject | None:
        return next(iter(self._select(kind, "token = ?", token)), None)

    def remove(self, kind: Kind, object_id: str) -> None:
        """Forget an object, and free its addresses."""
        query = "DELETE FROM objects WHERE project = ? AND kind = ? AND id = ?"
        if self.db.execute(query, (self.project, kind, object_id)).rowcount:
            self.db.execute("DELETE FROM addresses WHERE owner = ?", (object_id,))

    def job_state(self, job_id: str) -> JobState | None:
        query = "SELECT state FROM jobs WHERE project = ? AND id = ?"
        row = self.db.execute(query, (self.project, job_id)).fetchone()
        return row[0] if row else None

    def set_job_state(self, job_id: str, state: JobState) -> None:
        self.db.execute("REPLACE INTO jobs VALUES (?, ?, ?)", (self.project, job_id, state))

    def _select(self, kind: Kind, condition: str, *values: str) -> list[CloudObject]:
        query = f"SELECT body FROM objects WHERE project = ? AND kind = ? AND {condition} ORDER BY rowid"
        return [json.loads(body) for (body,) in self.db.execute(query, (self.project, kind, *values))]


@dataclass(frozen=True)
class Ledger:
    """A SQLite file. Each transaction has a connection of its own, so threads and processes can share it."""

    path: Path
    project: str

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Records]:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=60, isolation_level=None)) as db:
                if db.execute("PRAGMA user_version").fetchone() == (0,):
                    self.path.chmod(0o600)
                    db.executescript(_SCHEMA)
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield Records(db, self.project)
                db.execute("COMMIT")
        except (sqlite3.Error, OSError) as error:
            raise CloudError(f"The local cloud cannot use its ledger: {error}") from error
