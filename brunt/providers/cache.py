"""Answers kept between scans, in one SQLite file. Prompts are stored only as hashes."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from brunt.errors import BruntError
from brunt.providers.base import Provider, Request

Stored = TypeVar("Stored", bound=BaseModel)

MOST_BYTES = 64 * 2**20
LOCK_WAIT = 1.0  # seconds; another scan holds the lock for a millisecond or so

# The table's name carries the format's version.
_TABLE = """CREATE TABLE IF NOT EXISTS answers_v2 (
    key TEXT PRIMARY KEY, used REAL NOT NULL, answer TEXT NOT NULL)"""
_ROW_OVERHEAD = 200  # bytes: the key twice, the times and SQLite's own
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def default_cache_path(env: Mapping[str, str]) -> Path:
    folder = Path(env.get("XDG_CACHE_HOME", ""), "brunt")
    if not folder.is_absolute():
        import platformdirs

        folder = platformdirs.user_cache_path("brunt", appauthor=False)
    if not folder.is_absolute():  # it would land in the repository under review
        folder = Path.home() / ".cache" / "brunt"
    return folder / "answers.sqlite3"


def cache_key(provider: Provider, request: Request, sample: int) -> str:
    options = provider.options
    who = [provider.name, provider.destination, provider.model, options.effort, options.max_tokens]
    what = [request.system, request.prompt, request.schema, sample]
    return hashlib.sha256(json.dumps(who + what).encode()).hexdigest()


class AnswerCache:
    """An error sets `problem` and counts as a miss.

    Each call opens the file anew, so scans share it freely and there is nothing to close.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem: str | None = None
        self._used: set[str] = set()

    def get(self, key: str, shape: type[Stored]) -> Stored | None:
        for (text,) in self._read("SELECT answer FROM answers_v2 WHERE key = ?", key):
            with suppress(ValidationError):
                self._used.add(key)
                return shape.model_validate_json(text)
        return None

    def put(self, answers: Mapping[str, BaseModel]) -> None:
        rows = [(key, time.time(), each.model_dump_json()) for key, each in answers.items()]
        self._write("REPLACE INTO answers_v2 VALUES (?, ?, ?)", rows)

    def delete(self, keys: Iterable[str]) -> None:
        self._write("DELETE FROM answers_v2 WHERE key = ?", [(key,) for key in keys])

    def tidy(self) -> None:
        """Mark what was read as just used, and drop the least recently used beyond the limit."""
        rows = [(time.time(), key) for key in self._used]
        self._write("UPDATE answers_v2 SET used = ? WHERE key = ?", rows)
        with self._noting_problems():
            if self.path.is_file() and self.path.stat().st_size > MOST_BYTES:
                with self._connect() as database:
                    database.execute("DROP TABLE IF EXISTS answers_v1")
                    database.execute(
                        """DELETE FROM answers_v2 WHERE key IN (SELECT key FROM (
                            SELECT key, SUM(length(CAST(answer AS BLOB)) + ?)
                                OVER (ORDER BY used DESC, key) AS total FROM answers_v2
                        ) WHERE total > ?)""",
                        (_ROW_OVERHEAD, MOST_BYTES // 2),
                    )

    def clear(self) -> int:
        """Delete every answer, and say how many there were."""
        rows = self._read("SELECT count(*) FROM answers_v2 WHERE key > ?", "")
        try:
            self.path.unlink(missing_ok=True)
        except OSError as error:
            raise BruntError(f"cannot clear the cache at {self.path}: {error.strerror}") from None
        return int(rows[0][0]) if rows else 0

    def _read(self, query: str, key: str) -> list[Any]:
        with self._noting_problems():
            if self.path.exists():
                with self._connect() as database:
                    return database.execute(query, (key,)).fetchall()
        return []

    def _write(self, statement: str, rows: list[Any]) -> None:
        if not rows:
            return
        with self._noting_problems():
            if not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)  # answers quote the user's code
            with self._connect() as database:
                database.executemany(statement, rows)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        wait = 0 if self.problem else LOCK_WAIT  # a stuck lock is waited for once, not per answer
        database = sqlite3.connect(self.path, timeout=wait, isolation_level="IMMEDIATE")
        with closing(database):
            database.execute("PRAGMA synchronous = OFF")  # a power cut may cost us the cache
            if not database.execute("PRAGMA page_count").fetchone()[0]:
                database.execute("PRAGMA auto_vacuum = FULL")  # deleting shrinks the file
            database.execute(_TABLE)
            with database:
                yield database

    @contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self.problem = f"the cache at {self.path} could not be used: {error}"
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
                with suppress(OSError):
                    self.path.unlink()
                    self.problem = f"the cache at {self.path} was damaged, and was started afresh"
