"""Fixtures for every test. Most tests share one `stack`, each in a workspace of its own."""

import os
from contextlib import ExitStack, closing
from pathlib import Path
from unittest import mock

import pytest
from aiosmtpd.controller import Controller
from hypothesis import settings

from cellwright_cli.cell import cell_image_exists
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.migrate import migrate
from cellwright_core.infra.settings import PlaneSettings
from cellwright_core.plane import open_plane
from tests.harness import apps
from tests.harness.inbox import Inbox
from tests.harness.services import Postgres, require
from tests.harness.site import Site
from tests.harness.stack import Stack

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """Two replicas, SQLite and the process runtime. A test that breaks something takes `make_stack` instead."""
    with closing(Stack(tmp_path_factory.mktemp("stack"), "--capacity", "60", replicas=2, warm=2)) as running:
        yield running


@pytest.fixture(scope="session")
def docker_stack(tmp_path_factory, postgres, cell_image):
    """As in production: Postgres and sealed cells."""
    env = {"CELLWRIGHT_DATABASE_URL": postgres.new_database()}
    with closing(Stack(tmp_path_factory.mktemp("docker"), runtime="docker", env=env)) as running:
        yield running


@pytest.fixture
def make_stack(tmp_path_factory):
    with ExitStack() as cleanup:
        yield lambda *flags, **options: cleanup.enter_context(
            closing(Stack(tmp_path_factory.mktemp("own"), *flags, **options))
        )


@pytest.fixture(scope="session")
def cell_image():
    require(cell_image_exists(), "a Docker engine with the cell image (`cellwright cell build`)")


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/test.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def db(database_url):
    """A migrated database of each kind, with nothing else running."""
    with closing(Database(database_url)) as database:
        migrate(database.engine)
        yield database


@pytest.fixture
async def plane(stack):
    """The shared stack's stores, for calling services directly."""
    with mock.patch.dict(os.environ, stack.plane_environment):
        async with open_plane(PlaneSettings()) as opened:
            yield opened


@pytest.fixture(scope="session")
def inbox():
    box = Inbox()
    server = Controller(box, hostname="127.0.0.1", port=box.port)
    server.start()
    yield box
    server.stop()


def _app_fixture(name, app):
    @pytest.fixture(scope="session", name=name)
    def running():
        with closing(app()) as started:
            yield started

    return running


_django = _app_fixture("django", apps.Django)
_gitea = _app_fixture("gitea", apps.Gitea)
_jupyterlab = _app_fixture("jupyterlab", apps.JupyterLab)
_datasette = _app_fixture("datasette", apps.Datasette)


@pytest.fixture
def widgets(site):
    """The URL below which the libraries in `tests/apps/package.json` are served, such as `sortablejs/Sortable.js`."""
    folder = Path(__file__).parent / "apps" / "node_modules"
    require(folder.is_dir(), "the widgets (`npm ci --prefix tests/apps`)")
    return site.folder(folder, "/widgets")


@pytest.fixture
def site():
    with closing(Site()) as server:
        yield server


@pytest.fixture
def workspace(stack):
    """A new workspace on the shared stack. Its sessions are closed after the test."""
    made = stack.new_workspace()
    yield made
    with stack.http(made.admin_key) as http:
        for session in http.get("/v1/sessions", params={"status": "running"}).json().get("data", []):
            http.delete(f"/v1/sessions/{session['id']}")


@pytest.fixture
def client(stack, workspace):
    """The SDK, with an agent's key."""
    with stack.sdk(workspace.api_key) as sdk:
        yield sdk


@pytest.fixture
def api(stack, workspace):
    """Plain HTTP, with an agent's key."""
    with stack.http(workspace.api_key) as http:
        yield http


@pytest.fixture
def admin(stack, workspace):
    """Plain HTTP, with a key that has every scope."""
    with stack.http(workspace.admin_key) as http:
        yield http
