"""An action that says `ok` has done what was asked, and its reply shows all that came of it."""

# ruff: noqa: E501 - pages are written in place

import json

import pytest

from tests.page.helpers import failure, ref

KEEPS = "<input id=c value=12><script>kept = '12'; LISTENER</script>"


def test_a_widget_for_amounts_sends_what_was_filled(session, site, show, widgets):
    paid = site.page("Paid", "/pay")
    show(f"""<script src={widgets}autonumeric/dist/autoNumeric.min.js></script><form method=post action={paid}><input id=c name=amount value=12><button>Pay</button></form>
    <script>new AutoNumeric(c, {{currencySymbol: '$', unformatOnSubmit: true}})</script>""")
    assert session.fill("#c", "1234.5").results[0].value == {"value": "$1,234.5"}
    session.click("button")
    assert site.hits("/pay")[0].body == b"amount=1234.5"


@pytest.mark.parametrize(
    ("listener", "text"),
    [
        ("c.onkeyup = () => kept = c.value", "Ada L"),
        ("document.addEventListener('keyup', () => kept = c.value)", "Ada L"),
        ("addEventListener('keydown', (e) => kept = e.key == 'Delete' ? '' : kept + e.key)", "345"),
    ],
)
def test_a_widget_that_listens_only_to_keys_hears_of_a_fill(session, show, listener, text):
    show(KEEPS.replace("LISTENER", listener))
    session.fill("#c", text)
    assert session.evaluate("[kept, c.value]") == [text, text]


@pytest.mark.parametrize(
    ("script", "text"),
    [
        ("c.value = (c.value.replace(/\\D/g, '') / 100).toFixed(2)", "1234"),
        ("c.value = c.value.replace('.', '')", "12.5"),
        ("c.value = c.value.replace('-', '')", "-5"),
        ("setTimeout(() => c.value = 12, 50)", "99"),
    ],
)
def test_a_field_that_ends_with_another_amount_fails(session, show, script, text):
    show(f'<input id=c value=12 oninput="{script}">')
    assert failure(session, "fill", selector="#c", text=text).code == "no_effect"


@pytest.mark.parametrize(
    ("box", "move"),
    [
        ("maxlength=1", "setTimeout(next, 20)"),
        ("maxlength=1", "requestAnimationFrame(() => requestAnimationFrame(next))"),
        ("style=width:20px", "this.value = this.value.slice(-1); setTimeout(next, 30)"),
        ("maxlength=2", "this.value.length == 2 && setTimeout(next, 20)"),
    ],
)
def test_a_code_goes_whole_into_its_boxes(session, show, box, move):
    field = f'<input {box} oninput="const next = () => this.nextSibling?.focus(); if (this.value) {{ {move} }}">'
    held = "[...document.querySelectorAll('input')].map((box) => box.value).join('')"
    show(f"<div>{field * (3 if box.endswith('2') else 6)}</div>")
    session.type("493817", "input:first-child")
    assert session.evaluate(held) == "493817"
    session.fill("input:first-child", "120 956")
    assert session.evaluate(held) == "120956"
    assert failure(session, "fill", selector="input:first-child", text="12345").code == "invalid_value"


def test_typing_past_a_fields_limit_fails(session, show):
    show("<input maxlength=4>")
    assert failure(session, "type", selector="input", text="493817").code == "no_effect"


@pytest.mark.parametrize(
    ("cell", "draw"),
    [
        ("<input readonly>", "cell.value = 'Order ' + n"),
        ("<img width=9 height=9>", "cell.alt = 'Order ' + n"),
        (
            "<span><b>Ada</b> <i></i></span>",
            "cell.firstChild.textContent = ['Ada', 'Bo'][n % 2]; cell.lastChild.textContent = n",
        ),
        (
            "<span style='display:inline-block;width:9px;height:9px'></span>",
            "cell.style.backgroundColor = `rgb(${n}, 0, 0)`",
        ),
    ],
)
def test_a_recycled_row_is_stale_whatever_told_it_apart(session, show, cell, draw):
    row = f"<div role=row style='position:absolute;height:30px'>{cell}<button>Delete</button></div>"
    page = show(f"""<div id=v style="height:200px;overflow:auto"><div style="height:30000px;position:relative" id=w>{row * 8}</div></div><script>
    (v.onscroll = () => [...w.children].forEach((row, i) => {{ const n = (v.scrollTop / 30 | 0) + i, cell = row.firstChild;
    row.style.top = n * 30 + 'px'; {draw}; row.lastChild.onclick = () => window.deleted = n }}))()</script>""")
    third = ref([line for line in page.splitlines() if 'button "Delete"' in line][2], "Delete")
    session.scroll("#v", dy=3000)
    assert failure(session, "click", ref=third).code == "stale_ref"
    assert session.evaluate("window.deleted") is None


def test_editing_a_rows_field_keeps_its_refs(session, show):
    page = show(
        "<table>" + "".join(f"<tr><td><input value=Item{n}><td><button>Save {n * 'x'}</button>" for n in range(1, 4))
    )
    assert session.act(
        [{"type": "fill", "ref": ref(page, "Item1"), "text": "Tea"}, {"type": "click", "ref": ref(page, '"Save x"')}]
    ).ok


@pytest.mark.parametrize(
    ("style", "options"),
    [("", ""), ("margin-top:1500px", ""), ("", "forceFallback:true"), ("height:60px;overflow:auto", "")],
)
def test_a_drag_reaches_another_list(session, show, widgets, style, options):
    show(f"""<script src={widgets}sortablejs/Sortable.js></script><style>li{{height:40px;border:1px solid}}</style>
    <ul id=a><li>A1<li id=a2>A2<li>A3<li>A4</ul><ul id=c style="{style}"><li>C0<li>C1<li id=c2>C2<li>C3</ul>
    <script>for (x of [a, c]) Sortable.create(x, {{group: 'g', animation: 150, {options}}})</script>""")
    session.drag("#a2", "#c2")
    assert session.evaluate("[a.textContent.trim(), c.textContent.trim()]") in (
        ["A1A3A4", "C0C1A2C2C3"],
        ["A1A3A4", "C0C1C2A2C3"],
    )


BOARD = """<style>.col{width:250px;height:300px;background:#def;float:left;margin:8px}.card{background:#fff;margin:8px;STYLE}</style>
<div class=col id=a><div class=card ATTRIBUTE><a href=#1>Fix login</a><br>#1 opened by <a href=#2>ada</a></div>MORE</div><div class=col id=b></div>
<script>let d;for(const c of [a,b]){c.addEventListener('pointerdown',e=>d=e.target.closest('.card'));c.addEventListener('pointerup',()=>{if(d)c.append(d);d=null})}</script>"""


@pytest.mark.parametrize(
    ("style", "attribute", "more"),
    [
        ("cursor:grab", "", ""),
        ("cursor:move", "", ""),
        ("", "tabindex=0", ""),
        ("", "", "<div class=card><a href=#3>Other</a></div>"),
    ],
)
def test_a_card_has_a_ref_and_a_drag_that_moves_nothing_fails(session, show, style, attribute, more):
    page = show(
        BOARD.replace("STYLE", style).replace("ATTRIBUTE", attribute).replace("MORE", more).replace("<br>", " ")
    )
    assert failure(session, "drag", **{"from": {"selector": "#a"}, "to": {"selector": "#b"}}).code == "no_effect"
    session.drag(ref(page, "opened by"), "#b")
    assert "Fix login" in session.evaluate("b.textContent")


@pytest.mark.parametrize(
    "style",
    [
        ".item svg{visibility:hidden}.checked svg{visibility:visible}",
        ".on{background:gold}",
        ".on::before{content:'';display:inline-block;width:9px;height:9px;background:red}",
        ".wrap .item{color:gray}.wrap.lit .item{color:red}",
    ],
)
def test_a_change_of_look_is_no_no_change(session, show, style):
    toggle = (
        "this.classList.toggle('checked')"
        if "checked" in style
        else "this.parentNode.classList.toggle('lit')"
        if "lit" in style
        else "this.classList.toggle('on')"
    )
    icon = "<svg class=octicon-check aria-hidden=true width=16 height=16><path d='M1 8l5 5 9-11' /></svg>" * (
        "svg" in style
    )
    show(
        f"""<style>{style}</style><div class=wrap><a href=# class=item onclick="{toggle};return false">{icon}Beta</a></div><button>Idle</button>"""
    )
    assert "No change" not in session.click("a", snapshot="diff").snapshot
    assert session.click("button", snapshot="diff").snapshot == "# No change."


@pytest.mark.parametrize(
    ("html", "name"),
    [
        (
            "<table role=grid><tr><td role=gridcell aria-label='January 19'>19<td id=t role=gridcell aria-label='January 20'>20</table>",
            "January 20",
        ),
        ("<table role=grid><tr><td>1<td id=t>2<td>3</table>", '"2"'),
        ("<div id=t data-action=open>Details</div>", "Details"),
        (
            "<div id=list><div class=r>One</div><div class=r id=t>Two</div></div><script>list.onclick = () => {}</script>",
            "Two",
        ),
        (
            "<div>Amount <span id=t class=filter-button aria-hidden=true style='cursor:pointer;display:inline-block;width:16px;height:16px'></span></div>",
            "filter",
        ),
        ("<div aria-hidden=true><button id=t tabindex=-1>Next</button></div>", "Next"),
    ],
)
def test_what_reacts_through_a_handler_elsewhere_has_a_ref(session, show, html, name):
    session.click(ref(show(f"{html}<script>onmousedown = (event) => window.hit = event.target.id</script>"), name))
    assert session.evaluate("hit") == "t"


ADD = "o.insertAdjacentHTML('beforeend', `<p>row ${++i} of 20</p>`)"


@pytest.mark.parametrize(
    "chain",
    [
        f"requestAnimationFrame(function f() {{ {ADD}; if (i < 20) requestAnimationFrame(f) }})",
        f"const t = setInterval(() => {{ {ADD}; if (i == 20) clearInterval(t) }}, 15)",
        f"setTimeout(function f() {{ {ADD}; if (i < 20) setTimeout(f, 30) }})",
        f"requestIdleCallback(function f() {{ {ADD}; if (i < 20) requestIdleCallback(f, {{timeout: 20}}) }}, {{timeout: 20}})",
        f"(async () => {{ while (i < 20) await scheduler.postTask(() => {ADD}, {{delay: 10}}) }})()",
        f"const w = new Worker(URL.createObjectURL(new Blob(['onmessage = () => {{ for (let n = 0; n < 20; n++) setTimeout(postMessage, n * 15, n) }}']))); w.onmessage = () => {ADD}; w.postMessage(0)",
        f"const r = new FileReader(); r.onload = () => {{ i = 19; {ADD} }}; r.readAsText(new Blob([new Uint8Array(2e7)]))",
        "o.style.height = '50px'",
    ],
)
def test_a_finite_chain_of_work_is_waited_for(session, show, chain):
    observer = f"new ResizeObserver(() => {{ if (o.style.height && !i) {{ i = 19; {ADD} }} }}).observe(o);" * (
        "height" in chain
    )
    show(
        f"<button id=b>Load</button><div id=o></div><script>let i = 0; {observer} b.onclick = () => {{ {chain} }}</script>"
    )
    step = session.click("button")
    assert (step.settled, "row 20 of 20" in step.snapshot) == (True, True)


def test_an_endless_animation_holds_no_reply_and_endless_writing_is_not_settled(session, show):
    show("""<button id=a onclick="(function f(t) { a.style.rotate = t + 'deg'; requestAnimationFrame(f) })(0)">Spin</button>
    <button id=b onclick="(function f() { o.append('.'); requestAnimationFrame(f) })()">Write</button><p id=o>""")
    assert session.click("#a").settled
    assert not session.click("#b").settled


@pytest.mark.parametrize(
    "splash",
    ["<svg width=80 height=80><circle r=30 /></svg>", "<p>Wird geladen...</p><progress></progress>", "<img alt=''>"],
)
def test_an_app_that_is_starting_is_not_called_empty_or_settled(session, site, splash):
    step = session.navigate(
        site.page(
            f"<div id=s>{splash}</div><script>setTimeout(() => s.outerHTML = '<button>Go</button>', 9000)</script>"
        )
    )
    assert not step.settled
    assert "is empty" not in step.snapshot


@pytest.mark.parametrize(
    "html",
    [
        "<div style='width:700px;height:300px;overflow:auto'><table><tr><td style='position:sticky;left:0;min-width:380px;background:#ccc'>C<td style='min-width:600px'><td>BUTTON<td style='min-width:600px'></table></div>",
        "<div style='height:300px;overflow:auto'><div style='position:sticky;top:0;height:180px;background:#ccc'></div><div style='height:600px'></div>BUTTON<div style='height:600px'></div><div style='position:sticky;bottom:0;height:50px;background:#ccc'></div></div>",
        "<svg width=200 height=200><circle id=b cx=100 cy=100 r=90 fill=none stroke=red stroke-width=2 onclick='window.hit=1' /></svg>",
        "<div style='position:relative'><div id=b onclick='window.hit=1' style='width:200px;height:200px;clip-path:polygon(70% 0,100% 0,100% 30%)'></div></div>",
    ],
)
def test_what_a_person_could_click_is_not_covered(session, show, html):
    show(html.replace("BUTTON", "<button id=b onclick='window.hit=1'>Edit</button>"))
    session.click("#b")
    assert session.evaluate("hit") == 1


PYTHON = 'def f(x):\n    if x:\n        return [1, "a"]\n\n\treturn (\n'


def test_an_editor_of_any_make_is_read_and_filled(session, show):
    page = show("""<div style="position:relative;height:200px;border:1px solid">
    <textarea id=t aria-label="Editor content" style="position:absolute;left:20px;top:10px;width:1px;height:18px;border:0;padding:0;resize:none;overflow:hidden"></textarea>
    <div id=v aria-hidden=true style="position:absolute;inset:0;background:#fff;white-space:pre;font-family:monospace">old = 1</div></div>
    <script>v.onmousedown=e=>{e.preventDefault();t.value=v.textContent;t.focus()};t.oninput=()=>v.textContent=t.value;
    t.onkeydown=e=>{if(e.key=='Enter'){e.preventDefault();document.execCommand('insertText',false,'\\n'+t.value.split('\\n').pop().match(/^ */)[0])}}</script>""")
    editor = ref(page, "old = 1")
    assert session.snapshot(find="old").snapshot.startswith("# 1 match")
    assert json.dumps(PYTHON) in session.fill(editor, PYTHON).snapshot
    session.insert_text("  a\n  b")
    session.type("\n  c")
    assert session.evaluate("v.textContent") == f"{PYTHON}  a\n  b\n  c"


def test_insert_text_goes_in_at_the_caret(session, show):
    show("<input value=ad><div contenteditable></div><button>Go</button>")
    session.press("ArrowLeft", "input")
    session.insert_text("b\tc")
    assert session.evaluate("document.querySelector('input').value") == "ab\tcd"
    assert "Zoë" in session.insert_text("Zoë", "div").snapshot
    assert failure(session, "insert_text", selector="button", text="x").code == "wrong_element"


def test_a_time_may_have_seconds_of_zero(session, show):
    show("<input id=a type=datetime-local><input id=b type=time><input id=c type=color>")
    for field, text in {"#a": "2024-03-05T14:30:00", "#b": "14:30:00", "#c": "#FFAA00"}.items():
        assert session.fill(field, text).results[0].value is None


def test_a_target_by_name_is_exact_and_waited_for(session, show):
    rows = "".join(
        f"<tr><td>{name}<td><button onclick='window.hit = \"{name}\"'>Edit</button>"
        for name in ("Mug deluxe", "Mug", "Cup")
    )
    show(f"""<button onclick="setTimeout(() => m.hidden = false, 1100)">View</button><div id=m hidden><a href=#k role=menuitem>Kanban board</a>
    <a href=#kanban role=menuitem>Kanban</a></div><table>{rows}</table>""")
    step = session.act(
        [
            {"type": "click", "target": {"role": role, "name": name}}
            for role, name in [("button", "View"), ("menuitem", "Kanban")]
        ]
    )
    assert step.url.endswith("#kanban")
    assert failure(session, "click", target={"role": "button", "name": "Edit"}).code == "ambiguous"
    session.click('button "Edit" in "Mug"')
    assert session.evaluate("hit") == "Mug"
    session.click({"role": "button", "name": "Edit", "context": {"row": "Cup"}})
    assert session.evaluate("hit") == "Cup"
    missing = session.act([{"type": "click", "target": {"role": "button", "name": "Vie"}}], timeout_ms=600).failure
    assert (missing.code, '"View"' in missing.message) == ("not_found", True)


def test_a_target_is_found_by_its_row_in_a_long_table(session, show):
    names = [*(f"Item {n}" for n in range(3200)), "Item 7", "Tea"]
    rows = "".join(f"<tr><td>{name}<td><button value='{name}'>Buy</button>" for name in names)
    show(f"<h2>Stock</h2><table onclick='hit = event.target.value'>{rows}</table>")
    target = {"role": "button", "name": "Buy"}
    for context, hit in (("Item 3199", "Item 3199"), ({"row": "Tea"}, "Tea")):
        session.click(target | {"context": context})
        assert session.evaluate("hit") == hit
    assert "matches 2 elements" in failure(session, "click", target=target | {"context": "Item 7"}).message


def test_select_on_a_combobox_that_the_page_draws(session, show):
    show("""<div role=combobox id=c tabindex=0 aria-label=Size aria-controls=l onclick="setTimeout(() => l.hidden = false, 50)">Small</div>
    <ul role=listbox id=l hidden onclick="if (event.target.textContent != 'Sold out') c.textContent = event.target.textContent; l.hidden = true">
    <li role=option>Large box<li role=option>Large<li role=option>Sold out</ul>""")
    assert session.select("#c", "large").results[0].value == ["Large"]
    assert session.evaluate("c.textContent") == "Large"
    assert failure(session, "select", selector="#c", options=["Sold out"]).code == "no_effect"
    assert "Large box" in failure(session, "select", selector="#c", options=["Huge"]).message
