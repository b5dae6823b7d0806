"""Screenshots, PDFs, content and logs."""

# ruff: noqa: E501 - pages are written in place

import io

import pytest
from aiohttp import web
from PIL import Image

from cellwright_wire.errors import CellwrightError
from tests.harness.waiting import eventually


def test_a_page_20000_px_tall_is_pictured_whole_or_scaled(stack, page_key, session, show):
    show(
        '<body style="margin: 0"><div style="height: 19900px; background: red"></div><div style="height: 100px; background: blue"></div>'
    )
    whole = Image.open(io.BytesIO(session.screenshot(full_page=True))).convert("RGB")
    assert (whole.size, whole.getpixel((9, 17_000)), whole.getpixel((9, 19_990))) == (
        (1280, 20_000),
        (255, 0, 0),
        (0, 0, 255),
    )
    reply = stack.http(page_key).get(
        f"{session.path}/screenshot", params={"full_page": True, "max_side": 2000, "format": "webp"}
    )
    assert (Image.open(io.BytesIO(reply.content)).size, reply.headers["Cellwright-Scale"]) == ((128, 2000), "0.1")
    session.scroll(dy=20_000)
    clip = Image.open(io.BytesIO(session.screenshot(clip=(0, 700, 50, 500)))).convert("RGB")
    assert (clip.size, clip.getpixel((1, 1))) == ((50, 20), (0, 0, 255))
    with pytest.raises(CellwrightError, match="1280 by 720"):
        session.screenshot(clip=(5000, 0, 5, 5))


def test_pdf(session, show):
    show("<h1>Invoice</h1>")
    document = session.pdf(paper="a4")
    assert document.startswith(b"%PDF")
    assert b"/MediaBox [0 0 59" in document


def test_content_keeps_tables_and_links_and_takes_in_frames_and_shadow_roots(session, site, show):
    inner = site.page("<p>Framed <a href=/in>link</a></p>", other=True)
    show(
        f"""<nav><a href=/home>Home</a></nav><main><h1>Prices</h1><p hidden>Unseen</p><x-note></x-note>
        <table><tr><th>Item<th>Cost<tr><td><a href=/tea>Tea</a><td>3 | 4</table><pre>if a:\n    b()</pre><iframe src="{inner}"></iframe></main>
        <script>document.querySelector('x-note').attachShadow({{mode: 'open'}}).innerHTML = '<p>Shadowed</p>'</script>"""
    )
    assert session.content(main_content=True).content.split("\n\n") == [
        "# Prices",
        "Shadowed",
        f"| Item | Cost |\n| --- | --- |\n| [Tea]({site.origin}/tea) | 3 \\| 4 |",
        "```\nif a:\n    b()\n```",
        f"Framed [link]({site.other_origin}/in)",
    ]
    assert (
        session.content("text").content
        == "Home\n\nPrices\n\nShadowed\n\nItem\tCost\nTea\t3 | 4\n\nif a:\n    b()\n\nFramed link"
    )
    html = session.content("html").content
    assert all(part in html for part in ('<template shadowrootmode="open"><p>Shadowed', "Framed", "Unseen"))


def test_content_comes_in_pages_that_join_up(session, show):
    show("".join(f"<p>Paragraph {n} 😀</p>" for n in range(100)))
    pages = [session.content(max_chars=300)]
    session.evaluate("document.body.prepend('Changed')")
    while pages[-1].next_cursor:
        pages.append(session.content(max_chars=300, cursor=pages[-1].next_cursor))
    assert "".join(map(str, pages)) == "\n\n".join(f"Paragraph {n} 😀" for n in range(100))


def test_console_and_network_are_listed_and_new_errors_counted(session, site):
    moved = site.redirect("/absent")
    step = session.navigate(
        site.page(
            f"Hi<script>console.log('%cn=%d', 'color: red', 1, {{a: 'b'}}, [null]); fetch('{moved}'); null.x</script>"
        )
    )
    assert (step.console_errors, step.network_errors, session.act([]).console_errors) == (1, 1, 0)
    logged, thrown = session.console().data
    assert (logged.level, logged.text, logged.tab) == ("log", "n=1 {a: 'b'} [null]", "t1")
    assert thrown.text.startswith("Uncaught TypeError")
    first = session.network(limit=2)
    requests = [*first.data, *session.network(cursor=first.next_cursor).data]
    assert [(request.type, request.status) for request in requests] == [
        ("document", 200),
        ("fetch", 302),
        ("fetch", 404),
    ]
    assert eventually(lambda: session.network(errors=True).data)[0].url.endswith("/absent")


def test_a_scrape_gets_every_format_whole(api, site):
    async def gone(_request):
        html = '<title>Gone</title><meta name=description content="No more"><h1>Sorry</h1><a href=/a>Home</a><a href=/a></a>'
        return web.Response(text=html, status=410, content_type="text/html")

    formats = ["markdown", "text", "html", "links", "screenshot", "pdf"]
    page = api.post("/v1/scrape", json={"url": site.route(gone), "formats": formats}).json()
    assert (page["title"], page["status"], page["description"], page["text"]) == (
        "Gone",
        410,
        "No more",
        "Sorry\n\nHome",
    )
    assert page["links"] == [{"url": f"{site.origin}/a", "text": "Home"}]
    assert [page[name][:5] for name in ("markdown", "html", "screenshot", "pdf")] == [
        "# Sor",
        "<html",
        "iVBOR",
        "JVBER",
    ]
