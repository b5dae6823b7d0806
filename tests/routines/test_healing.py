"""A routine finds its targets on a page that has changed, or stops."""

from tests.harness.waiting import eventually

PEOPLE = ["Ann Lee", "Bob Ray", "Carol Fox", "Dan Poe", "Eve Kim"]


def table(people, label="Delete"):
    rows = (f"<tr><td>{name}<td><button onclick=\"document.title='{name}'\">{label}</button>" for name in people)
    return f"<title>none</title><table>{''.join(rows)}</table>"


def click(selector):
    return {"type": "click", "selector": selector}


TITLE = {"type": "evaluate", "expression": "document.title"}


def hurry(client, routine):
    return client.routines.update(routine.id, steps=[s.model_copy(update={"timeout_ms": 1500}) for s in routine.steps])


def test_the_third_of_five_look_alike_rows(client, site, record, finish):
    routine = record(site.page(table(PEOPLE), "/list"), click("tr:nth-child(3) button"), TITLE)

    site.page(table(["Zoe Day", *reversed(PEOPLE), "Carol Fox Jr"], "DELETE…"), "/list")
    run = finish(routine)
    assert (run.status, run.outputs) == ("succeeded", {"result": "Carol Fox"})
    assert [healed.how for healed in run.steps[1].healed] == ["loose_name"]

    routine = hurry(client, routine)
    for people, code in (([*PEOPLE, "Carol Fox"], "ambiguous"), (["Bob Ray"], "not_found")):
        site.page(table(people), "/list")
        with client.sessions.create() as session:
            run = finish(routine, session_id=session.id)
            assert (run.status, run.error.code, run.error.step) == ("failed", code, 1)
            assert session.evaluate("document.title") == "none"


def test_ids_order_wording_and_roles_change(site, record, finish):
    send = "onclick=\"document.title = [...document.querySelectorAll('input')].map(i => i.name + i.value).sort()\""
    url = site.page(
        f"""<h1>Order</h1><label>Email <input id=a name=m></label><label>City <input id=b name=c></label>
        <button id=go {send}>Place order</button>""",
        "/form",
    )
    routine = record(
        url,
        {"type": "fill", "selector": "#a", "text": "ada@example.com"},
        click("#go"),
        {"type": "fill", "selector": "#b", "text": "Paris"},
        click("#go"),
        TITLE,
        params={"email": "ada@example.com", "city": "Paris"},
    )
    assert [(param.name, param.example) for param in routine.params] == [
        ("email", "ada@example.com"),
        ("city", "Paris"),
    ]

    site.page(
        f"""<h1>ORDER:</h1><a href=# {send}>Place order</a> <button>Cancel order</button>
        <p><input id=x1 aria-label=Town placeholder=City><p><label>Email address <input id=x2 name=m></label>""",
        "/form",
    )
    run = finish(routine, {"email": "bob@example.com", "city": "Zürich {{email}}"})
    assert run.outputs == {"result": "Zürich {{email}},mbob@example.com"}, run.error
    assert [[healed.how for healed in step.healed] for step in run.steps[1:4]] == [
        ["same_control"],
        ["any_role"],
        ["text"],
    ]


def test_frames_and_shadow_roots(site, record, finish):
    inner = """<div id=host></div><script>
        const button = host.attachShadow({mode: "closed"}).appendChild(document.createElement("button"));
        button.textContent = "Pay"; button.onclick = () => fetch("/paid");</script>"""
    frame = site.page(inner, other=True)
    routine = record(site.page(f"<iframe src={frame}></iframe>", "/shop"), click("button"), {"type": "wait", "ms": 100})

    site.page(f"<button onclick=\"fetch('/wrong')\">Pay</button><div><iframe src={frame}?v=2></iframe></div>", "/shop")
    assert finish(routine).status == "succeeded"
    assert (len(site.hits("/paid")), site.hits("/wrong")) == (2, [])


def test_a_parameter_chooses_the_row(site, record, finish):
    url = site.page(f"<input aria-label=Search>{table([*PEOPLE, 'Bob Ray Jr'])}")
    fill = {"type": "fill", "selector": "input", "text": "Carol Fox"}
    routine = record(url, fill, click("tr:nth-child(3) button"), TITLE, params={"who": "Carol Fox"})
    assert finish(routine, {"who": "bob ray"}).outputs == {"result": "Bob Ray"}


def test_a_card_with_a_click_handler(site, record, finish):
    script = "<script>document.querySelector('.card').onclick = () => document.title = 'open'</script>"
    routine = record(site.page(f"<div class=card>Open report</div>{script}", "/card"), click(".card"), TITLE)
    site.page(f"<h2>Open report</h2><div class=card><b>Open Report</b></div>{script}", "/card")
    assert finish(routine).outputs == {"result": "open"}


def test_other_kinds_of_action_replay_too(admin, client, site, record, finish):
    login = {"name": "shop", "origins": [site.origin], "fields": {"password": "from-the-vault"}}
    admin.post("/v1/credentials", json=login).raise_for_status()
    url = site.page(
        """<form method=post action=/sent onsubmit="return confirm('Send?')">
        <label>Size <select name=size><option>Small<option>Medium<option>Large</select></label>
        <label><input type=checkbox name=gift style="display:none">Gift wrap</label>
        <label>Password <input type=password name=pw></label><input type=hidden name=moved>
        <div id=a draggable=true>Parcel</div>
        <div id=b ondragover="return false" ondrop="document.forms[0].moved.value = 1; return false">Van</div>
        <input name=note aria-label=Note><button>Send</button></form>"""
    )
    site.page("", "/sent")
    routine = record(
        url,
        {"type": "select", "selector": "select", "options": ["Medium"]},
        {"type": "check", "selector": "[name=gift]"},
        {"type": "drag", "from": {"selector": "#a"}, "to": {"selector": "#b"}},
        {"type": "fill_credential", "selector": "[name=pw]", "credential": "shop", "field": "password"},
        click("[name=note]"),
        {"type": "type", "text": "hi"},
        {"type": "press", "key": "Enter"},
        params={"size": "Medium"},
    )
    client.routines.update(routine.id, steps=[*routine.steps, {"type": "dialog"}])
    assert "from-the-vault" not in routine.model_dump_json()
    run = finish(routine, {"size": "Large"})
    assert run.error is None
    assert eventually(lambda: site.hits("/sent"))[-1].body == b"size=Large&gift=on&pw=from-the-vault&moved=1&note=hi"


def test_links_that_lead_to_one_place_are_one_target(client, site, record, finish):
    site.page("", "/two")
    routine = hurry(client, record(site.page("<a href=/two>Next</a>", "/one"), click("a")))
    for first, second, code in (("/two", "/two", None), ("/three", "/two", None), ("/three", "/four", "not_found")):
        site.page(f"<a href={first}>Next</a><p>Text</p><a href={second}>Next</a>", "/one")
        error = finish(routine).error
        assert (error and error.code) == code
