import subprocess
from pathlib import Path

import pytest

from tests.harness.services import require

HERE = Path(__file__).parent
ESBUILD = HERE.parent.parent / "node_modules" / ".bin" / "esbuild"


@pytest.fixture(scope="package")
def page_key(stack):
    return stack.new_workspace().api_key


@pytest.fixture(scope="package")
def page_client(stack, page_key):
    return stack.sdk(page_key)


@pytest.fixture
def session(page_client):
    """In the shared tier, which starts fastest and must work among other sessions' pages."""
    with page_client.sessions.create(tier="shared", record=False) as opened:
        yield opened


@pytest.fixture
def show(session, site):
    """Opens some HTML in the session, and returns the snapshot."""
    return lambda html, **options: session.navigate(site.page(html, **options)).snapshot


@pytest.fixture(scope="package")
def libraries():
    require((HERE / "node_modules").is_dir(), "the libraries that pages are built from (`npm ci --prefix tests/page`)")
    return HERE / "node_modules"


@pytest.fixture(scope="package")
def built_apps(libraries, tmp_path_factory):
    folder = tmp_path_factory.mktemp("apps")
    flags = [
        "--bundle",
        "--log-level=error",
        "--jsx=automatic",
        "--tsconfig-raw={}",
        '--define:process.env.NODE_ENV="production"',
    ]
    subprocess.run([ESBUILD, *(HERE / "apps").iterdir(), *flags, f"--outdir={folder}"], check=True)
    return folder


@pytest.fixture
def app(site, built_apps):
    """The URL of a page that runs one of `apps/`."""
    base = site.folder(built_apps, "/apps")

    def page(name, query=""):
        style = f'<link rel=stylesheet href="{base}{name}.css">' if (built_apps / f"{name}.css").exists() else ""
        return (
            site.page(f'<meta charset=utf-8>{style}<div id=app></div><script src="{base}{name}.js"></script>') + query
        )

    return page
