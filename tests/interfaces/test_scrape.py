import base64
import re

import pytest
from aiohttp import web

from cellwright import AsyncCellwright, CellwrightError
from tests.harness.waiting import eventually

ARTICLE = """<title>Prices</title><nav><a href=/home>Home</a></nav>
<main><h1>Prices</h1><table><tr><th>Item<th>Cost<tr><td>Tea<td>3</table><p>See <a href=/terms>the terms</a>.</main>"""


def test_every_format_in_one_call(client, site):
    page = client.scrape(site.page(ARTICLE), formats=["markdown", "html", "links", "screenshot", "pdf"])
    assert (page.title, page.status) == ("Prices", 200)
    assert "Tea" in page.markdown
    assert f"[the terms]({site.origin}/terms)" in page.markdown
    assert "<table>" in page.html
    assert [link.url for link in page.links] == [f"{site.origin}/home", f"{site.origin}/terms"]
    assert base64.b64decode(page.screenshot).startswith(b"\x89PNG")
    assert base64.b64decode(page.pdf).startswith(b"%PDF")
    assert "Home" not in client.scrape(site.page(ARTICLE), main_content=True).markdown


def test_the_status_is_the_sites_own(client, site):
    async def gone(_request):
        return web.Response(status=410, text="<h1>Gone</h1>", content_type="text/html")

    page = client.scrape(site.route(gone))
    assert (page.status, page.markdown.strip()) == (410, "# Gone")


def test_it_waits_when_asked(client, site):
    url = site.page("<p>Soon<script>setTimeout(() => document.body.innerHTML = '<h2>Late</h2>', 1300)</script>")
    assert "Late" in client.scrape(url, wait={"selector": "h2"}).markdown


def test_a_scrape_is_metered_and_under_policy_but_not_listed(stack, workspace, admin, client, site):
    key = admin.post("/v1/keys", json={"name": "narrow", "policy": {"allow_domains": ["example.com"]}}).json()["key"]
    with pytest.raises(CellwrightError, match=r"blocked.*allow_domains"):
        stack.sdk(key).scrape(site.page(""), policy={"allow_domains": ["127.0.0.1"]})
    assert site.requests == []
    assert list(client.sessions.list()) == []
    eventually(lambda: stack.sql("SELECT 1 FROM session_usage WHERE workspace_id = :id", id=workspace.id))


def test_many_urls_each_get_a_result_within_the_workspaces_limit(stack, site):
    urls = [site.page(f"<h1>{number}</h1>") for number in range(12)] + ["ftp://nowhere"]
    results = stack.sdk(stack.new_workspace(max_sessions=3).api_key).scrape_many(iter(urls), concurrency=5)
    *pages, bad = sorted(results, key=lambda result: result.index)
    assert [result.page.markdown.strip() for result in pages] == [f"# {number}" for number in range(12)]
    assert bad.error.code == "invalid_request"


async def test_many_urls_asynchronously(stack, workspace, site, capsys):
    urls = [site.page(f"<title>{number}</title>") for number in range(4)]
    async with AsyncCellwright(stack.url, workspace.api_key) as client:
        titles = {
            result.url: result.page.title async for result in client.scrape_many(urls, concurrency=2, progress=True)
        }
    assert titles == {url: str(number) for number, url in enumerate(urls)}
    assert re.search("4/4 .* 0 failed", capsys.readouterr().err)
