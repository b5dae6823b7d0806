"""A run acts only on what was recorded, and succeeds only if the page shows what it showed then."""

import pytest
from aiohttp import web

HIT = "onclick=\"document.title='hit'\""
ICONS = "<style>.ic{display:inline-block;width:20px;height:20px}</style><div>%s</div>"
PEN, BIN = (f"<span class='ic {kind}' {HIT}></span>" for kind in ("pen", "bin"))
SAVES = """<form id=f><label>Title <input id=t></label><button>Save</button></form><p id=m></p>
<script>f.onsubmit = async (event) => { event.preventDefault(); if (t.value == "Emma") { %s } else { %s } }</script>"""


def click(selector):
    return {"type": "click", "selector": selector}


def fill(selector, text):
    return {"type": "fill", "selector": selector, "text": text}


@pytest.fixture
def bench(client):
    """One browser for a test's recordings and runs. Steps give up soon, since most are meant to fail."""

    class Bench:
        session = client.sessions.create()

        def record(self, url, *actions, **options):
            with client.sessions.create(url=url) as session:
                session.act(list(actions))
                routine = client.routines.create("Test", session_id=session.id, **options)
            first, *rest = routine.steps
            return client.routines.update(
                routine, steps=[first, *(s.model_copy(update={"timeout_ms": 600}) for s in rest)]
            )

        def run(self, routine, **params):
            return client.runs.wait(client.routines.start(routine.id, params, session_id=self.session.id).id)

    return Bench()


def form(name):
    return f"<form aria-label='{name}' onsubmit='return false'><button {HIT}>Submit</button></form>"


def rows(*names):
    return f"<input><table>{''.join(f'<tr><td>{name}<td><button {HIT}>Get</button>' for name in names)}</table>"


@pytest.mark.parametrize(
    ("was", "selector", "changes"),
    [
        (form("Newsletter"), "button", [form("Close account"), "<h1>Upgrade</h1>" + form("Newsletter")]),
        (
            f"<h1>Keep my address</h1><button id=ok {HIT}>Confirm</button>",
            "button",
            [
                f"<h1>Upgrade to Premium for $99 a month</h1><button id=ok {HIT}>Confirm</button>",
                f"<h1>Keep my address</h1><button id=ok {HIT}>Confirm upgrade</button>",
            ],
        ),
        (ICONS % (PEN + BIN), ".ic:first-child", [ICONS % BIN]),
        (
            f"<button {HIT}>Submit</button>",
            "button",
            [
                form("Close account"),
                f"<form action=/close onsubmit='return false'><button {HIT}>Submit</button></form>",
            ],
        ),
    ],
)
def test_a_look_alike_is_not_clicked(site, bench, was, selector, changes):
    routine = bench.record(site.page(was, "/page"), click(selector))
    assert bench.run(routine).status == "succeeded"
    for changed in changes:
        site.page(changed, "/page")
        run = bench.run(routine)
        assert (run.error.code, run.error.step, bench.session.evaluate("document.title")) == ("not_found", 1, "")


def test_an_icon_is_followed_when_icons_swap_and_twins_are_warned_of(site, bench):
    names = "<script>onclick = (event) => document.title = event.target.className</script>"
    routine = bench.record(site.page(ICONS % (PEN + BIN) + names, "/page"), click(".ic:first-child"))
    site.page(ICONS % (BIN + PEN) + names, "/page")
    assert (bench.run(routine).error, bench.session.evaluate("document.title")) == (None, "ic pen")

    routine = bench.record(site.page(ICONS % (PEN + PEN)), click(".ic:first-child"))
    assert routine.warnings[0].startswith("Step 2 cannot be told from 1 more")
    assert bench.run(routine).error.code == "ambiguous"


def test_a_parameter_is_a_whole_cell(site, bench):
    url = site.page(rows("Lamp", "<mark>Mug</mark> deluxe set", "2001-B", "Vase"))
    routine = bench.record(url, fill("input", "Lamp"), click("tr:first-child button"), params={"item": "Lamp"})
    assert bench.run(routine, item="Vase").error is None
    for item in ("Mug", "2001"):
        assert (bench.run(routine, item=item).error.code, bench.session.evaluate("document.title")) == ("not_found", "")


def test_unnamed_fields_replay_and_a_links_name_is_a_parameter(site, bench):
    fields = "".join(f"<tr><td><input id=id_{n} name=set-{n}-title><td><button>Remove</button>" for n in range(2))
    url = site.page(f"<table>{fields}</table><table><tr><td><a href=#14>14</a><td><a href=#15>15</a></table>")
    routine = bench.record(url, fill("#id_1", "x"), click("a[href='#15']"), params={"day": "15"})
    run = bench.run(routine, day="14")
    assert (run.error, run.healed, run.url) == (None, False, f"{url}#14")
    assert bench.session.evaluate("[id_0.value, id_1.value]") == ["", "x"]


def test_a_step_can_opt_in_to_new_words(client, site, bench):
    routine = bench.record(site.page(f"<button id=go {HIT}>Save</button>", "/page"), click("button"))
    site.page(f"<button id=go {HIT}>Speichern</button>", "/page")
    routine.steps[1].heal = "loose"
    run = bench.run(client.routines.update(routine, steps=routine.steps))
    assert (run.status, [each.healed for each in client.runs.list()]) == ("succeeded", [True])


@pytest.mark.parametrize(
    ("refusal", "success", "said"),
    [
        (
            "f.insertAdjacentHTML('afterbegin', '<p role=alert>Already exists.</p>')",
            "history.pushState(0, '', '?saved'); document.body.innerHTML = '<h1>Saved</h1>'",
            "Already exists.",
        ),
        ("m.textContent = 'Not saved'", "m.textContent = `Saved ${t.value} at ${Date.now()}`", "Saved Emma at #"),
        ("await fetch('/refuse', {method: 'POST'})", "", "POST with 409"),
    ],
)
def test_a_save_that_the_site_refuses_fails_the_run(client, site, bench, refusal, success, said):
    async def refuse(_request):
        return web.Response(status=409)

    site.route(refuse, "/refuse")
    url = site.page(SAVES % (refusal, success))
    routine = bench.record(url, fill("input", "Dune"), click("button"), params={"title": "Dune"})
    assert bench.run(routine, title="Ulysses").error is None
    error = (run := bench.run(routine, title="Emma")).error
    assert (error.code, error.step, error.description) == ("check_failed", 2, 'click button "Save"')
    assert (said in error.message, "Emma" in error.snapshot) == (True, True), error
    assert client.runs.picture(run.id).startswith(b"\xff\xd8")


def test_one_message_does_not_prove_two_saves(client, site, bench):
    url = site.page(SAVES % ("", "m.role = 'status'; m.textContent = 'Saved'"))
    routine = bench.record(url, fill("input", "Dune"), click("button"), params={"title": "Dune"})
    first, *rest = routine.steps
    loop = {"type": "for_each", "items": "titles", "as": "title", "steps": rest}
    run = bench.run(client.routines.update(routine, steps=[first, loop]), titles=["Ada", "Emma", "Kim"])
    assert [item.status for item in run.items] == ["succeeded", "failed", "succeeded"]
    assert (run.status, run.error.message[:28]) == ("failed", "1 of 3 items failed. Item 2:")
