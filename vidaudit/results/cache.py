"""Measurements by file content, so that nothing is measured twice. It can be deleted at no loss but time."""

import io
import sqlite3
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import polars as pl

from vidaudit.errors import AuditError, StoreError
from vidaudit.results.folder import Results

_FORMAT_VERSION = 1


CacheEntry = tuple[str, str, bytes]  # owner, key and value


class Cache:
    def __init__(self, results: Results | None) -> None:
        """Without a results folder, it lives in memory."""
        self._path = results and results.path / f"cache-v{_FORMAT_VERSION}.sqlite"
        self._lock = threading.Lock()
        try:
            self._open()
        except StoreError:
            self._database.close()
            for suffix in ("", "-wal", "-shm"):
                Path(f"{self._path}{suffix}").unlink(missing_ok=True)
            self._open()

    def _open(self) -> None:
        if self._path:
            self._path.touch(0o600)
        self._database = sqlite3.connect(
            self._path or ":memory:", check_same_thread=False, isolation_level=None, timeout=60
        )
        for setting in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON"):
            self._run(f"PRAGMA {setting}")
        self._run("CREATE TABLE IF NOT EXISTS entries (owner TEXT, key TEXT, value BLOB, PRIMARY KEY (owner, key))")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._database.close()

    def get(self, owner: str, key: str) -> bytes | None:
        """`owner` is the SHA-256 of a file or, for what is known by name, of its path, size and time."""
        rows = self._run("SELECT value FROM entries WHERE owner = ? AND key = ?", owner, key)
        return rows[0][0] if rows else None

    def put(self, owner: str, key: str, value: bytes) -> None:
        self._run("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", owner, key, value)

    def entries(self, owners: Iterable[str]) -> set[CacheEntry]:
        return {entry for owner in owners for entry in self._run("SELECT * FROM entries WHERE owner = ?", owner)}

    def get_table(self, owner: str, key: str) -> pl.DataFrame | None:
        stored = self.get(owner, key)
        return pl.read_parquet(io.BytesIO(stored)) if stored else None

    def put_table(self, owner: str, key: str, table: pl.DataFrame) -> None:
        buffer = io.BytesIO()
        table.write_parquet(buffer, statistics=False)
        self.put(owner, key, buffer.getvalue())

    def forget(self, owners: Iterable[str]) -> None:
        for owner in owners:
            self._run("DELETE FROM entries WHERE owner = ?", owner)
        self._run("PRAGMA wal_checkpoint(TRUNCATE)")

    def keep_only(self, sha256s: set[str]) -> None:
        """Forget all but these files, by content and by name."""
        names = self._run("SELECT owner, value FROM entries WHERE key = 'sha256'")
        kept = sha256s | {name for name, sha256 in names if sha256.decode() in sha256s}
        self.forget({owner for (owner,) in self._run("SELECT DISTINCT owner FROM entries")} - kept)

    def _run(self, statement: str, *values: object) -> list[tuple]:
        try:
            with self._lock:
                return self._database.execute(statement, values).fetchall()
        except sqlite3.OperationalError as error:
            raise AuditError(f"{self._path}: {error}. Free some disk space, and run again") from error
        except sqlite3.DatabaseError as error:
            raise StoreError(f"{self._path}: {error}. Delete it, which costs only time, and run again") from error
