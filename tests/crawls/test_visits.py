"""How a scrape or a crawl opens one address."""

import base64

import pytest
from aiohttp import web

from cellwright_node.cdp.connection import CdpSession
from cellwright_node.events.stream import Events
from cellwright_node.page.model.changes import Changes
from cellwright_node.page.model.tab import Tab


def test_every_request_of_a_crawl_has_its_user_agent_and_language(client, site):
    pdf = base64.b64decode(client.scrape(site.page("<h1>Report</h1>"), formats=["pdf"]).pdf)
    site.requests.clear()

    def serve(path, body, content_type):
        async def handler(_request):
            return web.Response(body=body, content_type=content_type)

        return site.route(handler, path)

    report = serve("/report.pdf", pdf, "application/pdf")
    sitemap = site.redirect(serve("/map.xml", f"<urlset><url><loc>{report}</loc></url></urlset>", "text/xml"))
    serve("/robots.txt", f"Sitemap: {sitemap}", "text/plain")
    pages = client.crawls.run(site.page("Home", "/"), user_agent="Surveyor/2", locale="de-DE", concurrency=1)
    assert sorted(page.markdown for page in pages) == ["Home", "Report"]
    asked = {(seen.headers["User-Agent"], seen.headers["Accept-Language"][:5]) for seen in site.requests}
    assert asked == {("Surveyor/2", "de-DE")}
    assert len(site.hits("/robots.txt")) == len(site.hits("/map.xml")) == 1


def test_a_page_that_is_not_pictured_keeps_its_size_its_frames_and_its_observers(client, site):
    url = site.page("""<p id=a></p><p id=b></p><p id=c style="position: absolute; top: 650px; left: 1200px">.</p>
    <script>
    requestAnimationFrame(() => a.textContent = [innerWidth, innerHeight, visualViewport.width, document.hidden]);
    new IntersectionObserver(([entry]) => b.textContent = entry.isIntersecting).observe(c)</script>""")
    assert client.scrape(url, formats=["text"]).text.split() == ["1280,720,1280,false", "true", "."]


async def test_a_late_description_of_the_blank_page_does_not_undo_a_navigation():
    session, blank = CdpSession(None, "s"), {"id": "main", "url": "about:blank", "loaderId": "first"}
    tab = Tab("t1", session, {"targetId": "main", "title": "", "url": "about:blank"}, Changes(), Events())
    tab.follow(session)
    arrived = blank | {"url": "http://a.test/", "loaderId": "second"}
    session.receive({"method": "Page.frameNavigated", "params": {"frame": arrived}})
    tab.add_tree(session, {"frame": blank})
    assert tab.url == "http://a.test/"


@pytest.mark.slow
def test_in_a_burst_each_scrape_has_its_own_address(client, site):
    urls = [site.page(f"Page {number}") for number in range(48)]
    results = sorted(client.scrape_many(urls, concurrency=16), key=lambda result: result.index)
    assert [(result.page.url, result.page.markdown) for result in results] == [
        (url, f"Page {number}") for number, url in enumerate(urls)
    ]


@pytest.mark.slow
def test_a_page_that_hangs_gets_another_browser(client, site):
    async def hangs_once(_request):
        script = "<script>onload = () => { for (;;); }</script>" * (len(site.hits("/page")) == 1)
        return web.Response(text=f"<p>Read{script}", content_type="text/html")

    assert client.scrape(site.route(hangs_once, "/page"), timeout_ms=3000).markdown == "Read"
    assert len(site.hits("/page")) == 2


@pytest.mark.slow
def test_a_crawl_in_cells_with_its_frontier_in_postgres(docker_stack, site):
    async def page(request):
        number = int(request.path.rpartition("/")[2])
        links = "".join(f"<a href={n % 20}>On</a>" for n in (0, 2 * number + 1, 2 * number + 2))
        return web.Response(text=f"<h1>Page {number}</h1>{links}", content_type="text/html")

    crawls, start = docker_stack.sdk().crawls, site.route(page, "/tree/*")
    pages = list(crawls.run(f"{start}0"))
    assert sorted(page.url for page in pages) == sorted(f"{start}{number}" for number in range(20))
    assert [page.position for page in pages] == list(range(1, 21))
    assert next(crawls.list(status="succeeded")).complete
