import json
import subprocess
import sys
from pathlib import Path

import pytest

from cellwright.cli.url_lists import read_urls
from tests.harness.stack import COMMAND


@pytest.fixture
def run(stack, workspace, tmp_path):
    env = {
        "CELLWRIGHT_URL": stack.url,
        "CELLWRIGHT_API_KEY": workspace.api_key,
        "HOME": str(tmp_path),
        "LANG": "C.UTF-8",
    }

    def command(*arguments, status=0):
        result = subprocess.run([*COMMAND, *arguments], env=env, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == status, result.stderr + result.stdout
        return result.stdout or result.stderr

    return command


def test_from_open_to_close(run, site, tmp_path):
    assert "cellwright open" in run("snapshot", status=1)
    url = site.page(
        "<label>Name <input id=n></label><button onclick=\"out.append('Hi ' + n.value)\">Greet</button><p id=out>"
    )
    session = json.loads(run("open", url, "--json"))
    assert 'button "Greet" [ref=e2]' in session["snapshot"]
    run("fill", "e1", "-Zoë")
    assert "Hi -Zoë" in run("click", "@e2")
    assert json.loads(run("click", "#absent", "--json", status=1))["results"][0]["error"]["code"] == "not_found"
    run("screenshot", "page.jpg")
    assert (tmp_path / "page.jpg").read_bytes().startswith(b"\xff\xd8")
    assert session["id"] in run("list")
    assert json.loads(run("close", "--json"))["status"] == "closed"
    assert json.loads(run("snapshot", "--json", status=1))["code"] == "session_closed"


def test_a_page_cannot_write_escape_sequences_to_the_terminal(run, site):
    assert "\x1b" not in run("scrape", site.page("<pre>a&#27;[2Jb</pre>"), "--format", "text")


def test_scraping_a_list_into_a_folder(run, site, tmp_path):
    (tmp_path / "urls.txt").write_text(f"{site.page('<h1>One</h1>')}\nnot a url\n")
    lines = run("scrape", "--input", "urls.txt", "--out", "pages", status=1).splitlines()
    good, bad = sorted(map(json.loads, lines), key=lambda record: record["index"])
    assert (tmp_path / good["files"][0]).read_text().strip() == "# One"
    assert (bad["input"], bad["error"]["code"]) == ("not a url", "invalid_request")


@pytest.mark.parametrize(
    "text",
    [
        "https://a.test/x,y\nb.test\n",
        "\ufeff# Mine\r\n\r\n  https://a.test/x,y \r\nb.test",
        'URL\r"https://a.test/x,y"\rb.test\r',
        'Export of Monday\n\nName,Url\nA,"https://a.test/x,y"\n,\n"B, Inc", b.test\n',
        "\tid\t URL \n\t1\thttps://a.test/x,y\n\t2\tb.test\n",
        "sep=;\nlink;note\nhttps://a.test/x,y;\nb.test;fine\n",
    ],
)
def test_url_lists_as_people_save_them(tmp_path, text):
    (tmp_path / "list").write_bytes(text.encode())
    assert read_urls(tmp_path / "list") == ["https://a.test/x,y", "b.test"]


def test_driving_a_browser_imports_no_server_code():
    script = "import sys, cellwright.cli.main, cellwright.cli.session_commands; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=Path.home()).split()
    assert not {"sqlalchemy", "litestar", "aiohttp", "playwright", "mcp", "structlog"} & set(modules)
