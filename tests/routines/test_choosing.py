"""Which candidate is taken, without a browser."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellwright_node.page.read.match import Candidate, choose
from cellwright_node.page.read.similar_text import alike
from cellwright_protocol.matching import Search
from cellwright_wire.errors import CellwrightError


def in_row(*cells, name="Pay"):
    return Candidate(id=1, role="button", name=name, row=" ".join([*cells, name]), cells=[*cells, name])


def chosen(candidates, role="button", name="Pay", sensitive=False, **context):
    search = Search(target={"role": role, "name": name, "sensitive": sensitive, "context": context})
    try:
        return choose(search, candidates)[0]
    except CellwrightError as error:
        return error.code


@pytest.mark.parametrize(
    ("was", "now"),
    [
        ("Save", "Save changes"),
        ("Log in", "LOGIN"),
        ("E-mail", "Email *"),
        ("Cart (2)", "Cart (13)"),
        ("Войти", "войти!"),
    ],
)
def test_names_that_are_alike(was, now):
    assert alike(was, now)
    assert alike(now, was)


@pytest.mark.parametrize(
    "pair",
    [
        *("Sign in|Sign out", "Subscribe|Unsubscribe", "Save|Don't save", "Delete|Delete all", "Page 2|Page 3"),
        *("Place order|Cancel order", "Password|Confirm password", "Add to cart|Add to wishlist", "Pay 1.5|Pay 15"),
        *("Speichern|Nicht speichern", "Supprimer|Tout supprimer", "Сохранить|Не сохранить", "Download|Kein Download"),
    ],
)
def test_names_that_are_not(pair):
    assert not alike(*pair.split("|"))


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


def test_the_last_button_left_is_not_taken_from_another_section():
    basic, pro = (
        Candidate(id=1, role="button", name="Pay", context={"heading": f"{plan} plan"}, in_section=True)
        for plan in ("Basic", "Pro")
    )
    assert chosen([basic, pro], heading="Pro plan") is pro
    assert chosen([basic], heading="Pro plan") == "not_found"


def test_a_password_goes_only_into_a_secret_field_of_the_same_site():
    plain = Candidate(id=1, role="textbox", name="Password")
    advert = plain.model_copy(update={"sensitive": True})
    advert = Candidate(**advert.model_dump() | {"foreign": True, "frames": [{"url": "https://ads.example/"}]})
    assert chosen([plain, advert], "textbox", "Password", sensitive=True) == "not_found"
