"""Steel's own SDK, checking each reply against its types. Only the base URL and the key are ours."""

import base64

import pytest
from steel import AuthenticationError, BadRequestError, NotFoundError, PermissionDeniedError, Steel

from tests.compat.driving import give_file, unzip, visit
from tests.harness.cdp import RawCdp
from tests.harness.waiting import eventually

PNG = b"\x89PNG"


def connect(stack, key):
    return Steel(steel_api_key=key, base_url=f"{stack.url}/compat/steel", _strict_response_validation=True)


@pytest.fixture
def steel(stack, workspace):
    with connect(stack, workspace.api_key) as sdk:
        yield sdk


def test_sessions_from_creation_to_release(stack, workspace, steel, site):
    session = steel.sessions.create(api_timeout=90_000, dimensions={"width": 800, "height": 600}, user_agent="Mine/1")
    assert (session.status, session.timeout) == ("live", 90_000)
    with RawCdp(f"{session.websocket_url}&apiKey={workspace.api_key}") as cdp:
        page = visit(cdp, url := site.page(""))
        assert cdp.evaluate(page, "[innerWidth, navigator.userAgent]") == [800, "Mine/1"]
    assert [page.url for page in steel.sessions.live_details(session.id).pages] == [url]

    others = [steel.sessions.create().id for _ in range(2)]
    assert steel.sessions.release(session.id).success
    assert steel.sessions.retrieve(session.id).release_reason == "user_requested"
    assert [each.id for each in steel.sessions.list(limit=2)] == [*others[::-1], session.id]
    assert [each.id for each in steel.sessions.list(limit=1, status="released")] == [session.id]
    assert steel.sessions.release_all().success
    assert list(steel.sessions.list(status="live")) == []
    assert workspace.api_key not in stack.log.read_text()


def test_a_context_carries_over_and_so_does_a_profile(steel, site):
    url, read = site.page(""), "[document.cookie, localStorage.a]"
    first = steel.sessions.create(persist_profile=True)
    with RawCdp(first.websocket_url) as cdp:
        cdp.evaluate(visit(cdp, url), "document.cookie = 'login=1'; localStorage.a = 'b'")
    context = eventually(lambda: (found := steel.sessions.context(first.id)).local_storage and found)
    steel.sessions.release(first.id)
    with pytest.raises(PermissionDeniedError, match="profiles:export"):
        steel.sessions.context(first.id)

    assert steel.profiles.get(first.profile_id).status == "READY"
    assert [profile.id for profile in steel.profiles.list().profiles] == [first.profile_id]
    for options in ({"session_context": context}, {"profile_id": first.profile_id}):
        with RawCdp(steel.sessions.create(**options).websocket_url) as cdp:
            assert cdp.evaluate(visit(cdp, url), read) == ["login=1", "b"]


def test_computer_actions(steel, site):
    session = steel.sessions.create()
    url = site.page(
        """<body style="margin:0;height:3000px"><input style="width:200px;height:50px"><script>seen = [];
        onmousedown = onmouseup = e => seen.push([e.x, e.shiftKey])</script>"""
    )
    with RawCdp(session.websocket_url) as cdp:
        page = visit(cdp, url)
        for action, options in [
            ("move_mouse", {"coordinates": [20, 20]}),
            ("click_mouse", {"hold_keys": ["Shift"]}),
            ("type_text", {"text": "wrong"}),
            ("press_key", {"keys": ["ctrl", "a"]}),
            ("type_text", {"text": "right"}),
            ("press_key", {"keys": ["!"], "duration": 0.01}),
            ("drag_mouse", {"path": [[300, 200], [350, 200], [400, 210]]}),
            ("scroll", {"delta_y": 500}),
            ("wait", {"duration": 0.01}),
        ]:
            assert steel.sessions.computer(session.id, action=action, **options).error is None
        assert cdp.evaluate(page, "[document.querySelector('input').value, scrollY, seen]") == [
            *("right!", 500),
            [[20, True], [20, True], [300, False], [400, False]],
        ]
    assert steel.sessions.computer(session.id, action="get_cursor_position").output == "X=400,Y=210"
    assert base64.b64decode(steel.sessions.computer(session.id, action="take_screenshot").base64_image)[:4] == PNG
    assert "viewport" in steel.sessions.computer(session.id, action="click_mouse", coordinates=[9000, 1]).error


def test_files(steel, report_page):
    session, files = steel.sessions.create(), steel.sessions.files
    upload = files.upload(session.id, file=("x", b"mine"), path="docs/notes.txt")
    with RawCdp(session.websocket_url) as cdp:
        page = visit(cdp, report_page)
        cdp.evaluate(page, "document.querySelector('a').click()")
        eventually(lambda: len(files.list(session.id).data) == 2)
        contents = [files.download(file.path, session_id=session.id).read() for file in files.list(session.id).data]
        assert contents == [b"mine", b"a,b"]
        assert unzip(files.download_archive(session.id)) == {"notes.txt": b"mine", "report.csv": b"a,b"}
        assert give_file(cdp, page, upload.path) == ["notes.txt", "mine"]


def test_scrape_screenshot_and_pdf(stack, steel, site):
    url = site.page("<title>News</title><nav>Menu</nav><main><h1>Hello</h1><a href=/more>More</a></main>")
    page = steel.scrape(url=url, format=["markdown", "html", "cleaned_html", "readability"], screenshot=True)
    assert (page.metadata.status_code, page.metadata.title) == (200, "News")
    assert [link.url for link in page.links] == [f"{site.origin}/more"]
    assert "# Hello" in page.content.markdown
    assert ["Menu" in html for html in (page.content.html, page.content.cleaned_html)] == [True, False]
    anyone = stack.http("")
    links = [page.screenshot.url, steel.screenshot(url=url, full_page=True).url, steel.pdf(url=url, delay=10).url]
    assert [anyone.get(link).content[:4] for link in links] == [PNG, PNG, b"%PDF"]
    assert anyone.get(links[0].partition("?")[0]).status_code == 404


@pytest.mark.parametrize(
    ("options", "named"),
    [({"use_proxy": True}, "managed proxies"), ({"solve_captcha": True}, "CAPTCHA")],
)
def test_what_we_lack_is_refused_by_name(steel, options, named):
    with pytest.raises(BadRequestError, match=named):
        steel.sessions.create(**options)


def test_keys_and_workspaces_hold(stack, steel):
    session, stranger = steel.sessions.create(), connect(stack, stack.new_workspace().admin_key)
    with pytest.raises(AuthenticationError):
        connect(stack, "ste-old").sessions.list()
    for call in (stranger.sessions.context, stranger.sessions.release, stranger.sessions.files.list):
        with pytest.raises(NotFoundError):
            call(session.id)
    with pytest.raises(BadRequestError, match="not_supported"):
        steel.sessions.files.delete_all(session.id)
