"""The local cloud's own record of what exists, apart from anything that the engine believes."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import Literal

from cryptography.fernet import InvalidToken, MultiFernet
from msgspec import Struct
from msgspec.structs import replace

from orchweb.cloud.local import kinds
from orchweb.cloud.local.catalogue import LocalCatalogue
from orchweb.cloud.local.sealing import new_key, seal_of
from orchweb.cloud.protocol import GENERATED_ID, CloudError, CloudObject, NotFoundError, PassingError

IPAddress = IPv4Address | IPv6Address
JobState = Literal["started", "delivered"]

_VERSION = 5
_KEY = "ifnull(json_extract(links, '$.key'), '')"
"""Empty in a row that an earlier release wrote, which any search by key therefore has to read."""
_KEY_FIELDS = {
    kinds.PORT: ("network_id", "device_owner"),
    kinds.SECURITY_GROUP_RULE: ("security_group_id", "port_range_min", "remote_ip_prefix", "remote_group_id"),
}
"""The fields that together find a few objects among many. For any other kind, that is the name."""
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS objects (
    scope TEXT NOT NULL, kind TEXT NOT NULL, id TEXT NOT NULL, token TEXT NOT NULL,
    links TEXT NOT NULL, body BLOB NOT NULL, UNIQUE (scope, kind, id)
);
CREATE INDEX IF NOT EXISTS objects_by_token ON objects (scope, kind, token);
CREATE INDEX IF NOT EXISTS objects_by_device ON objects (scope, kind, json_extract(links, '$.device_id'));
CREATE INDEX IF NOT EXISTS objects_by_port ON objects (scope, kind, json_extract(links, '$.port_id'));
CREATE INDEX IF NOT EXISTS objects_by_network ON objects (scope, kind, json_extract(links, '$.network_id'));
CREATE INDEX IF NOT EXISTS objects_by_group
    ON objects (scope, kind, json_extract(links, '$.security_group_id'));
CREATE INDEX IF NOT EXISTS objects_by_key ON objects (scope, kind, {_KEY});
CREATE TABLE IF NOT EXISTS addresses (
    scope TEXT NOT NULL, subnet TEXT NOT NULL, address TEXT NOT NULL, owner TEXT NOT NULL,
    PRIMARY KEY (scope, subnet, address)
);
CREATE INDEX IF NOT EXISTS addresses_by_owner ON addresses (owner);
-- So many addresses in a row are known to be taken, from the start of a pool. Any row may be left out.
CREATE TABLE IF NOT EXISTS stretches (
    scope TEXT NOT NULL, subnet TEXT NOT NULL, start TEXT NOT NULL, length INTEGER NOT NULL,
    PRIMARY KEY (scope, subnet, start)
);
CREATE TABLE IF NOT EXISTS jobs (
    scope TEXT NOT NULL, id TEXT NOT NULL, state TEXT NOT NULL, PRIMARY KEY (scope, id)
);
CREATE TABLE IF NOT EXISTS seal (key BLOB NOT NULL);
PRAGMA user_version = {_VERSION};
COMMIT;
"""

_PASSING = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_IOERR")
_SEALED_IDS = (kinds.KEY_PAIR, kinds.SERVER_GROUP)
ASSUMED = "orchweb:assumed"
"""Marks an object that a rehearsal made up. Nothing is known of it, so no rule about it is enforced."""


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


class MemoryConnection:
    """A database of its own, which is in no file."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        self._db.executescript(_SCHEMA)

    @contextmanager
    def to(self, path: Path) -> Iterator[sqlite3.Connection]:
        with self._lock:
            yield self._db

    def close(self) -> None:
        self._db.close()


class Ledger(Struct, frozen=True):
    """A SQLite file. Threads and processes can share it."""

    path: Path
    project: str
    scope: str
    """Whose objects are seen: a project's, or one rehearsal's."""
    catalogue: LocalCatalogue
    cipher: MultiFernet | None
    """Encrypts all but the ids that the cloud generates, since a name or an address may be a secret."""
    connection: _SharedConnection | MemoryConnection = _connection

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator["Records"]:
        try:
            with self.connection.to(self.path) as db, db:  # The second commits, or rolls back.
                if self.cipher and not _stored_key(db):
                    self._seal(db)
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield Records(db, self)
        except (sqlite3.Error, OSError) as error:
            is_passing = getattr(error, "sqlite_errorname", "").startswith(_PASSING)
            error_type = PassingError if is_passing else CloudError
            raise error_type(f"The local cloud cannot use its ledger: {error}") from error
        except InvalidToken:
            raise CloudError("The local cloud's ledger was written with another secret key.") from None

    def upgrade(self) -> None:
        """Encrypt what an earlier release left in the clear, without waiting for the ledger's next use."""
        if self.path.exists():
            with self.transaction():
                pass

    def _seal(self, db: sqlite3.Connection) -> None:
        db.execute("VACUUM")  # Free pages hold the names of objects that have been deleted.
        with db:
            db.execute("BEGIN IMMEDIATE")
            if not _stored_key(db):  # Another process may have come first.
                self._rewrite(db)

    def encrypt_again(self) -> None:
        """Move the objects of every scope to the cipher's first key."""
        with self.transaction(write=True) as records:
            self._rewrite(records.db)

    def _rewrite(self, db: sqlite3.Connection) -> None:
        """Store every row again under a new seal, and overwrite the pages that held it."""
        assert self.cipher
        old = seal_of(_stored_key(db), self.cipher)
        objects = db.execute("SELECT scope, kind, token, body FROM objects ORDER BY rowid").fetchall()
        addresses = db.execute("SELECT scope, subnet, address, owner FROM addresses").fetchall()
        db.execute("PRAGMA secure_delete = ON")
        for table in ("objects", "addresses", "stretches", "seal"):
            db.execute(f"DELETE FROM {table}")
        db.execute("INSERT INTO seal VALUES (?)", [new_key(self.cipher)])
        records = cache(lambda scope: Records(db, replace(self, scope=scope, catalogue=LocalCatalogue())))
        for scope, kind, token, body in objects:
            records(scope).save(kind, json.loads(self.cipher.decrypt(body)), token)
        for scope, *sealed in addresses:
            records(scope).take_address(*map(old.open, sealed))


def _stored_key(db: sqlite3.Connection) -> bytes | None:
    return next((key for (key,) in db.execute("SELECT key FROM seal").fetchall()), None)


class Records:
    """One scope of the ledger, laid over the catalogue, for the length of a transaction."""

    def __init__(self, db: sqlite3.Connection, ledger: Ledger) -> None:
        self.db, self.project, self.scope, self.catalogue = db, ledger.project, ledger.scope, ledger.catalogue
        self._cipher, self._seal = ledger.cipher, seal_of(_stored_key(db), ledger.cipher)

    @property
    def is_rehearsal(self) -> bool:
        return self.scope != self.project

    def stands_in(self, kind: str, body: CloudObject) -> bool:
        """Whether a rehearsal has this object of the catalogue only in the place of a real cloud's."""
        return self.is_rehearsal and any(offered["id"] == body["id"] for offered in self._offered(kind))

    def save(self, kind: str, body: CloudObject, token: str = "") -> None:
        self.require_own(kind, body["id"])
        links = {key: self._link(value) for key, value in body.items() if key.endswith("_id")}
        links["key"] = self._key(body.get(name) for name in _KEY_FIELDS.get(kind, ("name",)))
        is_generated = GENERATED_ID.fullmatch(body["id"]) and kind not in _SEALED_IDS and ASSUMED not in body
        stored_id = body["id"] if is_generated else self._seal.close(body["id"])
        text = json.dumps(body).encode()
        sealed = self._cipher.encrypt(text) if self._cipher else text
        self.db.execute(
            "INSERT INTO objects VALUES (?, ?, ?, ?, ?, ?) "
            "ON CONFLICT (scope, kind, id) DO UPDATE SET links = excluded.links, body = excluded.body",
            (self.scope, kind, stored_id, token, json.dumps(links), sealed),
        )

    def _link(self, value: object) -> str | None:
        return self._seal.close(value) if isinstance(value, str) else None

    def _key(self, values: Iterable[object]) -> str:
        return self._seal.close(json.dumps(list(values)))

    def _spellings(self, object_id: str) -> tuple[str, str]:
        """An id is sealed if a template chose it, as it does a key pair's."""
        return object_id, self._seal.close(str(object_id))

    def objects(self, kind: str, **filters: object) -> list[CloudObject]:
        """Oldest first."""
        links = {key: value for key, value in filters.items() if key.endswith("_id") and key.isidentifier()}
        # An index serves only a path that is written out.
        conditions = [
            (f"json_extract(links, '$.{key}') = ?", self._link(value)) for key, value in links.items()
        ]
        fields = _KEY_FIELDS.get(kind, ("name",))
        may_hide_stand_in = self.is_rehearsal and kind in self.catalogue.objects
        if filters.keys() >= set(fields) and not may_hide_stand_in:
            # With a plus, a link's own index is not chosen.
            conditions = [(f"+{text}", value) for text, value in conditions if value is not None]
            conditions.append((f"{_KEY} IN (?, '')", self._key(map(filters.get, fields))))
        condition = " AND ".join(["TRUE", *(text for text, _ in conditions)])
        found = [*self._offered(kind), *self._select(kind, condition, *(value for _, value in conditions))]
        latest = {body["id"]: body for body in found}.values()  # A rehearsal may have changed a stand-in.
        return [body for body in latest if all(body.get(key) == value for key, value in filters.items())]

    def count(self, kind: str) -> int:
        query = "SELECT count(*) FROM objects WHERE scope = ? AND kind = ?"
        return int(self.db.execute(query, (self.scope, kind)).fetchone()[0])

    def made(self, kind: str) -> list[CloudObject]:
        """What counts towards a quota: neither what the cloud offers, nor what a rehearsal assumed."""
        return [
            body
            for body in self._select(kind, "TRUE")
            if ASSUMED not in body and not self.stands_in(kind, body)
        ]

    def get(self, kind: str, object_id: str) -> CloudObject | None:
        offered = [body for body in self._offered(kind) if body["id"] == object_id]
        if offered and not self.is_rehearsal:
            return offered[0]
        return next(iter(self._select(kind, "id IN (?, ?)", *self._spellings(object_id)) or offered), None)

    def need(self, kind: str, object_id: str) -> CloudObject:
        if (body := self.get(kind, object_id)) is None:
            raise NotFoundError(f"The {kind} {object_id} could not be found.")
        return body

    def find(self, kind: str, token: str) -> CloudObject | None:
        return next(iter(self.labelled(kind, token)), None)

    def labelled(self, kind: str, token: str) -> list[CloudObject]:
        return self._select(kind, "token = ?", token)

    def remove(self, kind: str, object_id: str) -> None:
        """Forget an object, and free its addresses."""
        query = "DELETE FROM objects WHERE scope = ? AND kind = ? AND id IN (?, ?)"
        self.db.execute(query, (self.scope, kind, *self._spellings(object_id)))
        self.free_addresses(object_id)

    def require_own(self, kind: str, object_id: str) -> None:
        """What stands in for a rehearsal's objects may be the project's own on the real cloud."""
        if not self.is_rehearsal and any(body["id"] == object_id for body in self._offered(kind)):
            raise CloudError(f"The {kind} {object_id} belongs to the cloud, and a project cannot change it.")

    def clear(self) -> None:
        for table in ("objects", "addresses", "stretches", "jobs"):
            self.db.execute(f"DELETE FROM {table} WHERE scope = ?", (self.scope,))

    def has_addresses(self, subnet_id: str) -> bool:
        query = "SELECT 1 FROM addresses WHERE scope = ? AND subnet = ? LIMIT 1"
        return bool(self.db.execute(query, (self.scope, self._seal.close(subnet_id))).fetchall())

    def is_taken(self, subnet_id: str, address: str) -> bool:
        query = "SELECT 1 FROM addresses WHERE scope = ? AND subnet = ? AND address = ?"
        sealed = map(self._seal.close, (subnet_id, address))
        return bool(self.db.execute(query, (self.scope, *sealed)).fetchall())

    def take_lowest(
        self, subnet_id: str, pools: Iterable[tuple[IPAddress, IPAddress]], owner: str
    ) -> str | None:
        """Take the lowest free address of the first pool that has one."""
        stretches = self._stretches(subnet := self._seal.close(subnet_id))
        for start, end in pools:
            known, size = stretches.get(start, 0), int(end) - int(start) + 1
            for step in range(known, size):
                if not self.is_taken(subnet_id, address := str(start + step)):
                    self.take_address(subnet_id, address, owner)
                    self._set_stretch(subnet, start, step + 1)
                    return address
            if known < size:
                self._set_stretch(subnet, start, size)
        return None

    def _stretches(self, sealed_subnet: str) -> dict[IPAddress, int]:
        query = "SELECT start, length FROM stretches WHERE scope = ? AND subnet = ?"
        rows = self.db.execute(query, (self.scope, sealed_subnet))
        return {ip_address(self._seal.open(start)): length for start, length in rows}

    def _set_stretch(self, sealed_subnet: str, start: IPAddress, length: int) -> None:
        key = self.scope, sealed_subnet, self._seal.close(str(start))
        if length:
            self.db.execute("REPLACE INTO stretches VALUES (?, ?, ?, ?)", (*key, length))
        else:
            self.db.execute("DELETE FROM stretches WHERE scope = ? AND subnet = ? AND start = ?", key)

    def take_address(self, subnet_id: str, address: str, owner: str) -> None:
        sealed = map(self._seal.close, (subnet_id, address, owner))
        self.db.execute("INSERT INTO addresses VALUES (?, ?, ?, ?)", (self.scope, *sealed))

    def free_addresses(self, owner: str) -> None:
        held, key = "FROM addresses WHERE owner = ? AND scope = ?", (self._seal.close(owner), self.scope)
        for subnet, address in self.db.execute(f"SELECT subnet, address {held}", key).fetchall():
            freed = int(ip_address(self._seal.open(address)))
            for start, length in self._stretches(subnet).items():
                if 0 <= freed - int(start) < length:
                    self._set_stretch(subnet, start, freed - int(start))
        self.db.execute(f"DELETE {held}", key)

    def job_state(self, job_id: str) -> JobState | None:
        query = "SELECT state FROM jobs WHERE scope = ? AND id = ?"
        row = self.db.execute(query, (self.scope, job_id)).fetchone()
        return row[0] if row else None

    def set_job_state(self, job_id: str, state: JobState) -> None:
        self.db.execute("REPLACE INTO jobs VALUES (?, ?, ?)", (self.scope, job_id, state))

    def _offered(self, kind: str) -> Iterator[CloudObject]:
        is_assumed = self.is_rehearsal and kind == kinds.KEY_PAIR  # The templates may make one of that name.
        return map(dict, () if is_assumed else self.catalogue.objects.get(kind, ()))

    def _select(self, kind: str, condition: str, *values: str | None) -> list[CloudObject]:
        query = f"SELECT body FROM objects WHERE scope = ? AND kind = ? AND {condition} ORDER BY rowid"
        rows = self.db.execute(query, (self.scope, kind, *values))
        return [json.loads(self._cipher.decrypt(body) if self._cipher else body) for (body,) in rows]
