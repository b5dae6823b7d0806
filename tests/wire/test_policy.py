import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from cellwright_wire.policy import Policy, covers

hosts = st.lists(st.sampled_from("ab"), min_size=1, max_size=4).map(".".join)
patterns = st.lists(hosts | hosts.map("*.{}".format), max_size=4)
limits = st.none() | st.integers(1, 100)
policies = st.builds(
    Policy,
    allow_domains=st.none() | patterns,
    block_domains=patterns,
    max_actions=limits,
    approvals=st.sampled_from(["none", "destructive", "all"]),
)


def reaches(policy, host):
    allowed = policy.allow_domains is None or covers(policy.allow_domains, host)
    return allowed and not covers(policy.block_domains, host)


@given(policies, policies, hosts)
def test_two_policies_together_reach_exactly_what_both_reach(first, second, host):
    assert reaches(first.tightened_by(second), host) == (reaches(first, host) and reaches(second, host))


@given(policies, policies)
def test_tightening_never_loosens(first, second):
    both = first.tightened_by(second)
    assert both.max_actions == min(filter(None, [first.max_actions, second.max_actions]), default=None)
    assert both.needs_approvals == (first.needs_approvals or second.needs_approvals)
    assert (both.approvals == "all") == ("all" in (first.approvals, second.approvals))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" Example.COM ", "example.com"),
        ("https://example.com/", "example.com"),
        ("example.com.", "example.com"),
        ("HTTPS://*.Example.com", "*.example.com"),
        ("Bücher.example", "xn--bcher-kva.example"),
        ("пример。рф", "xn--e1afmkfd.xn--p1ai"),
        ("faß.de", "xn--fa-hia.de"),
        ("[0:0::1]", "::1"),
    ],
)
def test_domains_as_typed(typed, meant):
    assert Policy(allow_domains=[typed]).allow_domains == [meant]


@pytest.mark.parametrize(
    "typed", ["", "*", "a.*.com", "example.com/admin", "example.com:8080", "a b.com", "a.com,b.com"]
)
def test_a_rule_that_would_not_mean_what_it_says_is_refused(typed):
    with pytest.raises(ValidationError):
        Policy(block_domains=[typed])


def test_a_pattern_matches_whole_labels():
    assert covers({"*.example.com"}, "a.b.example.com")
    assert not covers({"*.example.com", "example.com"}, "notexample.com")
    assert not covers({"example.com"}, "example.com.evil.test")
