"""One connection to a site's database: opening it, taking turns, and naming what goes wrong."""

import os
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from homing.errors import SiteError
from homing.language.text import user_key

Row = Sequence[Any]
Decoded = TypeVar("Decoded")
_LOCK_WAIT_S = 30
_LEAST_FREE_BYTES = 64 * 1024


class StorageError(SiteError):
    """The database cannot be read or written just now, as when the disk is full."""


class Database:
    """Threads may share it. Every failure is a StorageError."""

    def __init__(self, path: Path) -> None:
        self._path, self._log = path, path.with_name(f"{path.name}-wal")
        self._lock = threading.RLock()
        # Even a reader must make a write-ahead log, unless it is told that nothing can change.
        is_frozen = self.is_read_only() and not self._log.exists()
        address = path.absolute().as_uri() + ("?immutable=1" if is_frozen else "")
        with self._turn():
            self._connection = sqlite3.connect(
                address, _LOCK_WAIT_S, isolation_level=None, check_same_thread=False, uri=True
            )
        self._define_functions()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def run(self, query: str, *parameters: object) -> list[Any]:
        with self._turn():
            return self._connection.execute(query, parameters).fetchall()

    def run_for_each(self, query: str, rows: Iterable[Row]) -> None:
        with self._turn():
            self._connection.executemany(query, rows)

    def run_script(self, script: str) -> None:
        """One statement at a time, since `executescript` would commit the transaction that it is run in."""
        statement = ""
        for line in script.splitlines(keepends=True):
            if sqlite3.complete_statement(statement := statement + line):
                self.run(statement)
                statement = ""

    def value(self, query: str, *parameters: object) -> Any:
        rows = self.run(query, *parameters)
        with self.decoding():
            return rows[0][0]

    def read(self, decode: Callable[[Row], Decoded], query: str, *parameters: object) -> list[Decoded]:
        rows = self.run(query, *parameters)
        with self.decoding():
            return list(map(decode, rows))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and on disk when the block ends."""
        with self._turn(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Queries in the block see one state, whatever another process writes meanwhile."""
        with self._turn():
            self.run("SAVEPOINT reading")
            try:
                yield
            finally:
                self.run("RELEASE reading")

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """SQLite notices damage to its own structure, but not to what a row holds."""
        try:
            yield
        except (ValueError, TypeError, LookupError) as error:
            raise self._failure(_damage(error)) from error

    def check_length(self) -> None:
        """SQLite reads the missing end of a last page as zeros. A log may hold that page whole."""
        is_cut_short = self._path.stat().st_size % self.value("PRAGMA page_size")
        if is_cut_short and not (self._log.exists() and self._log.stat().st_size):
            raise self._failure(_damage("its last page is incomplete"))

    def move_to_memory(self) -> None:
        """Go on with a private copy, which can be changed where the file cannot."""
        with self._turn():
            copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            with closing(self._connection):
                self._connection.backup(copy)
            self._connection = copy
            self._define_functions()

    def _define_functions(self) -> None:
        self._connection.create_function("fold", 1, lambda text: text and user_key(str(text)), deterministic=True)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, UnicodeDecodeError) as error:  # the latter, when SQLite quotes a damaged schema
            raise self._failure(self._cause(error)) from error

    def _failure(self, cause: str) -> StorageError:
        return StorageError(f"Cannot use {self._path}: {cause}.")

    def _cause(self, error: Exception) -> str:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # without the extended code's detail
        if code == sqlite3.SQLITE_BUSY:
            return f"another process has kept it locked for {_LOCK_WAIT_S} s"
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "decode" in str(error):
            return _damage(error)
        if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR) and self._path.exists():
            if self.is_read_only():
                return "it, or its folder, is read-only"
            if shutil.disk_usage(self._path).free < _LEAST_FREE_BYTES:
                return "the disk is full"
        return "the disk is full" if code == sqlite3.SQLITE_FULL else str(error).rstrip(".")

    def is_read_only(self) -> bool:
        return self._path.exists() and not (os.access(self._path, os.W_OK) and os.access(self._path.parent, os.W_OK))


def _damage(sign: object) -> str:
    return f"it is damaged or cut short ({str(sign).rstrip('.'):.100}). Restore the site from a backup"
