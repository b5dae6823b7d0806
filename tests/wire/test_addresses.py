from ipaddress import IPv4Address, IPv6Address, ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellwright_plumbing.addresses import AddressRules, AllowedTarget, classify
from cellwright_wire.errors import CellwrightError


@pytest.mark.parametrize(
    ("first", "last", "reason"),
    [
        ("10.0.0.0", "10.255.255.255", "private"),
        ("100.64.0.0", "100.127.255.255", "carrier-grade NAT"),
        ("127.0.0.0", "127.255.255.255", "loopback"),
        ("169.254.0.0", "169.254.255.255", "link-local"),
        ("172.16.0.0", "172.31.255.255", "private"),
        ("192.168.0.0", "192.168.255.255", "private"),
        ("198.18.0.0", "198.19.255.255", "reserved"),
        ("2002::", "2002:ffff:ffff:ffff:ffff:ffff:ffff:ffff", "IPv4 inside IPv6"),
    ],
)
def test_a_range_ends_exactly_at_its_edges(first, last, reason):
    first, last = ip_address(first), ip_address(last)
    assert [classify(address) for address in (first - 1, first, last, last + 1)] == [None, reason, reason, None]


@pytest.mark.parametrize(
    ("address", "reason"),
    [
        ("0.0.0.0", "unspecified"),
        ("::", "unspecified"),
        ("::1", "loopback"),
        ("224.0.0.1", "multicast"),
        ("255.255.255.255", "reserved"),
        ("fd00::1", "private"),
        ("fe80::1", "link-local"),
        ("ff02::1", "multicast"),
        ("2606:4700::1", None),
    ],
)
def test_reasons(address, reason):
    assert classify(ip_address(address)) == reason


@given(st.ip_addresses())
def test_nothing_is_public_that_the_standard_library_doubts(address):
    assert classify(address) is not None or (address.is_global and not address.is_multicast)


@given(st.ip_addresses(v=4), st.sampled_from(["::ffff:{}", "::{}", "64:ff9b::{}"]))
def test_ipv4_inside_ipv6_is_never_public(address, form):
    assert classify(IPv6Address(form.format(address))) is not None


def allows(targets, host, port, *addresses, closed=()):
    try:
        AddressRules(targets, closed).check(host, port, map(ip_address, addresses))
    except CellwrightError as error:
        return error.code != "blocked"
    return True


def test_every_answer_must_be_public():
    assert allows([], "example.com", 443, "93.184.216.34")
    assert not allows([], "example.com", 443, "93.184.216.34", "10.0.0.1")


def test_localhost_opens_loopback_by_spelling_only():
    assert allows(["localhost"], "127.0.0.2", 3000, "127.0.0.2")
    assert allows(["localhost"], "app.localhost", 3000, "127.0.0.1", "::1")
    assert not allows(["localhost"], "rebound.example", 3000, "127.0.0.1")
    assert not allows(["localhost"], "0.0.0.0", 3000, "0.0.0.0")


def test_a_port_narrows_a_target():
    assert allows(["wiki.corp:8080"], "wiki.corp", 8080, "10.1.1.1")
    assert not allows(["wiki.corp:8080"], "wiki.corp", 22, "10.1.1.1")
    assert not allows(["wiki.corp:8080"], "db.corp", 8080, "10.1.1.1")
    assert allows(["10.1.0.0/16"], "db.corp", 5432, "10.1.1.1")


def test_our_own_ports_stay_closed():
    assert not allows(["localhost"], "localhost", 8700, "127.0.0.1", closed={8700})
    assert allows([], "example.com", 8700, "93.184.216.34", closed={8700})


@pytest.mark.parametrize("typed", [" LocalHost:3000 ", "http://localhost:3000/", "localhost.:3000"])
def test_targets_as_typed(typed):
    assert AllowedTarget.parse(typed) == AllowedTarget("localhost", 3000)


def test_the_refusal_names_the_flag():
    with pytest.raises(CellwrightError, match="--allow-egress localhost"):
        AddressRules([], ()).check("127.0.0.1", 3000, [IPv4Address("127.0.0.1")])
