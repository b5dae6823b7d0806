"""Browserbase's own SDK, checking each reply against its types. Only the base URL and the key are ours."""

import pytest
from browserbase import AuthenticationError, BadRequestError, Browserbase, NotFoundError, PermissionDeniedError

from cellwright_plumbing.tokens import read_unverified
from tests.compat.driving import give_file, unzip, visit
from tests.harness.cdp import RawCdp
from tests.harness.waiting import eventually


def connect(stack, key):
    return Browserbase(api_key=key, base_url=f"{stack.url}/compat/browserbase", _strict_response_validation=True)


@pytest.fixture
def bb(stack, workspace):
    with connect(stack, workspace.api_key) as sdk:
        yield sdk


def test_a_session_ends_with_its_client(bb, site):
    session = bb.sessions.create(project_id="an-id-from-before", browser_settings={"viewport": {"width": 900}})
    with RawCdp(session.connect_url) as cdp:
        page = visit(cdp, site.page("<script>console.log('hello')</script>"))
        assert cdp.evaluate(page, "innerWidth") == 900
        assert bb.sessions.retrieve(session.id).status == "RUNNING"
    eventually(lambda: bb.sessions.retrieve(session.id).status == "COMPLETED")
    logs = {log.method: log.request.params for log in bb.sessions.logs.list(session.id)}
    assert logs["Runtime.consoleAPICalled"]["args"][0]["value"] == "hello"
    assert "Network.responseReceived" in logs


def test_keep_alive_listing_debugging_and_release(bb, site):
    session = bb.sessions.create(keep_alive=True, api_timeout=7200, user_metadata={"job": "7"})
    other = bb.sessions.create()
    assert (session.expires_at - session.created_at).total_seconds() == 7200
    assert read_unverified(session.connect_url.partition("ticket=")[2])[1] >= session.expires_at.timestamp() - 1
    with RawCdp(session.connect_url) as cdp:
        visit(cdp, url := site.page("<title>Kept</title>"))
    debug = bb.sessions.debug(session.id, expires_in=60)
    assert ([page.url for page in debug.pages], "/live/" in debug.debugger_fullscreen_url) == ([url], True)
    with RawCdp(debug.ws_url) as cdp:
        assert [page["url"] for page in cdp.pages()] == [url]

    assert [each.id for each in bb.sessions.list(q="user_metadata['job']:'7'")] == [session.id]
    assert bb.sessions.update(session.id, status="REQUEST_RELEASE").status == "COMPLETED"
    listed = {
        status: [each.id for each in bb.sessions.list(status=status)] for status in ("RUNNING", "COMPLETED", "ERROR")
    }
    assert listed == {"RUNNING": [other.id], "COMPLETED": [session.id], "ERROR": []}


def test_uploads_and_downloads(bb, report_page):
    session = bb.sessions.create(keep_alive=True)
    assert unzip(bb.sessions.downloads.list(session.id)) == {}
    bb.sessions.uploads.create(session.id, file=("résumé 1.txt", b"mine"))
    with RawCdp(session.connect_url) as cdp:
        page = visit(cdp, report_page)
        assert give_file(cdp, page, "/tmp/.uploads/résumé 1.txt") == ["résumé 1.txt", "mine"]
        for count in (1, 2):
            cdp.evaluate(page, "document.querySelector('a').click()")
            eventually(lambda: len(unzip(bb.sessions.downloads.list(session.id))) == count)  # noqa: B023
    bb.sessions.update(session.id, status="REQUEST_RELEASE")
    assert unzip(bb.sessions.downloads.list(session.id)) == {"report.csv": b"a,b", "report (1).csv": b"a,b"}


def test_a_context_keeps_a_login(bb, site):
    url, context = site.page(""), bb.contexts.create()
    for persist, expected in ((True, ""), (False, "login=1")):
        session = bb.sessions.create(browser_settings={"context": {"id": context.id, "persist": persist}})
        assert session.context_id == context.id
        with RawCdp(session.connect_url) as cdp:
            page = visit(cdp, url)
            assert cdp.evaluate(page, "document.cookie") == expected
            cdp.evaluate(page, "document.cookie = 'login=1'")
        eventually(lambda: bb.sessions.retrieve(session.id).ended_at)  # noqa: B023
    assert bb.contexts.retrieve(context.id).updated_at > bb.contexts.retrieve(context.id).created_at
    bb.contexts.delete(context.id)
    with pytest.raises(NotFoundError):
        bb.sessions.create(browser_settings={"context": {"id": context.id, "persist": True}})


def test_projects_and_usage(bb, workspace):
    [project] = bb.projects.list()
    assert project.id == bb.projects.retrieve("an-id-from-before").id == workspace.id
    bb.sessions.update(bb.sessions.create().id, status="REQUEST_RELEASE")
    eventually(lambda: bb.projects.usage(project.id).browser_minutes == 1)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"proxies": True}, "managed proxies"),
        ({"browser_settings": {"solve_captchas": True}}, "CAPTCHA"),
        ({"browser_settings": {"viewport": {"width": 1}}}, "viewport.width"),
    ],
)
def test_what_we_lack_is_refused_by_name(bb, options, named):
    with pytest.raises(BadRequestError, match=named):
        bb.sessions.create(**options)


def test_keys_scopes_and_workspaces_hold(stack, bb, admin):
    session = bb.sessions.create()
    reader = admin.post("/v1/keys", json={"name": "r", "scopes": ["sessions:read"]}).json()["key"]
    with pytest.raises(AuthenticationError):
        connect(stack, "bb_live_old").sessions.list()
    with pytest.raises(PermissionDeniedError):
        connect(stack, reader).sessions.update(session.id, status="REQUEST_RELEASE")
    assert connect(stack, reader).sessions.retrieve(session.id).connect_url is None
    with pytest.raises(NotFoundError):
        connect(stack, stack.new_workspace().api_key).sessions.debug(session.id)
    with pytest.raises(BadRequestError, match="not_supported"):
        bb.search.web(query="tea")
