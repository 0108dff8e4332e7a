"""The local cloud's own record of what exists, apart from anything that the engine believes."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cryptography.fernet import InvalidToken, MultiFernet

from orchweb.cloud.local.catalogue import Catalogue
from orchweb.cloud.protocol import CloudError, CloudObject, Kind, NotFoundError, PassingError

JobState = Literal["started", "delivered"]

_VERSION = 2
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS objects (
    scope TEXT NOT NULL, kind TEXT NOT NULL, id TEXT NOT NULL, token TEXT NOT NULL,
    links TEXT NOT NULL, body BLOB NOT NULL, UNIQUE (scope, kind, id)
);
CREATE INDEX IF NOT EXISTS objects_by_token ON objects (scope, kind, token);
CREATE INDEX IF NOT EXISTS objects_by_device ON objects (scope, kind, json_extract(links, '$.device_id'));
CREATE INDEX IF NOT EXISTS objects_by_port ON objects (scope, kind, json_extract(links, '$.port_id'));
CREATE TABLE IF NOT EXISTS addresses (
    scope TEXT NOT NULL, subnet TEXT NOT NULL, address TEXT NOT NULL, owner TEXT NOT NULL,
    PRIMARY KEY (scope, subnet, address)
);
CREATE INDEX IF NOT EXISTS addresses_by_owner ON addresses (owner);
CREATE TABLE IF NOT EXISTS jobs (
    scope TEXT NOT NULL, id TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (scope, id)
);
PRAGMA user_version = {_VERSION};
COMMIT;
"""

_PASSING = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR")


class _SharedConnection:
    """The threads of a process take turns at one connection.

    With one each, they would wait for each other in SQLite, which sleeps and retries.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._path: Path | None = None
        self._db: sqlite3.Connection | None = None

    @contextmanager
    def to(self, path: Path) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                yield self._db if self._db and path == self._path else self._connect(path)
            except (sqlite3.Error, OSError):
                self._close()  # The file may have been mended or replaced by the next try.
                raise

    def _connect(self, path: Path) -> sqlite3.Connection:
        self._close()
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        db = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        self._path, self._db = path, db
        if db.execute("PRAGMA user_version").fetchone()[0] < _VERSION:
            path.chmod(0o600)
            db.executescript(_SCHEMA)
        return db

    def _close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None


_connection = _SharedConnection()


@dataclass(frozen=True)
class Ledger:
    """A SQLite file. Threads and processes can share it."""

    path: Path
    project: str
    scope: str
    """Whose objects are seen: a project's, or one rehearsal's."""
    catalogue: Catalogue
    cipher: MultiFernet | None
    """Encrypts each object but for its ids, since a name or metadata may hold a secret."""

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator["Records"]:
        try:
            with _connection.to(self.path) as db, db:  # The second commits, or rolls back.
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield Records(db, self)
        except (sqlite3.Error, OSError) as error:
            kind = PassingError if getattr(error, "sqlite_errorname", "").startswith(_PASSING) else CloudError
            raise kind(f"The local cloud cannot use its ledger: {error}") from error
        except InvalidToken:
            raise CloudError("The local cloud's ledger was written with another secret key.") from None

    def encrypt_again(self) -> None:
        """Move the objects of every scope to the cipher's first key."""
        assert self.cipher
        with self.transaction(write=True) as records:
            records.db.execute("PRAGMA secure_delete = ON")
            for row, body in records.db.execute("SELECT rowid, body FROM objects").fetchall():
                sealed = self.cipher.encrypt(self.cipher.decrypt(body))
                records.db.execute("UPDATE objects SET body = ? WHERE rowid = ?", (sealed, row))


class Records:
    """One scope of the ledger, laid over the catalogue, for the length of a transaction."""

    def __init__(self, db: sqlite3.Connection, ledger: Ledger) -> None:
        self.db, self.project, self.scope, self.catalogue = db, ledger.project, ledger.scope, ledger.catalogue
        self._cipher = ledger.cipher

    def stands_in(self, kind: Kind, body: CloudObject) -> bool:
        """Whether a rehearsal has this object of the catalogue only in the place of a real cloud's."""
        return self.scope != self.project and any(one["id"] == body["id"] for one in self._offered(kind))

    def save(self, kind: Kind, body: CloudObject, token: str = "") -> None:
        self.require_own(kind, body["id"])
        links = {key: value for key, value in body.items() if key.endswith("_id")}
        text = json.dumps(body).encode()
        sealed = self._cipher.encrypt(text) if self._cipher else text
        self.db.execute(
            "INSERT INTO objects VALUES (?, ?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET links = excluded.links, body = excluded.body",
            (self.scope, kind, body["id"], token, json.dumps(links), sealed),
        )

    def objects(self, kind: Kind, **filters: str) -> list[CloudObject]:
        """Oldest first."""
        links = {key: value for key, value in filters.items() if key.endswith("_id") and key.isidentifier()}
        # An index serves only a path that is written out.
        condition = " AND ".join(["TRUE", *(f"json_extract(links, '$.{key}') = ?" for key in links)])
        found = [*self._offered(kind), *self._select(kind, condition, *links.values())]
        return [body for body in found if all(body.get(key) == value for key, value in filters.items())]

    def count(self, kind: Kind) -> int:
        query = "SELECT count(*) FROM objects WHERE scope = ? AND kind = ?"
        return int(self.db.execute(query, (self.scope, kind)).fetchone()[0])

    def get(self, kind: Kind, object_id: str) -> CloudObject | None:
        offered = [body for body in self._offered(kind) if body["id"] == object_id]
        return next(iter(offered or self._select(kind, "id = ?", object_id)), None)

    def need(self, kind: Kind, object_id: str) -> CloudObject:
        if (body := self.get(kind, object_id)) is None:
            raise NotFoundError(f"The {kind} {object_id} could not be found.")
        return body

    def find(self, kind: Kind, token: str) -> CloudObject | None:
        return next(iter(self.labelled(kind, token)), None)

    def labelled(self, kind: Kind, token: str) -> list[CloudObject]:
        return self._select(kind, "token = ?", token)

    def remove(self, kind: Kind, object_id: str) -> None:
        """Forget an object, and free its addresses."""
        query = "DELETE FROM objects WHERE scope = ? AND kind = ? AND id = ?"
        self.db.execute(query, (self.scope, kind, object_id))
        self.free_addresses(object_id)

    def require_own(self, kind: Kind, object_id: str) -> None:
        if any(body["id"] == object_id for body in self._offered(kind)):
            raise CloudError(f"The {kind} {object_id} belongs to the cloud, and a project cannot change it.")

    def clear(self) -> None:
        for table in ("objects", "addresses", "jobs"):
            self.db.execute(f"DELETE FROM {table} WHERE scope = ?", (self.scope,))

    def addresses(self, subnet_id: str) -> set[str]:
        query = "SELECT address FROM addresses WHERE scope = ? AND subnet = ?"
        return {address for (address,) in self.db.execute(query, (self.scope, subnet_id))}

    def take_address(self, subnet_id: str, address: str, owner: str) -> None:
        self.db.execute("INSERT INTO addresses VALUES (?, ?, ?, ?)", (self.scope, subnet_id, address, owner))

    def free_addresses(self, owner: str) -> None:
        self.db.execute("DELETE FROM addresses WHERE owner = ? AND scope = ?", (owner, self.scope))

    def job_state(self, job_id: str) -> JobState | None:
        query = "SELECT state FROM jobs WHERE scope = ? AND id = ?"
        row = self.db.execute(query, (self.scope, job_id)).fetchone()
        return row[0] if row else None

    def set_job_state(self, job_id: str, state: JobState) -> None:
        self.db.execute("REPLACE INTO jobs VALUES (?, ?, ?)", (self.scope, job_id, state))

    def _offered(self, kind: Kind) -> Iterator[CloudObject]:
        return map(dict, self.catalogue.objects.get(kind, ()))

    def _select(self, kind: Kind, condition: str, *values: str) -> list[CloudObject]:
        query = f"SELECT body FROM objects WHERE scope = ? AND kind = ? AND {condition} ORDER BY rowid"
        rows = self.db.execute(query, (self.scope, kind, *values))
        return [json.loads(self._cipher.decrypt(body) if self._cipher else body) for (body,) in rows]
