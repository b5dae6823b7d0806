"""A draft in an app or a widget that others wrote outlasts a sleep, and is then saved as it was written."""

import base64

import pytest

from tests.apps.test_tasks import CODE
from tests.page.helpers import ref

pytestmark = pytest.mark.slow


def after_a_sleep(session):
    session.sleep()
    step = session.act([])
    assert (step.woke, step.not_restored) == (True, [])


def test_django_admin(session, django, sign_in):
    sign_in(f"{django.url}/admin/library/book/12/change/", "Username:", "Password:")
    page = session.snapshot().snapshot
    session.select(ref(page, "combobox"), "Author 4")
    session.fill(ref(page, "chapter set 0 title"), "Drafted")
    session.fill('textbox "Notes:"', "a\n  b")
    session.check('checkbox "In print"', False)
    after_a_sleep(session)
    session.click('button "Save"')
    assert django.sql("SELECT author_id, notes, in_print FROM library_book WHERE id = 12") == [(4, "a\r\n  b", 0)]
    assert django.sql("SELECT title FROM library_chapter WHERE book_id = 12") == [("Drafted",)]


def test_gitea(session, gitea, sign_in):
    sign_in(f"{gitea.url}/user/login", "Username or Email Address *", "Password")
    session.navigate(f"{gitea.url}/tester/demo/_new/main/")
    session.fill('textbox "Name your file…"', "draft.py")
    session.fill('textbox "Editor content"', CODE)
    after_a_sleep(session)
    session.click('button "Commit Changes"')
    assert base64.b64decode(gitea.api("GET", "/repos/tester/demo/contents/draft.py")["content"]).decode() == CODE


@pytest.mark.parametrize("name", ["monaco", "codemirror"])
def test_a_code_editor(session, widget, saved, name):
    widget(name)
    session.wait(text="def f0")
    session.fill(ref(session.snapshot(), "- textbox"), CODE)
    after_a_sleep(session)
    session.click('button "Save"')
    assert saved() == CODE


def test_quill(session, widget, saved):
    session.fill(ref(widget("quill"), "- textbox"), "New ")
    session.click('button "bold"')
    session.insert_text("note")
    after_a_sleep(session)
    session.click('button "Save"')
    assert saved()[:2] == [{"insert": "New "}, {"attributes": {"bold": True}, "insert": "note"}]


def test_autonumeric(session, widget, saved):
    widget("amount")
    session.fill('textbox "Amount"', "-1234.5")
    after_a_sleep(session)
    session.click('button "Pay"')
    assert saved() == -1234.5
