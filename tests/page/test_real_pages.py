"""On pages and libraries that others wrote, we list every control that Playwright does, by the same role and name."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from tests.harness.services import require
from tests.page.helpers import ref

DOCS = Path("/usr/share/doc")
PAGES = {
    "python3.11-doc": [
        *("python3.11/html/index.html", "python3.11/html/search.html", "python3.11/html/py-modindex.html"),
        *(
            "python3.11/html/library/json.html",
            "python3.11/html/tutorial/index.html",
            "python3.11/html/genindex-Q.html",
        ),
        *("python3.11/html/download.html", "python3.11/html/howto/sorting.html"),
    ],
    "valgrind": ["valgrind/html/index.html", "valgrind/html/manual.html", "valgrind/html/faq.html"],
    "libxslt1-dev": [
        *("libxslt1-dev/html/index.html", "libxslt1-dev/html/html/libxslt-keys.html"),
        "libxslt1-dev/html/EXSLT/index.html",
    ],
    "libffi-dev": ["libffi8/html/index.html", "libffi8/html/Index.html"],
}
LIBRARIES = ["shoelace", "material", "element", "aria"]
ROLES = (
    "button|checkbox|combobox|link|listbox|menuitem\\w*|option|radio|searchbox|slider|spinbutton|switch|tab|"
    "textbox|treeitem"
)
LINE = re.compile(rf"""^ *- ('?)({ROLES})\b(?: ("(?:[^"\\]|\\.)*"|/.*?/(?=:|$)))?""", re.MULTILINE)


def controls(snapshot):
    found = Counter()
    for quoted, role, name in LINE.findall(snapshot):
        name = name.replace("''", "'") if quoted else name
        found[role, (json.loads(name) if name.startswith('"') else name)[:299]] += 1
    return found


@pytest.fixture(scope="module")
def both(page_client):
    # Some of these pages name images on their own sites, which are not ours to call.
    with page_client.sessions.create(record=False) as session, session.playwright() as page:
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        yield session, page


def compare(session, page, url):
    session.navigate(url)
    theirs = controls(page.locator("body").aria_snapshot())
    assert theirs
    assert theirs - controls(session.snapshot(mode="full", max_chars=2_000_000).snapshot) == Counter()
    # The default mode lists a closed dropdown's options on one line.
    missing = theirs - controls(session.snapshot(max_chars=2_000_000).snapshot)
    assert {role for role, _ in missing} <= {"option"}


@pytest.mark.parametrize(("package", "path"), [(package, path) for package, paths in PAGES.items() for path in paths])
def test_documentation(both, site, package, path):
    require((DOCS / path).exists(), f"Debian's {package}")
    compare(*both, site.folder(DOCS, "/doc") + path)


@pytest.mark.parametrize("name", [*LIBRARIES, "swagger"])
def test_libraries(both, app, name):
    compare(*both, app(name))


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_form_built_from_each_library_can_be_filled(session, app, name):
    view = session.navigate(app(name)).snapshot
    session.fill(ref(view, 'textbox "Name"'), "Grace")
    session.check(ref(view, 'checkbox "Agree"'))
    session.check(ref(view, 'switch "Alerts"'))
    plan = ref(view, 'button "Select an item Plan"' if name == "aria" else 'combobox "Plan"')
    session.click(ref(session.click(plan).snapshot, 'option "Paid"'))
    view = session.click(ref(view, 'button "Save"')).snapshot
    assert all(text in view for text in ("]: Grace", 'checkbox "Agree" [checked]', "Paid"))
