"""Runs transactions for async callers. Each is a plain function of a connection, run whole on one thread."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, create_engine, event, make_url

P = ParamSpec("P")
T = TypeVar("T")

AfterCommit = Callable[[list[tuple[str, str]]], None]
"""Takes the (queue, id) of each task that a transaction added."""


class Database:
    def __init__(self, url: str, pool_size: int = 5, after_commit: AfterCommit | None = None) -> None:
        address = make_url(url)
        self._sqlite = address.get_backend_name() == "sqlite"
        self._after_commit = after_commit
        if self._sqlite:
            self.engine = create_engine(
                address, pool_size=pool_size + 1, hide_parameters=True, connect_args={"timeout": 30}
            )
            event.listen(self.engine, "connect", _prepare_sqlite)
        else:
            self.engine = create_engine(
                address.set(drivername="postgresql+psycopg"),
                pool_size=pool_size,
                max_overflow=0,
                pool_pre_ping=True,
                hide_parameters=True,
                # Prepared statements do not survive a transaction pooler.
                connect_args={"connect_timeout": 3, "prepare_threshold": None, "tcp_user_timeout": 10_000},
            )
        self._readers = ThreadPoolExecutor(pool_size, "sql")
        # SQLite takes one writer at a time, and a queue is fairer and quicker than its sleep-and-retry.
        self._writers = ThreadPoolExecutor(1, "sql-writer") if self._sqlite else self._readers

    async def read(self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def run() -> T:
            with self.engine.connect() as conn:
                return query(conn, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._readers, run)

    async def write(self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """One transaction, on disk before this returns."""
        return await self._write(lambda conn: change(conn, *args, **kwargs), "FULL")

    async def write_unsynced(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Like `write`, but a power cut may undo it on SQLite. For facts about browsers that would die in that cut."""
        return await self._write(lambda conn: change(conn, *args, **kwargs), "NORMAL")

    def close(self) -> None:
        self._readers.shutdown()
        self._writers.shutdown()
        self.engine.dispose()

    async def _write(self, change: Callable[[Connection], T], synchronous: str) -> T:
        def run() -> T:
            added: list[tuple[str, str]] = []
            with self.engine.begin() as conn:
                conn.info["tasks"] = added
                driver = conn.connection.driver_connection
                if isinstance(driver, sqlite3.Connection):
                    driver.execute(f"PRAGMA synchronous={synchronous}")
                    # A transaction that starts as a reader fails, without waiting, if another writes first.
                    driver.execute("BEGIN IMMEDIATE")
                result = change(conn)
            if added and self._after_commit:
                self._after_commit(added)
            return result

        return await asyncio.get_running_loop().run_in_executor(self._writers, run)


def _prepare_sqlite(driver: sqlite3.Connection, _record: object) -> None:
    driver.isolation_level = None
    driver.execute("PRAGMA foreign_keys=ON")
    driver.execute("PRAGMA secure_delete=FAST")
