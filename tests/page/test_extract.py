import json

import pytest
from aiohttp import web

from cellwright import CellwrightError
from tests.harness.apps import PASSWORD, USER
from tests.page.helpers import failure, ref, slowly

VIRTUAL = """<div id=v style="height:200px;overflow:auto"><div style="height:9000px;position:relative" id=w></div></div>
<script>for (let i = 0; i < 9; i++)
  w.insertAdjacentHTML('beforeend', '<div style="position:absolute;height:30px"></div>');
(v.onscroll = () => { const first = Math.min(291, v.scrollTop / 30 | 0);
  for (let n = first; n < first + 9; n++) {
    Object.assign(w.children[n % 9], {textContent: 'Order ' + (n >> 1)}).style.top = n * 30 + 'px' } })()</script>"""
GRID = """<div id=g style="height:600px;width:700px"></div>
<script src="%sag-grid-community/dist/ag-grid-community.min.js">
</script><script>const names = Array.from({length: %d}, (_, c) => 'c' + c);
agGrid.createGrid(g, {columnDefs: names.map((field, c) => ({field, headerName: field, pinned: c ? null : 'left'})),
  rowData: Array.from({length: %d}, (_, r) =>
    Object.fromEntries(names.map(name => [name, `${name} ${r}`])))})</script>"""


def paged(site, last="", pages=3):
    async def handler(request):
        page = int(request.query.get("p", 1))
        if page > pages:
            raise web.HTTPInternalServerError
        rows = "".join(f"<tr><td>{n}" for n in range(page * 3 - 3, page * 3))
        link = f"<a href=?p={page + 1}>Next</a>" if page < pages else last
        return web.Response(text=f"<table><tr><th>N{rows}</table>{link}", content_type="text/html")

    return site.route(handler)


def numbers(value):
    return [int(row["N"]) for row in value["rows"]]


def test_a_column_is_not_named_after_its_sorting_icon(session, show):
    icon = '<a href=?o=1 title="Toggle sorting" style="display: inline-block; width: 9px; height: 9px"></a>'
    show(f"<table><tr><th>{icon}<a href=?o=2>Name</a><th>Age<tr><td>Ada<td>36</table>")
    assert session.extract("table", rows=True)["rows"] == [{"Name": "Ada", "Age": "36"}]


def test_text_spans_values_links_and_cards(session, show, site):
    show("""<h1>Total <input value=5></h1><table><tr><th>Zone<th>Peak<th>Peak<tr><td rowspan=2><a href=/n>North</a>
    <td>10<td><input value=7><tr><td colspan=2>11</table>
    <div id=shop><div class=card data-id=1><h3>Tea</h3><b class=price>$3</b></div>
    <div class=card data-id=2><h3>Jam</h3></div></div>""")
    assert "5" in session.extract("h1")["text"]
    north = {"Zone": "North", "Zone url": f"{site.origin}/n"}
    rows = [north | {"Peak": "10", "Peak 2": "7"}, north | {"Peak": "11", "Peak 2": "11"}]
    assert session.extract("table", rows=True) == {"rows": rows, "complete": True}
    assert session.extract("#shop", rows=True)["rows"] == [
        {"title": "Tea", "price": "$3"},
        {"title": "Jam", "price": ""},
    ]
    named = session.extract(".card", fields={"name": "h3", "id": "@data-id"})
    assert named["rows"] == [{"name": "Tea", "id": "1"}, {"name": "Jam", "id": "2"}]
    assert failure(session, "extract", selector="table", fields={"a": "<"}).code == "invalid_request"


def test_a_virtual_list_keeps_rows_that_are_alike_and_goes_on_from_a_cursor(session, show):
    show(VIRTUAL)
    first = session.extract("#v", rows=True, max_rows=101)
    rest = session.extract(cursor=first["cursor"])
    assert (first["complete"], rest["complete"]) == (False, True)
    assert [row["text"] for row in first["rows"] + rest["rows"]] == [f"Order {n // 2}" for n in range(300)]


def test_an_endless_list_and_a_load_more_button(session, show, site):
    more = f"""<ul id=l></ul><script>let n = 0, busy; const add = () => {{ for (let i = 0; i < 20; i++)
    l.insertAdjacentHTML('beforeend', `<li style="height:60px">${{n++}}`) }}; add();
    async function more() {{ if (busy || n >= 60) return; busy = 1; await fetch('{site.route(slowly("", 0.2))}');
    add(); busy = 0; if (n >= 60) window.b?.remove() }}</script>"""
    expected = {"rows": [{"text": str(n)} for n in range(60)], "complete": True}
    show(more + "<script>onscroll = () => scrollY + innerHeight > l.offsetHeight - 50 && more()</script>")
    assert session.extract("ul", rows=True) == expected
    show(more + "<button id=b onclick=more()>More</button>")
    assert session.extract("ul", next="#b") == expected


def test_pages_are_followed_and_a_failure_is_not_an_end(session, site):
    snapshot = session.navigate(paged(site, last="<a href=?p=1>Next</a>")).snapshot
    first = session.extract("table", next=ref(snapshot, "Next"), max_rows=4)
    rest = session.extract(cursor=first["cursor"])
    assert (numbers(first) + numbers(rest), rest["complete"]) == ([*range(9)], True)
    session.navigate(paged(site, last="<a href=?p=4>Next</a>"))
    broken = session.extract("table", next="a")
    assert (numbers(broken), broken["complete"]) == ([*range(9)], False)
    session.navigate(paged(site))
    assert not session.extract("table", next=".mistyped")["complete"]


def test_only_the_click_on_next_is_held_and_no_row_is_lost_to_it(stack, workspace, client, site):
    with client.sessions.create(paged(site, pages=2), tier="shared", policy={"approvals": "all"}) as session:
        assert numbers(session.extract("table", rows=True)) == [0, 1, 2]
        held = session.act([{"type": "extract", "selector": "table", "next": {"selector": "a"}}]).approval
        stack.sdk(workspace.admin_key).approvals.approve(held.id)
        assert numbers(client.approvals.wait(held.id).step.results[0].value) == [*range(6)]


@pytest.mark.parametrize(("columns", "count"), [(12, 60), pytest.param(3, 5000, marks=pytest.mark.slow)])
def test_ag_grid(session, show, widgets, columns, count):
    show(GRID % (widgets, columns, count))
    rows = [{f"c{c}": f"c{c} {r}" for c in range(columns)} for r in range(count)]
    assert session.extract("#g", rows=True) == {"rows": rows, "complete": True}


@pytest.mark.slow
def test_a_django_list_behind_a_vault_login(stack, workspace, client, django):
    login = {"name": "admin", "origins": [django.url], "fields": {"username": USER, "password": PASSWORD}}
    stack.http(workspace.admin_key).post("/v1/credentials", json=login).raise_for_status()
    with client.sessions.create(f"{django.url}/admin/library/book/") as session:
        session.fill_credential("#id_username", "admin", "username")
        session.fill_credential("#id_password", "admin", "password")
        session.press("Enter")
        second = ref(session.snapshot(ref=None, mode="full", max_chars=2_000_000), 'link "2"')
        found = session.extract("#result_list", next=second)
    read = [{name.lower(): value for name, value in row.items()} for row in found["rows"]]
    assert found["complete"]
    books = django.sql("SELECT title, price FROM library_book ORDER BY id")
    assert [(row["title"], float(row["price"].strip("[]"))) for row in read] == books


def test_a_responses_body_is_given_without_cookies_or_tokens(session, show, site):
    async def echo(request):
        return web.json_response({"rows": ["é"], "seen": [request.cookies["sid"], request.headers["Authorization"]]})

    show(f"""<script>document.cookie = 'sid=a1b2c3d4e5f6';
    fetch('{site.route(echo, "/api")}', {{headers: {{Authorization: 'Bearer z9y8x7w6v5'}}}})
    .then(r => r.json())</script>""")
    [request] = [request for request in session.network().data if request.url.endswith("/api")]
    body = json.loads(session.response_body(request.id).body)
    assert body == {"rows": ["é"], "seen": ["[redacted]", "Bearer [redacted]"]}
    assert session.response_body(request.id, max_chars=5).next_offset == 5
    with pytest.raises(CellwrightError, match="not_found"):
        session.response_body(999)


def test_the_command_writes_csv_in_which_text_stays_text(stack, site, tmp_path):
    page = site.page("<table><tr><th>A<th>B<tr><td>=1+1<td>-5<tr><td>007<td>a, b</table>")
    with stack.sdk().sessions.create(page, tier="shared") as session:
        done = stack.cli("extract", "table", "--out", tmp_path / "rows.csv", "--session", session.id)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "rows.csv").read_text("utf-8-sig") == 'A,B\n\'=1+1,-5\n007,"a, b"\n'
