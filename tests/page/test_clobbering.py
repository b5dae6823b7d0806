"""A field or an image that is named after a member of the DOM hides that member."""

from tests.page.helpers import bare, ref

NAMES = """getAttribute hasAttribute hasAttributes attributes children id matches closest parentNode parentElement
firstChild nextSibling localName nodeType shadowRoot assignedSlot role classList checkVisibility querySelector
querySelectorAll getBoundingClientRect contains elements style title body documentElement activeElement
createTreeWalker elementFromPoint getElementsByTagName createElement readyState previousElementSibling"""


def test_names_change_nothing(session, show):
    def form(names):
        hiding = "".join(f"<input type=hidden name={name}><img hidden name={name}>" for name in names)
        return f"""<title>Shop</title><form aria-label=Order onsubmit="return false">{hiding}
            <label>Amount <input></label><button onclick="this.textContent = 'Paid'">Pay</button></form><p>After"""

    expected, text = bare(show(form([]))), session.content().content
    snapshot = show(form(NAMES.split()))
    assert (bare(snapshot), session.content().content) == (expected, text)
    assert "<form" in session.content(format="html").content
    assert session.snapshot(ref=ref(snapshot, "Order")).title == "Shop"
    session.fill("form label", "5")
    assert "Paid" in session.click(ref(snapshot, "Pay")).snapshot
