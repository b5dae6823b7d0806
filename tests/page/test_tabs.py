"""Tabs, popups and dialogs. Nothing that is stuck freezes the session."""

# ruff: noqa: E501 - pages are written in place

from concurrent.futures import ThreadPoolExecutor

import pytest

from cellwright_wire.errors import CellwrightError
from tests.harness.waiting import eventually, throughout
from tests.page.helpers import failure, ref


@pytest.mark.parametrize(
    "opening",
    ["document.title = confirm('Sure?')", "setTimeout(() => document.title = confirm('Sure?'), 100)"],
    ids=["during", "after"],
)
def test_a_confirm_is_in_the_reply_and_can_be_answered(session, show, opening):
    show(f'<button onclick="{opening}">Delete</button>')
    step = session.click("button")
    assert (step.dialog.type, step.dialog.message) == ("confirm", "Sure?")
    assert failure(session, "click", selector="button").code == "dialog_open"
    with pytest.raises(CellwrightError, match="dialog_open"):
        session.screenshot()
    step = session.answer_dialog(False)
    assert (step.dialog, step.title) == (None, "false")
    assert session.act([{"type": "click", "selector": "button"}, {"type": "dialog"}]).title == "true"
    assert failure(session, "dialog").code == "not_found"


def test_a_dialog_as_a_page_loads_and_a_prompt_in_a_frame(session, site):
    inner = site.page("<button onclick=\"this.textContent = prompt('Name?', 'Ada')\">Ask</button>", other=True)
    assert (
        session.navigate(site.page(f'<script>alert("Hi")</script><iframe src="{inner}"></iframe>')).dialog.message
        == "Hi"
    )
    session.answer_dialog()
    assert session.click("button").dialog.default_text == "Ada"
    assert 'button "Grace"' in session.answer_dialog(text="Grace").snapshot


def test_beforeunload_is_asked_after_a_click_but_not_of_navigate(session, site, show):
    away = site.page("Away")
    html = f'<a href="{away}">Leave</a><script>onbeforeunload = (event) => event.preventDefault()</script>'
    show(html)
    assert session.click("a").dialog.type == "beforeunload"
    assert "Leave" in session.answer_dialog(False).snapshot
    session.click("a")
    assert session.answer_dialog().url == away
    show(html)
    session.click((500, 500))
    assert session.navigate(away).snapshot == "- text: Away"


def test_a_sign_in_popup_is_reported_driven_and_hands_the_focus_back(session, site, show):
    popup = site.page(
        "<title>Sign in</title><button onclick=\"opener.postMessage('Ada', '*'); window.close()\">Allow</button>",
        other=True,
    )
    show(
        f"""<button onclick="window.open('{popup}', '', 'width=400')">Log in</button><script>onmessage = (e) => document.body.append(e.data)</script>"""
    )
    step = session.click("button")
    assert [(tab.id, tab.active, tab.opener) for tab in step.tabs] == [("t1", False, None), ("t2", True, "t1")]
    assert (step.url, step.title) == (popup, "Sign in")
    assert session.click(ref(step.snapshot, "Allow")).ok
    step = session.wait(text="Ada")
    assert [(tab.id, tab.active) for tab in step.tabs] == [("t1", True)]


def test_tabs_open_switch_and_close(session, site, show):
    other = site.page("Other")
    link = ref(show(f'<a href="{other}" target=_blank>Open</a>'), "Open")
    assert session.click(link).snapshot == "- text: Other"
    assert [tab.active for tab in session.click(link, modifiers=["Control"]).tabs] == [False, False, True]
    assert session.new_tab(site.page("Fourth")).results[0].value == {"tab": "t4"}
    assert "Open" in session.snapshot(tab="t1").snapshot
    assert session.switch_tab("t2").url == other
    assert "t1, t2, t3, t4" in failure(session, "switch_tab", tab="t9").message
    step = session.act([{"type": "close_tab"}] * 4)
    assert [(tab.id, tab.url) for tab in step.tabs] == [("t5", "about:blank")]


def test_a_spinning_tab_times_out_and_is_closed_past_the_queue(session, site, show):
    show("<p>Calm</p>")
    session.new_tab(
        site.page("<button onclick=\"navigator.sendBeacon('/spinning'); for (;;);\">Spin</button>", other=True)
    )
    with ThreadPoolExecutor() as threads:
        stuck = threads.submit(session.act, [{"type": "click", "selector": "button"}], timeout_ms=60_000)
        eventually(lambda: site.hits("/spinning"))
        assert session.snapshot(tab="t1").snapshot == "- text: Calm"
        queued = session.act([{"type": "evaluate", "expression": "1"}], timeout_ms=100)
        assert (queued.failure.code, "did not run" in queued.failure.message) == ("timeout", True)
        assert session.close_tab("t2").snapshot == "- text: Calm"
        assert stuck.result(20).failure.code == "tab_closed"


def test_a_spinning_tab_recovers_by_a_reload(session, show):
    show('<button onclick="for (;;);">Spin</button>')
    step = session.act([{"type": "click", "selector": "button"}], timeout_ms=500)
    assert (step.failure.code, step.settled) == ("timeout", False)
    assert "Spin" in session.reload().snapshot


def test_closing_the_session_does_not_wait_for_an_action(session, site):
    with ThreadPoolExecutor() as threads:
        actions = [{"type": "navigate", "url": site.page("x", "/began")}, {"type": "wait", "ms": 100_000}]
        waiting = threads.submit(session.act, actions, timeout_ms=110_000)
        eventually(lambda: site.hits("/began"))
        session.close()
        with pytest.raises(CellwrightError, match="session_closed"):
            waiting.result(20)


def test_sessions_in_one_browser_see_nothing_of_each_other(page_client, session, site, show):
    with page_client.sessions.create(tier="shared", record=False) as neighbour:
        show(
            f"""<a download=a.txt href="data:,hi" onclick="console.log('mine'); window.open('{site.page("Popup")}')">Go</a>"""
        )
        assert len(session.click("a").tabs) == 2
        eventually(session.files)
        assert [tab.url for tab in neighbour.act([]).tabs] == ["about:blank"]
        assert (neighbour.files(), neighbour.console().data, neighbour.network().data) == ([], [], [])


def test_what_follows_a_dialog_is_waited_for_however_late_the_answer(session, show):
    show(
        """<button onclick="confirm('Sure?') && setTimeout(() => this.textContent = 'Deleted', 200)">Delete</button>"""
    )
    session.click("button")
    throughout(4.2, lambda: session.act([]).dialog)  # Longer than a page stays armed after an action.
    assert "Deleted" in session.answer_dialog().snapshot
