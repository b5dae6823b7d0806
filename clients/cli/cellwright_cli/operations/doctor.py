"""`cellwright doctor`: tries each part that the plane depends on, and says what is wrong."""

import secrets
import smtplib
import sys

import uvloop
from redis.exceptions import RedisError
from sqlalchemy.exc import OperationalError

from cellwright.cli.failure import CommandError
from cellwright_cli.embedded.home import Home
from cellwright_cli.embedded.runtime import default_runtime, local_settings
from cellwright_cli.operator import DataDir, is_embedded, on_plane
from cellwright_cli.setup import missing_programs
from cellwright_core.infra.mail.service import USUAL_PORTS, mail_settings, try_mail_server
from cellwright_core.plane import Plane
from cellwright_core.workflows.fleet.health import read_vitals
from cellwright_node.browsers.runtimes.base import START_TIMEOUT_S, RuntimeUnusableError
from cellwright_node.browsers.runtimes.probe import probe_host
from cellwright_protocol.nodes import NodeHealth
from cellwright_wire.errors import CellwrightError


def doctor(*, data_dir: DataDir = None) -> None:
    """Check the database, Redis, the key service, storage, mail, the nodes and the jobs. Exits 1 if any is unwell.

    Each node loads a page in a new browser.
    """
    if is_embedded(data_dir) and not ((folder := Home.existing(data_dir).folder) / "up.json").exists():
        print(f"note  Cellwright is not running from {folder}, so its parts will fail: run `cellwright up`")
        _try_this_machine()
    try:
        sys.exit(not on_plane(data_dir, _examine))
    except OperationalError as error:
        raise CommandError(f"The database cannot be used: {error.orig}") from None


def _try_this_machine() -> None:
    """With no node to ask, what `up` would find."""
    browsers = local_settings()
    docker = default_runtime(browsers) == "docker"
    try:
        if missing := missing_programs(None if docker else browsers):
            raise CommandError(f"it has no {' and no '.join(missing)}: run `cellwright setup`")
        if not docker:
            uvloop.run(probe_host("self", browsers))
        print("ok    this machine: a browser loads a page")
    except (CommandError, RuntimeUnusableError) as error:
        print(f"FAIL  this machine: {error}")


async def _examine(plane: Plane) -> bool:
    healthy = True
    checks = {"Redis": _redis, "key service": _keys, "storage": _storage, "mail": _mail, "nodes": _nodes, "jobs": _jobs}
    print(f"ok    database: {plane.db.engine.dialect.name}, at this release's schema")
    if restore := await plane.pending_restore():
        print(f"note  {restore.notice}")
    for name, check in checks.items():
        try:
            print(f"ok    {name}: {await check(plane)}")
        except (CommandError, CellwrightError, RedisError, OSError) as error:
            print(f"FAIL  {name}: {error}")
            healthy = False
    return healthy


async def _redis(plane: Plane) -> str:
    info = await plane.redis.info()
    if info["maxmemory_policy"] != "noeviction":
        raise CommandError(f"its policy {info['maxmemory_policy']} would drop slots and revocations. Set noeviction.")
    return f"version {info['redis_version']}, using {info['used_memory_human']}"


async def _keys(plane: Plane) -> str:
    return f"it opens {await plane.secrets.check_keyring()} root key versions in use"


async def _storage(plane: Plane) -> str:
    key = f"doctor/{secrets.token_hex(8)}"
    await plane.storage.put_bytes(key, b"probe")
    try:
        if await plane.storage.read(key, 0, 5) != b"probe":
            raise CommandError("it gave back other bytes than it was given")
    finally:
        await plane.storage.delete(key)
    return "it writes, reads and deletes"


async def _mail(_: Plane) -> str:
    settings = mail_settings()
    if settings.smtp_host is None:
        return "no SMTP server is set, so the jobs worker prints each mail"
    server = f"{settings.smtp_host}:{settings.port}"
    try:
        await try_mail_server()
    except OSError as error:
        blocked = settings.port in USUAL_PORTS.values() and not isinstance(error, smtplib.SMTPResponseException)
        hint = " Many clouds block this port. Try CELLWRIGHT_SMTP_PORT=2525, or your provider's other port." * blocked
        raise CommandError(f"{server} takes no mail from here: {error}.{hint}") from None
    return f"{server} takes mail from {settings.mail_from}"


async def _nodes(plane: Plane) -> str:
    fleet = [entry for entry in (await plane.db.read(read_vitals)).nodes if not entry.lost]
    faults = [] if fleet else ["none has registered"]
    for entry in fleet:
        try:
            await plane.nodes.call(entry.node, "GET", "/health", timeout_s=5)
            reply = await plane.nodes.call(entry.node, "POST", "/probe", timeout_s=2 * START_TIMEOUT_S)
        except CellwrightError:
            faults.append(f"{entry.node.id} does not answer at {entry.node.endpoint} with its pinned certificate")
            continue
        health = NodeHealth.model_validate_json(reply)
        if health.error:
            faults.append(f"{entry.node.id} cannot start browsers: {health.error}")
        if not health.registered:
            faults.append(f"{entry.node.id} cannot reach a replica")
    if faults:
        raise CommandError("; ".join(faults))
    used, slots = sum(entry.sessions for entry in fleet), sum(entry.node.capacity for entry in fleet)
    return f"{len(fleet)} up, with {used} of {slots} slots in use, and each loaded a page"


async def _jobs(plane: Plane) -> str:
    vitals = await plane.db.read(read_vitals)
    if vitals.unstarted_tasks:
        raise CommandError(f"no worker has taken {dict(vitals.unstarted_tasks)}. Is `cellwright jobs` running?")
    if vitals.failing_tasks:
        raise CommandError(f"these keep failing, and the workers' log says why: {dict(vitals.failing_tasks)}")
    return "none is late or failing"
