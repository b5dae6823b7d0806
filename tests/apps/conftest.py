import json
import subprocess
from pathlib import Path

import pytest

from tests.harness.apps import PASSWORD, USER
from tests.harness.waiting import eventually

HERE = Path(__file__).parent


@pytest.fixture
def session(client):
    with client.sessions.create(tier="shared", record=False) as opened:
        yield opened


@pytest.fixture(scope="package")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    esbuild = HERE.parents[1] / "node_modules/.bin/esbuild"
    subprocess.run(
        [esbuild, HERE / "pages/codemirror.js", "--bundle", "--log-level=error", f"--outdir={folder}"], check=True
    )
    return folder


@pytest.fixture
def widget(session, site, widgets, built):
    """Opens one of `pages/`, each of which sends its widget's own data to /saved."""
    pages = site.folder(HERE / "pages", "/pages")
    site.folder(built, "/built")
    site.page("", "/saved")
    return lambda name: session.navigate(f"{pages}{name}.html").snapshot


@pytest.fixture
def saved(site):
    return lambda count=1: json.loads(eventually(lambda: site.hits("/saved")[count - 1 :])[-1].body)


@pytest.fixture
def sign_in(session):
    def fill(url, user_field, password_field):
        session.navigate(url)
        if user_field:
            session.fill(f'textbox "{user_field}"', USER)
        session.fill(f'textbox "{password_field}"', PASSWORD)
        return session.press("Enter").snapshot

    return fill
