import pytest

from cellwright import ActionError
from tests.page.helpers import ref

PAGE = """<header><a href=/one>One</a> <a href=/two>Two</a><a hidden href=edit?{name}>Unseen</a>
<button onclick="document.title = 'Pressed'">Theme</button></header>
<nav aria-label=Record><a href=edit?{name}>Edit</a> <a href=/one>Home</a> <a href=/two>Other</a></nav>
<main><h1>{name}</h1><button>Delete</button></main>"""


@pytest.fixture
def session(client, site):
    for name in ("one", "two"):
        site.page(PAGE.format(name=name), f"/{name}")
    with client.sessions.create(f"{site.origin}/one", tier="shared", record=False) as opened:
        yield opened


def test_a_diff_leaves_out_the_landmarks_of_the_last_page_and_their_refs_go_on(session):
    first = session.snapshot().snapshot
    second = session.click(ref(first, "Two"), snapshot="diff").snapshot
    assert second.splitlines()[0] == f"{first.splitlines()[0]} (as on the last page, with the same refs)"
    assert "Theme" not in second
    pressed = session.click(ref(first, "Theme"), snapshot="diff")
    assert (pressed.title, pressed.snapshot.startswith("# New")) == ("Pressed", False)
    assert ref(session.snapshot(), "Theme") == ref(first, "Theme")
    assert "Theme" not in session.click(ref(first, "One"), snapshot="diff").snapshot


@pytest.mark.parametrize("name", ["Edit", "Delete"])
def test_what_only_reads_the_same_keeps_no_ref(session, name):
    first = session.snapshot().snapshot
    assert name in session.click(ref(first, "Two"), snapshot="diff").snapshot
    with pytest.raises(ActionError, match="stale_ref"):
        session.click(ref(first, name))


def test_a_view_and_another_origin_get_every_line(session, site):
    first = session.snapshot().snapshot
    assert ref(session.click(ref(first, "Two"), snapshot="view"), "Theme") != ref(first, "Theme")
    assert "Theme" in session.navigate(f"{site.other_origin}/one", snapshot="diff").snapshot
