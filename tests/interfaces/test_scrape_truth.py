import base64
import io
import json

import pytest
from aiohttp import web
from PIL import Image

from cellwright import CellwrightError
from cellwright.cli.failure import CommandError
from cellwright.cli.url_lists import read_urls
from cellwright_core.domains.profiles.playwright import from_storage_state, left_out_of, parse_logins
from tests.page.helpers import PYTHON_DOCS, slowly

STORY = "".join(
    f"<p>Part {n} of the story, told at some length, with commas, clauses and a full stop." for n in range(14)
)


def serve(site, body, content_type, path=None):
    async def handler(_request):
        return web.Response(body=body, headers={"Content-Type": content_type})

    return site.route(handler, path)


def test_files_give_their_text_or_a_typed_error(client, site):
    pdf = base64.b64decode(client.scrape(site.page("<h1>Annual report</h1>"), formats=["pdf"]).pdf)
    page = client.scrape(url := serve(site, pdf, "application/pdf", "/a.pdf"))
    assert (page.url, page.markdown, page.content_type) == (url, "Annual report", "application/pdf")
    assert url in client.scrape(site.page(f"<p>See<embed src={url}>")).markdown
    for content_type, encoding in [("text/csv; charset=latin-1", "latin-1"), ("application/json", "utf-8")]:
        assert client.scrape(serve(site, '"é,1"'.encode(encoding), content_type)).markdown == '"é,1"'
    for body, content_type in [(b"PK\3\4\0", "application/zip"), (b"%PDF-1.4 no", "application/pdf")]:
        with pytest.raises(CellwrightError, match="unsupported_content"):
            client.scrape(serve(site, body, content_type))


def test_it_waits_for_the_pages_requests_and_says_if_they_never_ended(client, site):
    script = f"fetch('{site.route(slowly('Arrived', 3.6))}').then(r => r.text()).then(t => p.textContent = t)"
    url = site.page(f"<p id=p>Loading…<script>alert(1); {script}</script>")
    results = [client.scrape(url), client.scrape(url, timeout_ms=1500)]
    assert [(page.markdown, page.settled) for page in results] == [("Arrived", True), ("Loading…", False)]


def test_lazy_images_are_in_a_full_page_screenshot(client, site):
    red = serve(
        site,
        b"<svg xmlns='http://www.w3.org/2000/svg'><rect width='99' height='99' fill='red'/></svg>",
        "image/svg+xml",
    )
    watch = f"new IntersectionObserver(([e]) => e.isIntersecting && (i.src = '{red}?2')).observe(i)"
    url = site.page(f"""<body style=margin:0><div style=height:9000px></div><img
    loading=lazy src={red} width=99 height=99
    ><img id=i width=99 height=99><script>{watch}</script>""")
    shot = client.scrape(url, formats=["screenshot"], full_page=True).screenshot
    picture = Image.open(io.BytesIO(base64.b64decode(shot))).convert("RGB")
    assert [picture.getpixel((x, 9020)) for x in (20, 120)] == [(255, 0, 0)] * 2


@pytest.mark.parametrize(
    ("html", "kept", "dropped"),
    [
        (
            "<nav>Home</nav><div><h1>Widget</h1><p>It costs 42.</div><article>Nice.</article>",
            ["Widget", "42"],
            ["Home"],
        ),
        (
            f"""<meta property=og:type content=article><div><a href=/>World</a></div>
            <div><div class=share>Tweet it</div>
            {STORY}<table><tr><th>Year<tr><td>1999</table><p>Read more: <a href=/x>Another tale entirely</a></div>
            <div id=comments><p>First, and rude with it.</div><div>Weather today</div>""",
            ["Part 0", "Part 13", "1999"],
            ["World", "Tweet", "Another tale", "rude", "Weather"],
        ),
        (f"<h1>Kettle</h1><div><b>$19.99</b></div><div>{STORY}</div>", ["Kettle", "19.99", "Part 13"], []),
        (
            f"<div><div class=post>{STORY}</div><div class=post>A short reply that helps a great deal</div></div>",
            ["reply"],
            [],
        ),
    ],
    ids=["product beside a review", "story", "price", "forum"],
)
def test_main_content(client, site, html, kept, dropped):
    text = client.scrape(site.page(html), main_content=True).markdown
    assert [part for part in kept + dropped if part in text] == kept


def test_main_content_of_real_documentation_keeps_code_tables_and_footnotes(client, site):
    text = client.scrape(site.folder(PYTHON_DOCS, "/docs") + "library/json.html", main_content=True).markdown
    assert all(part in text for part in ("json.dumps(", "| object", "errata for RFC 7159"))
    assert "Previous topic" not in text


def test_links_are_printed_alike_for_one_url_and_for_two(stack, site):
    url = site.page("<a href=/x>X</a>")
    assert stack.cli("scrape", url, url, "--format", "links").stdout == f"{site.origin}/x\n" * 2


@pytest.mark.parametrize("row", ["{},Alpha", "{}\tAlpha", "Alpha;{}", '"{}","Alpha, Inc"', "7,{},x"])
def test_a_list_with_columns_and_no_heading(tmp_path, row):
    urls = ["http://a.test/u/a", "http://a.test/u/b"]
    (tmp_path / "urls.csv").write_text("\n".join(map(row.format, urls)))
    assert read_urls(tmp_path / "urls.csv") == urls


def test_a_list_that_could_be_read_two_ways_is_refused(tmp_path):
    (tmp_path / "urls.txt").write_text("http://a.test/u/a,Alpha\nhttp://a.test/u/b,Beta\n")
    with pytest.raises(CommandError, match="one URL or two columns"):
        read_urls(tmp_path / "urls.txt")


def test_cookie_files():
    cookie = {"name": "sid", "value": "abc", "domain": ".a.test", "path": "/", "httpOnly": True, "secure": True}
    exported = cookie | {"domain": "a.test", "hostOnly": False, "expirationDate": 1999999999, "storeId": None}
    newer = {"cookies": [cookie | {"expires": 1999999999}], "credentials": [{"id": "x"}]}
    netscape = "# Netscape HTTP Cookie File\r\n#HttpOnly_a.test\tTRUE\t/\tTRUE\t1999999999\tsid\tabc\r\n"
    for file in (json.dumps([exported]), json.dumps(newer), netscape):
        assert from_storage_state(parse_logins(file.encode())).cookies == [cookie | {"expires": 1999999999}]
    assert left_out_of(parse_logins(json.dumps(newer).encode())) == ["passkeys"]
    with pytest.raises(CellwrightError, match="Line 1 is not a cookie"):
        parse_logins(b"a.test\tsid\tabc")
