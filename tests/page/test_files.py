"""Files reach the page and come back from it, with no shared disk."""

# ruff: noqa: E501 - pages are written in place

import hashlib

import psutil
import pytest
from aiohttp import web

from cellwright.downloads import free_path
from cellwright_node.browsers.runtimes.exchange import Exchange
from cellwright_node.page.model.files import safe_name
from tests.harness.processes import browser_id_of
from tests.harness.waiting import eventually
from tests.page.helpers import attachment, failure

REPORT = "const report = async (files) => document.title = (await Promise.all([...files].map(async (f) => [f.name, f.size, await f.text()]))).join('|');"


def upload_and_download(session, site, tmp_path):
    source = tmp_path / 'Résumé "1".txt'
    source.write_text("hello")
    link = site.route(attachment(b"a,b\n", "données.csv"))
    session.navigate(
        site.page(f'<input type=file onchange="report(files)"><a href="{link}">Get</a><script>{REPORT}</script>')
    )
    assert source.name in session.upload("input", source).snapshot
    eventually(lambda: session.evaluate("document.title") == f"{source.name},5,hello")
    (file,) = session.click("a").downloads
    assert (file.name, file.size, file.status, file.kind) == ("données.csv", 4, "complete", "download")
    assert session.download(file.id, tmp_path).read_bytes() == b"a,b\n"
    assert [(file.name, file.kind) for file in session.files()] == [
        (source.name, "upload"),
        ("données.csv", "download"),
    ]


def test_an_upload_and_a_download(session, site, tmp_path):
    upload_and_download(session, site, tmp_path)


def test_an_upload_and_a_download_in_a_sealed_cell(docker_stack, site, tmp_path):
    with docker_stack.sdk().sessions.create() as session:
        upload_and_download(session, site, tmp_path)


def test_uploads_through_a_chooser_and_a_drop_zone(session, show):
    show(
        f"""<button onclick="Object.assign(document.createElement('input'), {{type: 'file', multiple: true, onchange: (e) => report(e.target.files)}}).click()">Pick</button>
        <div id=zone ondragover="event.preventDefault()" ondrop="event.preventDefault(); report(event.dataTransfer.files)">Drop</div>
        <input type=file hidden><p>Text</p><script>{REPORT}</script>"""
    )
    first, second = session.add_file(b"1", "a.txt"), session.add_file(b"", "b.txt")
    session.upload("button", first, second)
    eventually(lambda: session.evaluate("document.title") == "a.txt,1,1|b.txt,0,")
    session.upload("#zone", first)
    eventually(lambda: session.evaluate("document.title") == "a.txt,1,1")
    assert failure(session, "upload", selector="input", files=[first.id, second.id]).code == "invalid_value"
    assert failure(session, "upload", selector="input", files=["/etc/hostname"]).code == "not_found"
    step = session.act([{"type": "upload", "selector": "p", "files": [first.id]}])
    assert (step.failure.code, len(step.tabs), step.url.startswith("http")) == ("wrong_element", 1, True)


def test_every_way_to_start_a_download(session, site, show):
    async def inline_pdf(_request):
        return web.Response(body=b"%PDF-1.4\n", content_type="application/pdf")

    pdf, named = site.route(inline_pdf, "/paper.pdf"), site.route(attachment(b"x", "tab.bin"))
    show(
        f"""<a id=pdf href="{pdf}">PDF</a> <a id=blank target=_blank href="{named}">Tab</a> <a id=attribute download=page.html href="{site.page("x")}">Save</a>
        <button onclick="Object.assign(document.createElement('a'), {{download: 'made.txt', href: window.URL.createObjectURL(new Blob(['x']))}}).click()">Make</button>"""
    )
    for selector, name in {
        "#pdf": "paper.pdf",
        "#blank": "tab.bin",
        "#attribute": "page.html",
        "button": "made.txt",
    }.items():
        step = session.click(selector)
        assert ([(file.name, file.status) for file in step.downloads], len(step.tabs)) == ([(name, "complete")], 1)
    assert session.navigate(pdf).downloads[0].name == "paper.pdf"


def test_a_download_by_a_playwright_client_and_another_after_it_has_left(page_client, site):
    url = site.page(f'<a href="{site.route(attachment(b"12345", "remote.bin"))}">Get</a>')
    with page_client.sessions.create(url=url) as session:
        with session.playwright() as page:
            page.click("a")
            assert session.wait(download=True).results[0].value["size"] == 5
            theirs = page.context.browser.new_context().new_page()
            theirs.goto(url)
            theirs.click("a")
            eventually(lambda: [file.status for file in session.files()] == ["complete"] * 2)
        assert session.click("a", tab="t1").downloads[-1].status == "complete"


@pytest.mark.slow
def test_a_large_download_is_streamed(stack, session, site, show, tmp_path):
    piece, pieces = bytes(range(256)) * 4096, 500

    async def large(request):
        response = web.StreamResponse(headers={"Content-Disposition": "attachment"})
        await response.prepare(request)
        for _ in range(pieces):
            await response.write(piece)
        return response

    def memory():
        parents = [psutil.Process(stack.pid(child)) for child in ("node", "api-0")]
        return sum(process.memory_info().rss for process in (*parents, *parents[1].children()))

    show(f'<a href="{site.route(large)}">Get</a>')
    before = memory()
    step = session.act([{"type": "click", "selector": "a"}, {"type": "wait", "download": True}], timeout_ms=100_000)
    saved = session.download(step.results[1].value["id"], tmp_path / "large")
    assert memory() - before < 100 * 2**20
    expected = hashlib.md5()
    for _ in range(pieces):
        expected.update(piece)
    with saved.open("rb") as stream:
        assert hashlib.file_digest(stream, "md5").digest() == expected.digest()
    saved.unlink()


def test_bad_uploads_are_refused_clearly(api):
    path = f"/v1/sessions/{api.post('/v1/sessions', json={'tier': 'shared'}).json()['id']}/files"
    cut = {
        "content": b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\nabc',
        "headers": {"Content-Type": "multipart/form-data; boundary=b"},
    }
    for request in ({"json": {}}, {"files": {"other": ("a", b"x")}}, cut):
        assert "field `file`" in api.post(path, **request).json()["detail"]
    twice = [api.post(path, files={"file": ("../../a.txt", b"x")}, headers={"Idempotency-Key": "k"}) for _ in range(2)]
    assert [reply.status_code for reply in twice] == [201, 201]
    assert [file["name"] for file in api.get(path).json()["data"]] == ["a.txt"]


@pytest.mark.parametrize(
    ("name", "safe"), [("..", "file"), ("C:\\x\\a\n.txt", "a_.txt"), ("é" * 300 + ".pdf", "é" * 118 + ".pdf")]
)
def test_names_are_made_safe(name, safe):
    assert safe_name(name) == safe


def test_a_saved_download_stays_in_its_folder_and_replaces_nothing(tmp_path):
    (tmp_path / "a.txt").touch()
    assert [free_path(tmp_path, name).name for name in ("a.txt", "../b", ".bashrc")] == ["a (1).txt", "_b", "bashrc"]


def test_a_link_in_the_download_folder_is_not_followed(tmp_path):
    exchange = Exchange(tmp_path / "exchange", tmp_path)
    (tmp_path / "private").write_text("x")
    (exchange.downloads / "name").symlink_to(tmp_path / "private")
    with pytest.raises(OSError, match="symbolic"):
        exchange.take("name", tmp_path / "copy", 100)


def test_what_a_browser_leaves_in_its_download_folder_is_measured(tmp_path):
    exchange = Exchange(tmp_path / "exchange", tmp_path)
    (exchange.downloads / "link").symlink_to(tmp_path)
    for name in "ab":
        (exchange.downloads / name).write_bytes(b"x" * 2**20)
    assert exchange.excess(3 * 2**20, 3) is None
    assert exchange.excess(2**20, 3) == "over 1048576 bytes"
    assert exchange.excess(3 * 2**20, 2) == "over 2 files"
    (exchange.downloads / "folder").mkdir()
    assert exchange.excess(3 * 2**20, 4) == "a folder"


@pytest.mark.parametrize("tier", ["isolated", "shared"])
def test_a_cell_that_fills_its_download_folder_is_removed(docker_stack, tier):
    sessions = docker_stack.sdk(docker_stack.new_workspace().api_key).sessions
    with docker_stack.sdk().sessions.create() as stranger:
        session = sessions.create(tier=tier)
        folder = docker_stack.data / "node" / "browsers" / browser_id_of(docker_stack, session.id)
        [downloads] = folder.glob("exchange/*/downloads")
        for name in "ab":  # Each is within the limit on one file. They are sparse, and take no room here.
            with (downloads / name).open("wb") as file:
                file.truncate(3 * 2**30)
        assert eventually(lambda: session.refresh().end_reason, 30) == "disk_limit"
        eventually(lambda: not folder.exists(), 30)
        assert stranger.evaluate("1") == 1
    with sessions.create(tier=tier) as successor:
        assert successor.evaluate("1") == 1
