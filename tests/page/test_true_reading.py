"""Snapshots, Markdown and text give what a person would read."""

# ruff: noqa: E501 - pages are written in place

import json
import re

import pytest

from tests.page.helpers import ref

UTF8 = "<meta charset=utf-8>"


@pytest.fixture
def readings(session, show):
    def read(html):
        return {"snapshot": show(UTF8 + html)} | {form: session.content(form).content for form in ("markdown", "text")}

    return read


NUMBERS = {
    "<p>Dose 10<sup>3</sup> mg, price $19<sup>99</sup>": "Dose 10³ mg, price $19⁹⁹",
    "<p>Dose 10<span style='vertical-align:super'>-6</span> g": "Dose 10⁻⁶ g",
    "<p>Area 2<span style='position:relative;top:-.5em;font-size:70%'>10</span>": "Area 2¹⁰",
    "<p>CO<sub>2</sub> on the 1<sup>st</sup>": "CO₂ on the 1st",
    "<style>.n::before{content:'−'}</style><p>Balance <span class=n>35.00</span>": "Balance −35.00",
    "<style>@media screen{[data-unit]:after{content:' ' attr(data-unit)}}</style><p>Net <b data-unit=kg>7</b>": "7 kg",
    "<p>Owed <span id=h></span><script>h.attachShadow({mode:'open'}).innerHTML='<style>i::before{content:\"−\"}</style><span><i style=font-style:normal></i>9</span>'</script>": "9",
    "<p><span style='text-decoration:line-through'>$80</span><span style='margin-left:8px'>$70</span>": "~~$80~~ $70",
    "<p><s>80</s><span style='padding-left:6px'>70</span>": "~~80~~ 70",
    "<p style='position:relative'><span>12</span><span style='position:relative;left:30px'>34</span>": "12 34",
    "<p><span>12</span><span>34</span> in one": "1234 in one",
    "<p>Half <math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>": "Half 1/2",
    "<p><math><msup><mi>x</mi><mn>2</mn></msup><mo>+</mo><msqrt><mn>9</mn></msqrt></math>": "x²+√9",
    "<ol><li>one<li value=20>twenty</ol>": "20. twenty",
    "<ol reversed><li>two<li>one</ol>": "2. two",
    "<ol type=i start=4><li>four</ol>": "iv. four",
}


def test_numbers_keep_their_meaning(readings):
    wrong = {
        (html, form): text
        for html, wanted in NUMBERS.items()
        for form, text in readings(html).items()
        if wanted not in re.sub(r"[\\*]", "", text)
    }
    assert wrong == {}


def test_a_line_number_is_no_part_of_the_code(readings):
    for text in readings(
        "<pre><code><span style='user-select:none;padding-right:1em'>1</span>5 + 2</code></pre>"
    ).values():
        assert "5 + 2" in text
        assert "1" not in text


def test_a_buttons_name_keeps_its_exponent_and_its_struck_price(show):
    assert 'button "Buy ~~$80~~ $7⁹⁹"' in show(f"{UTF8}<button>Buy <s>$80</s>$7<sup>99</sup></button>")


SPANS = {
    "<table><tr><th>Zone<th>Peak<th>Off<th>Child<tr><td rowspan=2>North<td>10<td rowspan=2>8<td>5<tr><td>11<td>6</table>": "North|11|8|6",
    "<table><tr><th>A<th>B<th>C<tr><td colspan=2>Both<td>3</table>": "Both|Both|3",
    "<table><tr><th>A<th>B<tr><td>1<td rowspan=0>All<tr><td>2<tr><td>3</table>": "3|All",
    "<div role=table><div role=row><div role=cell aria-rowspan=2>N</div><div role=cell>1</div></div><div role=row><div role=cell>2</div></div></div>": "N|2",
}


def test_spans_are_filled_in(readings):
    for html, row in SPANS.items():
        for form, text in readings(html).items():
            assert row in re.sub(r" \| |\t", "|", text), (form, text)


def test_a_grid_reads_in_the_order_on_screen_and_says_what_it_does_not_draw(session, readings):
    rows = "".join(
        f"<div role=row aria-rowindex={n}><div role=gridcell>Item {n}</div><div role=gridcell>Oslo</div></div>"
        for n in (3, 1, 2)
    )
    read = readings(f"<div role=grid aria-rowcount=500>{rows}</div>")
    for text in read.values():
        assert re.findall(r"Item (\d)", text) == ["1", "2", "3"]
        assert "3 of 500" in text
    assert "Only 3 of 500 rows" in session.snapshot(find="Item 400").snapshot
    assert 'gridcell "Oslo" [ref=' in session.snapshot(ref=ref(read["snapshot"], "Item 2")).snapshot


@pytest.mark.parametrize(
    "html",
    [
        "<div style='height:200px;overflow:auto'><div style='height:30000px'>ROWS</div></div>",
        "<div style='height:30000px'>ROWS</div>",
        "<div role=listbox><div role=option aria-setsize=900 aria-posinset=1>Order 1</div></div>",
    ],
)
def test_find_says_when_most_of_a_list_is_not_drawn(session, show, html):
    rows = "".join(f"<div>Order {n}</div>" for n in range(8))
    show(html.replace("ROWS", rows))
    assert re.match("# 0 matches. .*not searched", session.snapshot(find="Order 500").snapshot)
    show(f"<div style='height:200px;overflow:auto'>{rows * 20}</div>")
    assert session.snapshot(find="Order 500").snapshot == "# 0 matches."


def test_fields_and_icons_keep_their_values_in_content(readings):
    cells = {
        "<input type=number value=12.50>": "12.50",
        "<input type=checkbox checked disabled>": "[x]",
        "<input type=radio>": "[ ]",
        "<span role=switch aria-checked=true></span>": "[x]",
        "<svg role=img aria-label=Yes width=9 height=9><circle r=9 /></svg>": "Yes",
        "<span class=tick title=Paid></span>": "Paid",
        "<progress value=3 max=9></progress>": "3",
        "<input type=password value=hunter2>": "",
    }
    read = readings(
        f"<table><tr><th>Item{'<th>H' * len(cells)}<tr><td>Tea{''.join(f'<td>{cell}' for cell in cells)}<td>End</table>"
    )
    assert [cell.strip().replace("\\", "") for cell in read["markdown"].splitlines()[-1].split("|")[2:-2]] == [
        *cells.values()
    ]
    assert read["text"].splitlines()[-1].split("\t")[1:-1] == [*cells.values()]


CODE = "def f():\n    return 1"


@pytest.mark.parametrize(
    "html",
    [
        "<div role=textbox aria-label=Cell contenteditable style='white-space:pre'><div>def f():</div><div>    return 1</div></div>",
        f"<textarea aria-label=Source>{CODE}</textarea>",
        f"<pre>{CODE}</pre>",
        "<div style='white-space:pre-wrap;font-family:monospace'><b>def</b> f():\n    <b>return</b> 1</div>",
    ],
)
def test_code_keeps_its_lines_and_indents(session, readings, html):
    read = readings(html)
    assert json.dumps(CODE) in read["snapshot"]
    assert CODE in read["markdown"]
    assert CODE in read["text"]
    assert session.snapshot(find="f(): return").snapshot.startswith("# 1 match")


def test_a_long_text_area_is_read_whole_and_exact(session, show):
    code = "".join(f'    line({n}, "a\\tb")\n' for n in range(2000))
    show(f"<textarea>{code}</textarea>")
    page = session.snapshot()
    text = page.snapshot
    while page.next_cursor:
        page = session.snapshot(cursor=page.next_cursor, max_chars=8000)
        text += f"\n{page.snapshot}"
    assert "".join(map(json.loads, re.findall(r'- text: (".*")', text))) == code


def test_a_fence_has_its_language(readings):
    assert (
        "```python\n"
        in readings(f"<div class=highlight-python><div class=highlight><pre>{CODE}</pre></div></div>")["markdown"]
    )


def test_what_is_nested_very_deep_is_still_read(readings):
    nest = "let e = document.body; for (let n = 0; n < 800; n++) e = e.appendChild(document.createElement('div')); e.innerHTML = 'Bottom <button>Go</button>'"
    read = readings(f"<body><script>{nest}</script>")
    assert all("Bottom" in text and "too deep" in text for text in read.values())
    assert 'button "Go" [ref=' in read["snapshot"]


@pytest.mark.parametrize(
    "change",
    [
        "for (const box of document.querySelectorAll('td input')) box.checked = true",
        "t.before(Object.assign(document.createElement('p'), {textContent: 'word '.repeat(150)}))",
        "for (const row of t.rows) row.insertCell().textContent = 'new'",
    ],
)
def test_lines_that_only_lost_their_room_are_not_gone(session, show, change):
    rows = "".join(
        f"<tr><td><input type=checkbox aria-label='Select Book {n}'><td><a href=#{n}>Book {n}</a>" for n in range(150)
    )
    show(f'<button onclick="{change}">Go</button><table id=t>{rows}</table>')
    difference = session.click("button", snapshot="diff").snapshot
    assert "No longer shown" not in difference


def test_a_row_that_has_gone_from_a_long_page_is_listed(session, show):
    rows = "".join(f"<tr><td><a href=#{n}>Book {n}</a>" for n in range(400))
    show(f'<button onclick="t.deleteRow(1)">Go</button><table id=t>{rows}</table>')
    assert re.search(r'No longer shown:\n(.*\n)?- link "Book 1"', session.click("button", snapshot="diff").snapshot)


@pytest.mark.parametrize(
    ("html", "place"),
    [
        ("<section aria-label=Cart><h2>Yours</h2><p id=n>1</p><p>Free post</p></section>", 'region "Cart"'),
        ("<table><tr><td><a href=#t>Tea</a><td id=n>1</table>", 'link "Tea"'),
        ("<p>Unread</p><p id=n>1</p>", "Unread"),
    ],
)
def test_a_changed_line_says_where_it_is(session, show, html, place):
    show(f"<p>{'Filler. ' * 40}</p><button onclick='n.textContent = 0'>Go</button>{html}")
    assert re.search(f"# .*{place}.*:\n.*: 0", session.click("button", snapshot="diff").snapshot)


SHADOW = "<script>customElements.define('x-b',class extends HTMLElement{constructor(){super();const r=this.attachShadow({mode:'open'});r.innerHTML='<style>:host{cursor:pointer;display:inline-flex}span{display:inline-block;min-width:9px;min-height:8px}</style><button aria-label=Save><span></span><span><slot></slot></span></button>';this.addEventListener('click',()=>{});for(const s of r.querySelectorAll('span'))s.addEventListener('click',()=>{})}})</script>"


@pytest.mark.parametrize(
    "html",
    [
        f"<x-b aria-label=Save title=Save><svg width=16 height=16><rect width=16 height=16 /></svg></x-b>{SHADOW}",
        f"<x-b role=button aria-label=Save></x-b>{SHADOW}",
        "<div onclick='' title=Save style='cursor:pointer'><button>Save</button></div>",
        "<button aria-label=Save><i onclick='' style='display:block;width:9px;height:9px'></i></button>",
    ],
)
def test_one_button_is_one_line(show, html):
    assert re.fullmatch(r'- button "Save" \[ref=e\d+\]', show(html))


def test_a_hint_is_short_and_keeps_the_digits_that_tell_rows_apart(show):
    page = show(
        "<input name=form-0-price class='vInput wide'><input name=form-1-price><button class='ag-cell-value ag-cell ag-cell-not-inline-editing'><i class='fa fa-trash'></i></button>"
    )
    assert re.findall('hint="(.*?)"', page) == ["form 0 price", "form 1 price", "trash"]


@pytest.mark.parametrize(
    "host",
    [
        "<div>ROOT</div>",
        "<x-card>ROOT<p>Slotted</p></x-card>",
        "<section>ROOT<p>Not slotted</p></section>",
        "<div><template shadowrootmode=closed><span>ROOT</span></template></div>",
    ],
)
def test_a_closed_root_in_markup_is_seen(session, site, host):
    root = "<template shadowrootmode=closed><button onclick=\"this.textContent='Done'\">Inside</button></template>"
    url = site.page(host.replace("ROOT", root))
    session.navigate(url, snapshot="none")
    assert "Inside" in session.content("text").content
    assert "Done" in session.click(ref(session.snapshot(), "Inside")).snapshot


def test_content_and_pictures_of_one_element(session, show):
    page = show(
        "<p>Outside</p><div style='height:2000px'></div><form aria-label=F style='width:200px;height:80px;margin:0'>Inside <button>Go</button></form>"
    )
    form = ref(page, 'form "F"')
    assert session.content(ref=form).content == "Inside Go"
    plain, labelled = session.screenshot(ref=form), session.screenshot(ref=form, labels=True)
    assert (int.from_bytes(plain[16:20]), int.from_bytes(plain[20:24])) == (200, 80)
    assert labelled != plain
    assert session.screenshot(ref=form) == plain
