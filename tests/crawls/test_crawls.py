import gzip
import json
import signal
import subprocess
import time
from itertools import pairwise

import pytest
from aiohttp import web

from tests.harness.stack import COMMAND
from tests.harness.waiting import eventually
from tests.page.helpers import PYTHON_DOCS


def links(*paths):
    return "".join(f"<a href='{path}'>{path}</a> " for path in paths)


def file(site, path, body):
    async def handler(_request):
        return web.Response(body=body)

    site.route(handler, path)


def paths(site, pages):
    return sorted(page.url.removeprefix(site.origin) for page in pages)


def test_a_site_is_read_once_within_its_rules(stack, workspace, client, admin, site):
    asked = []

    async def busy(_request):
        asked.append(time.monotonic())
        return web.Response(
            text="Now", content_type="text/html", status=200 if asked[1:] else 429, headers={"Retry-After": "1"}
        )

    async def calendar(request):
        month = int(request.query["month"])
        return web.Response(text=f"Month {month} <a href=?month={month + 1}>On</a>", content_type="text/html")

    site.route(busy, "/busy")
    site.route(calendar, "/cal")
    file(site, "/robots.txt", f"User-agent: *\nDisallow: /private\nSitemap: {site.origin}/map.gz".encode())
    file(site, "/map.gz", gzip.compress(f"<urlset><url><loc>{site.origin}/orphan</loc></url></urlset>".encode()))
    site.page("Alone", "/orphan")
    site.page(links("/", "/index.html#top"), "/a")
    first = [
        "/a",
        "/a?utm_source=x",
        site.redirect("/a"),
        "/private",
        "/no",
        "/gone",
        "/busy",
        "/cal?month=1",
        "/x.zip",
    ]
    site.page(links(*first, f"{site.other_origin}/away"), "/")
    admin.post("/v1/webhooks", json={"url": site.page("", "/hook"), "events": ["crawl.succeeded"]}).raise_for_status()

    pages = list(client.crawls.run(site.origin, exclude=["/no"]))
    months = [f"/cal?month={n}" for n in range(1, 5)]
    assert [path.partition("?utm")[0] for path in paths(site, pages)] == [
        "/",
        "/a",
        "/busy",
        *months,
        "/gone",
        "/orphan",
    ]
    assert [(page.status, page.error.code) for page in pages if page.error] == [(404, "http_status")]
    assert not any(map(site.hits, ["/private", "/no", "/away", "/x.zip"]))
    assert asked[1] - asked[0] >= 1
    event = json.loads(eventually(lambda: site.hits("/hook"))[0].body)["data"]
    assert (event["pages_succeeded"], event["pages_failed"], event["complete"]) == (8, 1, True)
    eventually(lambda: stack.sql("SELECT 1 FROM session_usage WHERE workspace_id = :id", id=workspace.id))


def test_a_signed_in_crawl_keeps_its_rate_and_follows_nothing_that_acts(client, site):
    times = []

    async def page(request):
        times.append(time.monotonic())
        unsafe = links("/logout", "/item/1/delete") + "<a href=/bye>Sign out</a><a href=/x data-method=post>X</a>"
        return web.Response(text=request.cookies["sid"] + links("/p/1", "/p/2") + unsafe, content_type="text/html")

    client.profiles.import_state("me", {"cookies": [{"name": "sid", "value": "mine", "domain": "127.0.0.1"}]})
    pages = list(client.crawls.run(site.route(page, "/p/*"), profile="me", requests_per_s=2, concurrency=1))
    assert [page.markdown[:4] for page in pages] == ["mine"] * 3
    assert not any(map(site.hits, ["/logout", "/item/1/delete", "/bye", "/x"]))
    assert times[-1] - times[0] > 0.6
    assert all(page.position + 1 == later.position for page, later in pairwise(pages))


def test_limits_policy_and_cancelling(client, site):
    async def chain(request):
        number = int(request.path.rpartition("/")[2])
        return web.Response(text=links(f"/n/{number + 1}"), content_type="text/html")

    start, crawls = site.route(chain, "/n/*") + "0", client.crawls
    deep = crawls.create(start, max_depth=1, links_only=True, concurrency=1)
    few = crawls.create(start, max_pages=3, concurrency=1)
    barred = crawls.create(start, policy={"allow_domains": ["example.com"]}, concurrency=1)
    assert crawls.cancel(crawls.create(start).id).error.code == "cancelled"
    assert [(crawl.pages_succeeded, crawl.complete) for crawl in map(crawls.wait, (deep.id, few.id))] == [
        (2, True),
        (3, False),
    ]
    assert {page.markdown for page in crawls.pages(deep.id)} == {None}
    assert crawls.wait(barred.id).error.code == "blocked"


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_pythons_documentation_outlasts_a_worker_a_node_and_the_command(make_stack, site, tmp_path):
    stack, start = make_stack(), site.folder(PYTHON_DOCS, "/docs") + "index.html"
    command = [*COMMAND, "crawl", start, "--out", tmp_path, "--main-content", "--exclude", "/docs/_"]
    index = tmp_path / "pages.jsonl"

    def after(count):
        eventually(lambda: index.read_text().count("\n") >= count, 200)

    with subprocess.Popen(command, env=stack.env) as first:
        try:
            after(20)
            stack.kill("jobs")
            after(60)
            stack.kill("node")
            after(100)
        finally:
            first.send_signal(signal.SIGKILL)
    subprocess.run(command, env=stack.env, check=True)
    pages = [json.loads(line) for line in index.read_text().splitlines()]
    assert {page["status"] for page in pages if "error" in page} <= {404}
    read = [page["url"].partition("/docs/")[2] for page in pages if "error" not in page]
    unlinked = {"distutils/_setuptools_disclaimer.html", "distutils/packageindex.html", "distutils/uploading.html"}
    on_disk = {str(path.relative_to(PYTHON_DOCS)) for path in PYTHON_DOCS.rglob("*.html")}
    assert len(read) == len(set(read))
    assert on_disk - set(read) <= unlinked | {"includes/wasm-notavail.html"}
    assert "json.dumps(" in next(tmp_path.rglob("library/json.md")).read_text()
