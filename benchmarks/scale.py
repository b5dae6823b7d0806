"""Each feature at one size and at ten times that. Time may grow no faster than the job, so no ratio should pass 10."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from pathlib import Path

from aiohttp import web

from benchmarks.arena import Arena
from benchmarks.timing import Contender, Row, Stopwatch, race, until_quiet
from cellwright import Session
from cellwright_core.domains.sessions.repository import label_digests
from cellwright_core.domains.sessions.tables import session_labels, sessions
from cellwright_core.infra.database.schema import now
from cellwright_wire.ids import new_id
from cellwright_wire.sessions import SessionOptions
from tests.harness.stack import COMMAND


def tenfold(work: str, large: int, sized: Callable[[int], Contender], rounds: int = 3, warm_up: int = 0) -> Row:
    row = Row(work, target="10× or less")
    sizes = ({f"{large:,}": sized(large)}, {f"{large // 10:,}": sized(large // 10)})
    return race(row, *sizes, rounds, until_quiet, warm_up=warm_up)


def timing(call: Callable[[], object]) -> Contender:
    def run(timed: Stopwatch) -> None:
        with timed():
            assert call()

    return run


def large_pages(arena: Arena) -> Iterator[Row]:
    def rows(count: int) -> str:
        cells = (f"<tr><td>Item {n}<td><a href=#{n}>Open {n}</a><td><button>Buy</button>" for n in range(count // 6))
        return f"<table>{''.join(cells)}</table><button id=last>Needle</button>"

    def frames(count: int) -> str:
        forms = (arena.site.page(f"<input aria-label='Field {n}'>", other=n % 2 == 0) for n in range(count))
        return "".join(f"<iframe src='{url}' width=100 height=40></iframe>" for url in forms)

    reads: dict[str, Callable[[Session], object]] = {
        "Default snapshot": lambda session: session.snapshot().snapshot,
        "`find`": lambda session: "Needle" in session.snapshot(find="Needle").snapshot,
        "Click and snapshot": lambda session: session.click("#last").ok,
        "Markdown": lambda session: session.content(max_chars=2_000_000).content,
    }
    with ExitStack() as held:
        create = arena.docker.sdk().sessions.create
        pages = {n: held.enter_context(create(arena.site.page(rows(n)))) for n in (200_000, 20_000)}
        for name, read in reads.items():
            yield tenfold(f"{name}, by elements", 200_000, lambda n, read=read: timing(partial(read, pages[n])))
        framed = {n: held.enter_context(create(arena.site.page(frames(n)))) for n in (50, 5)}
        yield tenfold(
            "Snapshot, by frames",
            50,
            lambda n: timing(lambda: framed[n].snapshot().snapshot.count("Field") == n),
            5,
            1,
        )


def large_data(arena: Arena) -> Iterator[Row]:
    client = arena.docker.sdk()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def download(megabytes: int) -> Contender:
            with (folder / f"{megabytes}.bin").open("wb") as file:
                file.truncate(megabytes * 2**20)

            async def serve(_request: web.Request) -> web.FileResponse:
                return web.FileResponse(folder / f"{megabytes}.bin", headers={"Content-Disposition": "attachment"})

            page = arena.site.page(f"<a href='{arena.site.route(serve)}'>Get</a>")

            def run(timed: Stopwatch) -> None:
                with client.sessions.create(page) as session, timed():
                    session.click("a")
                    session.wait(download=True, timeout_ms=100_000)
                    saved = session.download(session.files()[0].id, folder / "saved")
                assert saved.stat().st_size == megabytes * 2**20
                saved.unlink()

            return run

        yield tenfold("Download and fetch a file, by MB", 500, download, 3, 1)

    def profile(megabytes: int) -> Contender:
        database = """new Promise(done => { const open = indexedDB.open('d');
            open.onupgradeneeded = () => open.result.createObjectStore('s');
            open.onsuccess = () => { const work = open.result.transaction('s', 'readwrite'), s = work.objectStore('s');
            %s; const count = s.count(); work.oncomplete = () => done(count.result) } })"""
        fill = f"for (let n = 0; n < {megabytes * 100}; n++) s.put(crypto.randomUUID().repeat(278), n)"

        def run(timed: Stopwatch) -> None:
            options = {"name": new_id("pro")}
            session = client.sessions.create(arena.small_page, profile=options)
            session.evaluate(database % fill)
            with timed():
                assert session.close().profile_saved
                session = client.sessions.create(arena.small_page, profile=options | {"save": False})
            assert session.evaluate(database % "") == megabytes * 100
            session.close()

        return run

    yield tenfold("Save a profile and open it again, by MB", 20, profile, 1)


def many(arena: Arena) -> Iterator[Row]:
    client = arena.docker.sdk()

    def steps(count: int) -> Contender:
        def run(timed: Stopwatch) -> None:
            with client.sessions.create(arena.small_page) as session, timed():
                for _ in range(count):
                    step = session.click("button")
            assert f"Count {count}" in (step.snapshot or "")

        return run

    yield tenfold("One session, by steps", 5000, steps, 1)

    def crowd(count: int) -> Contender:
        def agent(session: Session) -> bool:
            return all(session.click("button").ok for _ in range(10))

        def run(timed: Stopwatch) -> None:
            with ExitStack() as held, ThreadPoolExecutor(count) as threads:
                opened = [held.enter_context(client.sessions.create(arena.small_page)) for _ in range(count)]
                until_quiet()
                with timed():
                    assert all(threads.map(agent, opened))

        return run

    yield tenfold("Ten steps each, by concurrent sessions", 50, crowd, 1)

    def scraping(count: int) -> Contender:
        return timing(lambda: all(result.page for result in client.scrape_many([arena.small_page] * count)))

    yield tenfold("`scrape_many`, by URLs", 300, scraping, 1)


def long_lists(arena: Arena) -> Iterator[Row]:
    stack = arena.stack("process", warm=0)
    template = {"key_id": "key", "node_id": "local", "region": "default", "status": "closed"}
    template_row = template | {
        "options": SessionOptions().model_dump(),
        "created_at": now(),
        "expires_at": now() + timedelta(1),
    }
    [rare] = label_digests({"kind": "rare"})
    keys = {}
    for count in (1_000_000, 100_000):
        workspace = stack.new_workspace()
        keys[count] = stack.http(workspace.api_key)
        with stack.db.engine.begin() as conn:
            conn.exec_driver_sql("BEGIN")
            for _ in range(count // 10_000):
                rows = [template_row | {"id": new_id("ses"), "workspace_id": workspace.id} for _ in range(10_000)]
                conn.execute(sessions.insert(), rows)
                conn.execute(
                    session_labels.insert(), {"workspace_id": workspace.id, "digest": rare, "session_id": rows[0]["id"]}
                )
    for name, query in {
        "": "",
        " by status": "?status=running",
        " by metadata": "?metadata.kind=rare&limit=10",
    }.items():
        yield tenfold(
            f"List sessions{name}, by rows",
            1_000_000,
            lambda n, query=query: timing(lambda: keys[n].get(f"/v1/sessions{query}").is_success),
            5,
            1,
        )


def command_line(arena: Arena) -> Iterator[Row]:
    with arena.docker.sdk().sessions.create(arena.small_page) as session:
        command = [*COMMAND, "click", "button", "--session", session.id]
        run = timing(lambda: subprocess.check_output(command, env=arena.docker.env))
        bare = timing(lambda: subprocess.run([sys.executable, "-c", "pass"], env=arena.docker.env, check=True))
        row = Row("`cellwright click`, the whole process", target="6×")
        yield race(row, {"CLI": run}, {"`python -c pass`": bare}, arena.rounds)
