"""A reply waits for the work that its action caused, and for nothing else."""

# ruff: noqa: E501 - pages are written in place

import asyncio

import pytest
from aiohttp import web

from tests.page.helpers import failure, never, slowly

SHOW = "const show = (text) => out.textContent = text;"


def test_an_image_that_never_loads_holds_nothing(session, site):
    step = session.navigate(site.page(f'<img src="{site.route(never)}"><button>Go</button>'))
    assert step.settled
    assert 'button "Go"' in step.snapshot


@pytest.mark.parametrize("delay", [300, 1200])
def test_a_shell_that_draws_itself_late_is_waited_for(show, delay):
    assert "Ready" in show(f"<div id=app></div><script>setTimeout(() => app.textContent = 'Ready', {delay})</script>")


def test_a_search_that_debounces_fetches_and_renders_is_in_the_same_reply(session, site, show):
    results = site.route(slowly("Three results", 0.2))
    show(
        f"""<input><p id=out>None</p><script>{SHOW} let timer; oninput = () => {{ clearTimeout(timer);
        timer = setTimeout(async () => {{ const text = await (await fetch('{results}')).text(); requestAnimationFrame(() => show(text)) }}, 200) }}</script>"""
    )
    step = session.type("tea", "input")
    assert step.settled
    assert "Three results" in step.snapshot
    assert len(site.hits(results.removeprefix(site.origin))) == 1


def test_each_kind_of_caused_work_is_waited_for(session, site, show):
    text, script = (
        site.route(slowly("xhr done", 0.15)),
        site.route(slowly("show('script done')", 0.15, "text/javascript")),
    )
    frame = site.route(slowly("<p>frame done</p>", 0.15), other=True)
    work = {
        "xhr": f"const r = new XMLHttpRequest(); r.open('GET', '{text}'); r.onload = () => setTimeout(show, 50, r.response); r.send()",
        "script": f"document.head.append(Object.assign(document.createElement('script'), {{src: '{script}'}}))",
        "frame": f"document.body.append(Object.assign(document.createElement('iframe'), {{src: '{frame}'}}))",
        "message": "const c = new MessageChannel(); c.port1.onmessage = () => setTimeout(show, 50, 'message done'); c.port2.postMessage(0)",
        "transition": "out.ontransitionend = () => show('transition done'); out.style.marginLeft = '99px'",
    }
    buttons = "".join(f'<button id={name} onclick="{code}">{name}</button>' for name, code in work.items())
    show(f"<p id=out style='transition: margin .2s'>None</p>{buttons}<script>{SHOW}</script>")
    for name in work:
        assert f"{name} done" in session.click(f"#{name}").snapshot


def test_polling_spinners_and_streams_hold_nothing(session, site, show):
    async def stream(request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        while True:
            await response.write(b"data: x\n\n")
            await asyncio.sleep(0.02)

    feed, hang, quick = site.route(stream), site.route(never), site.route(slowly("x", 0.03))
    show(
        f"""<style>@keyframes turn {{ to {{ rotate: 1turn }} }}</style><p style="animation: turn 1s infinite">Busy</p>
        <button onclick="new EventSource('{feed}'); setTimeout(() => {{}}, 5000); spin(); tick()">Go</button><script>
        function spin() {{ requestAnimationFrame(spin) }} function tick() {{ setTimeout(tick, 100) }}
        setInterval(() => setTimeout(() => {{}}, 900), 5); setInterval(() => window.hung ??= fetch('{hang}'), 10);
        new EventSource('{feed}').onmessage = () => setTimeout(() => {{}}, 900);
        (async () => {{ for (;;) {{ await (await fetch('{quick}')).text(); await new Promise((go) => setTimeout(go, 60)) }} }})()</script>"""
    )
    assert session.click("button").settled


def test_work_that_does_not_end_is_reported_as_unsettled(session, site, show):
    show(f"""<button onclick="fetch('{site.route(never)}')">Go</button>""")
    step = session.click("button")
    assert (step.ok, step.settled) == (True, False)
    assert session.hover("button").settled


def test_a_click_follows_a_slow_navigation_and_a_script_redirect(session, site, show):
    last = site.page("<title>Last</title>Here", other=True)
    slow = site.route(slowly(f"<script>setTimeout(() => location = '{last}', 50)</script>", 0.4))
    show(f'<form action="{slow}" method=post><button>Send</button></form>')
    step = session.click("button")
    assert (step.url, step.title, step.snapshot) == (last, "Last", "- text: Here")


def test_links_that_lead_nowhere_return(session, site, show):
    async def no_content(_request):
        return web.Response(status=204)

    hrefs = ["#part", "javascript:void 0", "mailto:a@example.com", site.route(no_content)]
    show("".join(f'<a id=a{n} href="{href}">x</a> ' for n, href in enumerate(hrefs)))
    assert all(session.click(f"#a{n}", timeout_ms=10_000).settled for n in range(len(hrefs)))


def test_history(session, site):
    first, second = site.page("One"), site.page("Two")
    session.navigate(first)
    session.navigate(second)
    session.evaluate("history.pushState(0, '', '#more')")
    assert [session.back().url, session.back().snapshot, session.forward().url] == [second, "- text: One", second]
    session.navigate(first)
    assert session.reload().snapshot == "- text: One"
    assert failure(session, "forward").code == "navigation_failed"
    assert session.navigate(f"{site.origin}/absent").results[0].value == {"status": 404}


def test_a_site_that_never_answers_times_out_and_leaves_the_old_page_usable(session, site, show):
    show("<p>Old</p>")
    assert session.act([{"type": "navigate", "url": site.route(never)}], timeout_ms=300).failure.code == "timeout"
    assert session.snapshot().snapshot == "- text: Old"


def test_each_kind_of_wait(session, site, show):
    inner = site.page(
        "<p id=p>Working</p><script>onmessage = () => setTimeout(() => p.innerHTML = '<b>All  done</b>', 100)</script>",
        other=True,
    )
    show(f'<iframe src="{inner}"></iframe>')
    start = (
        "void (t = setInterval(() => { clearInterval(t); frames[0].postMessage(0, '*'); location.hash = 'next' }, 200))"
    )
    waits = [{"url": "127.0.0.1*#next"}, {"text": "all done"}, {"text_gone": "Working"}, {"selector": "b"}, {"ms": 1}]
    assert session.act([{"type": "evaluate", "expression": start}, *({"type": "wait", **wait} for wait in waits)]).ok
    step = session.act([{"type": "wait", "text": "Absent"}], timeout_ms=200)
    assert (step.failure.code, "'Absent'" in step.failure.message) == ("timeout", True)


def test_evaluate_gives_json_or_the_scripts_error(session):
    values = {
        "{a: [1]}": {"a": [1]},
        "await 1": 1,
        "() => 2": 2,
        "Promise.resolve(3)": 3,
        "let x = 4; x": 4,
        "undefined": None,
        "NaN": None,
        "new Set([5])": [5],
        "'\\ud800'": "\ufffd",
    }
    assert {source: session.evaluate(source) for source in values} == values
    for source, cause in {"nope": "ReferenceError", "window": "circular", "Promise.reject(Error('No'))": "No"}.items():
        refused = failure(session, "evaluate", expression=source)
        assert (refused.code, cause in refused.message) == ("script_error", True)
    assert failure(session, "evaluate", expression="'x'.repeat(9e6)").code == "too_large"
    assert session.act([{"type": "evaluate", "expression": "for (;;);"}], timeout_ms=300).failure.code == "timeout"
    assert session.evaluate("1") == 1


def test_a_script_that_leaves_its_page_gives_its_result_or_says_why_not(session, site, show):
    slow = site.route(slowly("Next", 0.3))
    show("First")
    assert session.evaluate(f"Promise.resolve().then(() => (location = '{slow}', 7))") == 7
    lost = failure(session, "evaluate", expression=f"new Promise(() => location = '{site.page('', other=True)}')")
    assert "moved on" in lost.message


def test_a_scripts_declarations_last_and_may_be_repeated(session):
    assert [session.evaluate(source) for source in ("const n = 1; n", "const n = 2; n", "n + 1")] == [1, 2, 3]


async def echo_late(request):
    socket = web.WebSocketResponse()
    await socket.prepare(request)
    async for message in socket:
        if message.data != "ignore":
            await asyncio.sleep(0.15)
            await socket.send_str(f"Answer to {message.data}")
    return socket


def test_an_answer_over_a_socket_is_in_the_same_reply_even_after_one_was_ignored(session, site, show):
    show(
        f"""<button id=ask onclick="s.send(++n)">Ask</button><button id=tell onclick="s.send('ignore')">Tell</button><p id=out>
        <script>{SHOW} n = 0; s = new WebSocket('{site.route(echo_late).replace("http", "ws")}'); s.onopen = () => show('Open');
        s.onmessage = (event) => setTimeout(() => show(event.data), 50)</script>"""
    )
    session.wait(text="Open")
    assert "Answer to 1" in session.click("#ask").snapshot
    assert session.click("#tell").settled
    session.click("#ask")
    session.wait(text="Answer to 2")
    assert "Answer to 3" in session.click("#ask").snapshot


def test_a_workers_answer_is_in_the_same_reply(session, show):
    show(
        f"""<button onclick="w.postMessage(1)">Go</button><p id=out><script>{SHOW}
        w = new Worker(URL.createObjectURL(new Blob(['onmessage = () => setTimeout(() => postMessage("Worked"), 100)'])));
        w.onmessage = (event) => show(event.data)</script>"""
    )
    assert "Worked" in session.click("button").snapshot


def test_what_is_read_from_indexeddb_is_in_the_same_reply(session, show):
    show(
        f"""<button onclick="save()">Go</button><p id=out><script>{SHOW} function save() {{
        const opening = indexedDB.open('notes'); opening.onupgradeneeded = () => opening.result.createObjectStore('all');
        opening.onsuccess = () => {{ const store = opening.result.transaction('all', 'readwrite').objectStore('all');
          for (let key = 0; key < 2000; key++) store.put('note', key);
          store.count().onsuccess = (event) => show(event.target.result + ' notes') }} }}</script>"""
    )
    assert "2000 notes" in session.click("button").snapshot
