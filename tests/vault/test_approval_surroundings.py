"""An approval is for the amounts and the words that the reviewer saw."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellwright_node.guards.surroundings import only_ticked
from tests.harness.waiting import eventually
from tests.vault.test_approvals import held, refusal

ORDER = {"type": "click", "selector": "#order"}
BUTTON = """<form onsubmit="fetch('/done'); return false"><button id=order>Place order</button></form>"""
FAR = "<p>" + "Some terms. " * 400
CHANGES = {
    "the total beside it": (f"Total <b id=x>$49.00</b>{BUTTON}", "x.textContent = '$4900.00'"),
    "a total far away": (f"<header><span id=x>49</span> €</header>{FAR}{BUTTON}", "x.textContent = 4900"),
    "the currency": (f"<p id=x>49.00 USD{FAR}{BUTTON}", "x.textContent = '49.00 GBP'"),
    "a total that is hidden from readers": (f"<i id=x aria-hidden=true>¥49</i>{BUTTON}", "x.textContent = '¥490'"),
    "a field outside the form": (f"<input id=x readonly value=1>{BUTTON}", "x.value = 100"),
    "the recipient": (f"<p>Ship to <span id=x>Ada</span></p>{BUTTON}", "x.textContent = 'Eve'"),
    "a line that appears": (f"{BUTTON}<p id=x hidden>Renews monthly", "x.hidden = false"),
    "a booked time": (f"<p id=x>Table at 18:30</p>{BUTTON}", "x.textContent = 'Table at 21:00'"),
    "a shadow root": (
        f"<p id=x><template shadowrootmode=open>2 seats</template></p>{BUTTON}",
        "x.shadowRoot.textContent = '20 seats'",
    ),
    "a total in a frame": (f"<iframe id=x srcdoc=$49></iframe>{BUTTON}", "x.contentDocument.body.textContent = '$94'"),
    "the words around its frame": (
        f"""<p id=x>Basic plan</p><iframe srcdoc="{BUTTON.replace('"', "&quot;")}"></iframe>""",
        "x.textContent = 'Premium plan'",
    ),
}


def hold_then(start, site, html, change, approvals):
    watcher = f"""<script>timer = setInterval(async () => {{
        if ((await fetch("/change")).ok) {{ clearInterval(timer); {change}; fetch("/changed") }} }}, 50)</script>"""
    approval = held(start(f"<meta charset=utf-8>{html}{watcher}", policy={"approvals": approvals}), ORDER)
    site.page("", "/change")
    eventually(lambda: site.hits("/changed"))
    return approval


@pytest.mark.parametrize(("kind", "approvals"), [*((kind, "destructive") for kind in CHANGES), ("the currency", "all")])
def test_it_is_void_once_what_the_reviewer_read_has_changed(start, boss, site, kind, approvals):
    approval = hold_then(start, site, *CHANGES[kind], approvals)
    assert refusal(boss.approvals.approve, approval) == "approval_void"
    assert (boss.approvals.get(approval).status, site.hits("/done")) == ("void", [])


@pytest.mark.parametrize("approvals", ["destructive", "all"])
def test_clocks_and_the_sites_own_header_may_change(start, boss, site, approvals):
    html = f"""<header>Inbox <b id=unread>1</b></header><p id=clock></p><p id=left></p>Total $49.00{BUTTON}
    <script>began = Date.now(); (tick = () => {{
        clock.textContent = new Date().toUTCString().slice(17)
        left.textContent = `Held for ${{600 - Math.floor((Date.now() - began) / 1000)}} seconds`
        if (Date.now() - began > 2500) fetch("/ticked")
    }})(); setInterval(tick, 200)</script>"""
    approval = hold_then(start, site, html, "unread.textContent = 2", approvals)
    eventually(lambda: site.hits("/ticked"))
    assert boss.approvals.approve(approval).step.ok
    assert len(site.hits("/done")) == 1


@given(st.integers(0, 86_399), st.integers(0, 1800), st.integers(5, 40_000))
def test_a_clock_may_move_by_the_time_that_passed_and_no_more(start_s, passed_s, extra_s):
    def clock(seconds):
        return f"{seconds // 3600 % 24}:{seconds // 60 % 60:02}:{seconds % 60:02}"

    assert only_ticked(clock(start_s), clock(start_s + passed_s), passed_s)
    assert only_ticked(clock(start_s)[:-3], clock(start_s + passed_s)[:-3], passed_s)
    assert not only_ticked(clock(start_s), clock(start_s + passed_s + extra_s), passed_s)
