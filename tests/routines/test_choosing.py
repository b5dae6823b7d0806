"""Which candidate is taken, and whether a page fits a check, without a browser."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellwright_core.domains.routines.patterns import fits_text, fits_url, text_pattern, url_pattern
from cellwright_node.page.read.identity import Candidate
from cellwright_node.page.read.match import choose
from cellwright_node.page.read.similar_text import alike
from cellwright_protocol.matching import Search
from cellwright_wire.errors import CellwrightError


def in_row(*cells, name="Pay"):
    return Candidate(id=1, role="button", name=name, row=" ".join([*cells, name]), cells=[*cells, name])


def chosen(candidates, role="button", name="Pay", sensitive=False, row_has=(), **context):
    search = Search(target={"role": role, "name": name, "sensitive": sensitive, "context": context}, row_has=row_has)
    try:
        return choose(search, candidates)[0]
    except CellwrightError as error:
        return error.code


@pytest.mark.parametrize(
    "pair", ["Log in|LOGIN", "E-mail|Email *", "Cart (2)|Cart (13)", "Войти|войти!", "Next →|next"]
)
def test_names_that_are_alike(pair):
    assert alike(*pair.split("|"), but_counts=True)


@pytest.mark.parametrize(
    "pair",
    [
        *("Order|Return order", "Delete|Delete workspace", "Save|Save changes", "Page 2|Page 3", "Pay 1.5|Pay 15"),
        *(
            "Speichern|Nicht speichern",
            "保存|不保存",
            "काम|कम",
            "+1|-1",
            "C|C++",
            "<|<<",
            "Report (2023)|Report (2024)",
        ),
    ],
)
def test_names_that_are_not(pair):
    was, now = pair.split("|")
    assert chosen([Candidate(id=1, role="button", name=now)], name=was) == "not_found"


WORDS = st.sampled_from(["Acme", "Globex", "Mug", "deluxe", "1003", "1004", "Pending", "Paid"])
ROWS = st.lists(st.tuples(WORDS, WORDS, WORDS), min_size=2, max_size=6, unique_by=frozenset)


@given(ROWS, st.data())
def test_a_row_is_found_in_any_order_and_no_other_stands_in(rows, data):
    wanted, *others = [in_row(" ".join(row)) for row in rows]
    assert chosen(data.draw(st.permutations([wanted, *others])), row=wanted.row) is wanted
    assert chosen(others, row=wanted.row) in ("ambiguous", "not_found")


def test_a_row_may_change_its_price_and_age_and_gain_a_badge():
    rows = [in_row("Lamp", "$9"), in_row("Mug", "$14", "3 days ago", "Sale"), in_row("Mug deluxe", "$12")]
    assert chosen(rows, row="Mug $12 2 days ago Pay") is rows[1]
    assert chosen([in_row("11:30")], row="10:30 Pay") == "not_found"


def test_a_target_with_no_recorded_evidence_keeps_to_its_heading_form_and_row():
    basic, pro = (Candidate(id=1, role="button", name="Pay", context={"heading": plan}) for plan in ("Basic", "Pro"))
    assert chosen([basic, pro], heading="Pro") is pro
    assert chosen([basic], heading="Pro") == "not_found"
    assert chosen([Candidate(id=1, role="button", name="Pay", context={"form": "Close"})], form="News") == "not_found"
    assert chosen([in_row("Invoice 2001-B")], row="Invoice 2001 Pay", row_has=["2001"]) == "not_found"


def test_a_password_goes_only_into_a_secret_field_of_the_same_site():
    plain = Candidate(id=1, role="textbox", name="Password")
    advert = plain.model_copy(update={"sensitive": True})
    advert = Candidate(**advert.model_dump() | {"foreign": True, "frames": [{"url": "https://ads.example/"}]})
    assert chosen([plain, advert], "textbox", "Password", sensitive=True) == "not_found"


@pytest.mark.parametrize(
    ("recorded", "same", "other"),
    [
        ("The book “Dune” was added.", "The book “Emma *” was added.", "The book “Dune” was added."),
        ("1 book saved on March 3, 2027, 9:05 a.m.", "12 books saved on Dec. 31, 2028, 10:00 p.m.", "No book saved on"),
        ("Gesendet am 3. März 2027", "Gesendet am 14. Oktober 2027", "Nicht gesendet am 3. März 2027"),
        ("Order #A-17 placed", "Order #A-2044 placed", "Order #A-17 not placed"),
    ],
)
def test_parameters_numbers_and_dates_may_differ_in_a_message(recorded, same, other):
    pattern = text_pattern(recorded, {"title": "Dune"})
    assert fits_text(pattern, {"title": "Dune"}, recorded)
    assert fits_text(pattern, {"title": "Emma *"}, same)
    assert not fits_text(pattern, {"title": "Emma *"}, other)


def test_an_address_keeps_its_shape():
    pattern = url_pattern("https://a.example/books/17/blue-mug/?saved&state=ok", ["Blue mug"])
    assert fits_url(pattern, {}, "http://b.example/books/4/lamp/?state=ok&saved&utm=1")
    for other in ("/books/4/lamp/edit?saved&state=ok", "/books/4/lamp/?state=ok", "/books/4/lamp/?saved&state=bad"):
        assert not fits_url(pattern, {}, other)
