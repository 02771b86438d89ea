"""The data folder: one SQLite file, whose transactions leave no half-written request behind a kill."""

import base64
import json
import sqlite3
from datetime import datetime
from pathlib import Path

from ropagate.errors import UnusableInput
from ropagate.local.credentials import new_secret
from ropagate.local.persistence.model import StackData, StoredMessage, StoredObject

FILE_NAME = "ropagate.sqlite"
FORMAT = 1

_TABLES = (
    "create table stack (secret text not null)",
    "create table objects (id text primary key, body blob not null, headers text not null, modified text not null)",
    "create table items (id text primary key, item text not null)",
    """create table messages (
        id text primary key, queue text not null, body text not null, attributes text not null, receives int not null
    )""",
)


class DataFolder:
    """Callers take turns. The operating system frees the file's lock however the process ends."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._path.exists():
                self._path.touch(mode=0o600)
            self._db = sqlite3.connect(self._path, timeout=1, isolation_level=None, check_same_thread=False)
        except (OSError, sqlite3.Error) as error:
            raise UnusableInput(f"Cannot keep data in {folder}: {error}.", "Name another with --data-dir.") from None
        try:
            self.secret = self._open()
        except BaseException as error:
            self._db.close()
            raise (self._explain(error) if isinstance(error, sqlite3.Error) else error) from None

    def _open(self) -> str:
        self._db.execute("pragma locking_mode = exclusive")
        self._db.execute("pragma synchronous = full")
        self._db.execute("pragma secure_delete = on")
        with self._db:
            self._db.execute("begin exclusive")
            (found,) = self._db.execute("pragma user_version").fetchone()
            if found > FORMAT:
                cause = f"{self._path} has format {found}, and this release reads up to {FORMAT}."
                raise UnusableInput(cause, "Upgrade ropagate.")
            if found == 0:
                self._create()
            (secret,) = self._db.execute("select secret from stack").fetchone()
        self._db.execute("pragma journal_mode = wal")
        return str(secret)

    def _create(self) -> None:
        for statement in _TABLES:
            self._db.execute(statement)
        self._db.execute("insert into stack values (?)", (new_secret(),))
        self._db.execute(f"pragma user_version = {FORMAT}")

    def _explain(self, error: Exception) -> UnusableInput:
        if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            cause = f"Another ropagate local is using {self._path.parent}."
            return UnusableInput(cause, "Stop it, or name another folder with --data-dir.")
        remedy = "Nothing was changed. Restore it from a backup, or name another folder with --data-dir."
        return UnusableInput(f"Cannot read {self._path}: {error}.", remedy)

    def load(self) -> StackData:
        select = self._db.execute
        try:
            return StackData(
                objects={
                    key: StoredObject(body, json.loads(headers), datetime.fromisoformat(modified))
                    for key, body, headers, modified in select("select * from objects")
                },
                items={key: json.loads(item) for key, item in select("select * from items")},
                messages={
                    key: StoredMessage(queue, body, json.loads(attributes, object_hook=_with_bytes), receives)
                    for key, queue, body, attributes, receives in select("select * from messages order by rowid")
                },
            )
        except (sqlite3.Error, ValueError) as error:
            raise self._explain(error) from None

    def save(self, changed: StackData) -> None:
        with self._db:
            self._db.execute("begin")
            for key, kept in changed.objects.items():
                self._put("objects", key, (kept.body, _json(kept.headers), kept.modified.isoformat()) if kept else ())
            for key, item in changed.items.items():
                self._put("items", key, (_json(item),) if item else ())
            for key, sent in changed.messages.items():
                row = (sent.queue, sent.body, _json(sent.attributes), sent.receives) if sent else ()
                self._put("messages", key, row)

    def _put(self, table: str, key: str, values: tuple[object, ...]) -> None:
        if not values:
            self._db.execute(f"delete from {table} where id = ?", (key,))
        else:
            self._db.execute(f"replace into {table} values (?{', ?' * len(values)})", (key, *values))

    def close(self) -> None:
        self._db.close()


def _json(value: object) -> str:
    return json.dumps(value, default=lambda binary: base64.b64encode(binary).decode())


def _with_bytes(attribute: dict[str, object]) -> dict[str, object]:
    encoded = attribute.get("BinaryValue")
    return {**attribute, "BinaryValue": base64.b64decode(encoded)} if isinstance(encoded, str) else attribute
