"""Real tasks in apps and widgets that others wrote. Each uses only what snapshots show, and checks the app's data."""

import base64
import json
import re

import pytest

from tests.harness.waiting import eventually
from tests.page.helpers import ref

pytestmark = pytest.mark.slow

CODE = 'def total(rows):\n    if rows:\n        return sum(r["n"] for r in rows)\n\n    return (\n        0\n    )\n'


def test_django_admin(session, django, sign_in):
    sign_in(f"{django.url}/admin/library/book/", "Username:", "Password:")
    row = session.snapshot(find="Book 70").snapshot
    session.fill(ref(row, "form 69 price"), "12.25")
    session.click('button "Save"')
    assert django.sql("SELECT price FROM library_book WHERE title = 'Book 70'") == [(12.25,)]

    page = session.click('link "Book 7"').snapshot
    session.select(ref(page, "combobox"), "Author 9")
    session.fill(ref(page, "chapter set 1 title"), "Second row")
    session.fill('textbox "Notes:"', "a\n  b")
    session.click('button "Save"')
    assert django.sql("SELECT author_id, notes FROM library_book WHERE id = 7") == [(9, "a\r\n  b")]
    assert django.sql("SELECT title FROM library_chapter WHERE book_id = 7") == [("Second row",)]


def test_gitea(session, gitea, sign_in):
    repository = "/repos/tester/demo"
    gitea.api("POST", f"{repository}/labels", {"name": "Beta", "color": "#00aabb"})
    issue = gitea.api("POST", f"{repository}/issues", {"title": "Fix login"})
    sign_in(f"{gitea.url}/user/login", "Username or Email Address *", "Password")

    session.navigate(f"{gitea.url}/tester/demo/_new/main/")
    session.fill('textbox "Name your file…"', "total.py")
    session.fill('textbox "Editor content"', CODE)
    session.click('button "Commit Changes"')
    assert base64.b64decode(gitea.api("GET", f"{repository}/contents/total.py")["content"]).decode() == CODE

    session.click(ref(session.navigate(issue["html_url"]).snapshot, ": Labels"))
    assert 'link "Beta" [ticked]' in session.click('link "Beta"', snapshot="diff").snapshot
    session.click('textbox "Leave a comment"')
    eventually(lambda: gitea.api("GET", f"{repository}/issues/{issue['number']}/labels"))

    session.navigate(f"{gitea.url}/tester/demo/projects/new")
    session.fill('textbox "Title"', "Launch")
    session.click('button "Create Project"')
    [(project,)] = gitea.sql("SELECT id FROM project WHERE title = 'Launch'")
    columns = "INSERT INTO project_board (title, project_id, creator_id, sorting, `default`) VALUES (?, ?, 1, ?, ?)"
    gitea.sql("DELETE FROM project_board WHERE project_id = ?", project)
    for number, title in enumerate(("Doing", "Shipped")):
        gitea.sql(columns, title, project, number, number == 0)
    placed = "INSERT INTO project_issue (issue_id, project_id, project_board_id, sorting) VALUES (?, ?, 0, 0)"
    gitea.sql(placed, issue["id"], project)
    board = session.navigate(f"{gitea.url}/tester/demo/projects/{project}").snapshot
    session.drag(ref(board, "opened"), re.findall(r'clickable \[hint="board.*?ref=(e\d+)', board)[-1])
    where = (
        "SELECT title FROM project_board JOIN project_issue ON project_board_id = project_board.id WHERE issue_id = ?"
    )
    eventually(lambda: gitea.sql(where, issue["id"]) == [("Shipped",)])


def test_jupyterlab(session, jupyterlab, sign_in):
    sign_in(f"{jupyterlab.url}/lab", None, "Password or token:")
    session.click('button "Python 3 (ipykernel) Python 3 (ipykernel)" in "Notebook"')
    session.wait(text="Idle")
    code = f'{CODE}print("a  1\\nb ", total([{{"n": 2}}]))'
    session.fill(ref(session.snapshot(), "- textbox"), code)
    session.press("Shift+Enter")
    assert json.dumps("a  1\nb  2") in session.wait(text="b 2").snapshot
    session.press("Control+s")
    session.click('button "Rename and Save"', timeout_ms=10_000)
    notebook = jupyterlab.files / "Untitled.ipynb"
    eventually(
        lambda: (
            ["".join(cell["source"]) for cell in json.loads(notebook.read_text() or "{}").get("cells", [])][:1]
            == [code]
        )
    )


def test_datasette(session, datasette):
    session.navigate(f"{datasette.url}/app?sql=select+1")
    query = "select city, count(*) as n\n  from orders\n  where total > 400\n  group by city"
    session.fill(ref(session.snapshot(), "select 1"), query)
    page = session.click('button "Run SQL"').snapshot
    assert json.dumps(query) in page
    assert all(f"{city} | {count}" in page for city, count in datasette.sql(query))


def test_ag_grid(session, widget, saved):
    page = widget("grid")
    assert len(page) < 4500
    assert "not searched" in session.snapshot(find="Order 2500").snapshot
    session.click(ref(page, 'hint="filter"'))
    session.type("Order 2500")
    session.wait(text_gone="Order 12")
    session.press("Escape")
    session.click(ref(session.snapshot(find="Oslo"), 'gridcell "Oslo"'), count=2)
    session.press("Control+a")
    session.type("Graz\n")
    assert saved() == {"order": "Order 2500", "city": "Graz", "total": 2499 * 7 % 501, "paid": False}


def test_ag_grid_after_a_scroll(session, widget, saved):
    page = session.scroll(ref(widget("grid"), "- grid"), dy=42_000).snapshot
    numbers = [int(number) for number in re.findall(r"Order (\d+) \|", page)]
    assert numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    box = re.search(r"Order 1005 \|.*\n.*ref=(e\d+)", page)[1]
    session.check(box, False)
    assert (saved()["order"], saved()["paid"]) == ("Order 1005", False)


def test_fullcalendar(session, widget, saved):
    page = widget("calendar")
    session.drag(ref(page, "Dentist"), ref(page, "January 21, 2027"))
    assert saved() == {"allDay": True, "title": "Dentist", "start": "2027-01-21"}
    session.click('gridcell "January 20, 2027"')
    assert saved(2) == {"allDay": True, "title": "New", "start": "2027-01-20"}


@pytest.mark.parametrize(("name", "last"), [("monaco", 59), ("codemirror", 399)])
def test_a_code_editor(session, widget, saved, name, last):
    widget(name)
    session.wait(text="def f0")
    assert f"def f{last}():\n    return {last}" in session.content("text").content
    editor = ref(session.snapshot(), "- textbox")
    assert json.dumps(CODE) in session.fill(editor, CODE).snapshot
    session.insert_text("if x:\n    (y\n")
    session.type("for a in b:\n    if a:\n        c(a)\n")
    session.click('button "Save"')
    assert saved() == f"{CODE}if x:\n    (y\nfor a in b:\n    if a:\n        c(a)\n"


def test_quill(session, widget, saved):
    session.fill(ref(widget("quill"), "- textbox"), "New ")
    session.click('button "bold"')
    session.insert_text("note")
    session.click('button "Save"')
    assert saved()[1] == {"attributes": {"bold": True}, "insert": "note"}


def test_sortable(session, widget, saved):
    page = widget("board")
    moved = session.drag(ref(page, "Build"), ref(page, 'list "Done"'), snapshot="diff").snapshot
    assert 'list "Done"' in moved
    assert saved() == ["Build", "done"]


def test_autonumeric(session, widget, saved):
    widget("amount")
    session.fill('textbox "Amount"', "-1234.5")
    session.click('button "Pay"')
    assert saved() == -1234.5
