"""Changes to a page that a run outlasts, and what a repair makes of the others."""

import pytest


@pytest.mark.slow
def test_a_password_typed_in_a_repair_is_not_taken_for_another_parameter(client, site, finish):
    url = site.page("<input id=item><label>Passphrase <input type=password></label>")
    steps = [
        {"type": "navigate", "url": url},
        {"type": "fill", "selector": "#item", "text": "{{item}}"},
        {"type": "click", "target": {"role": "button", "name": "Gone"}, "timeout_ms": 1},
    ]
    run = finish(client.routines.create("Buy", steps=steps), {"item": "mug"}, keep_open=True)
    client.sessions.get(run.session_id).fill("[type=password]", "tall-ladder-9")
    params = client.runs.repair(run.id).params
    assert [(param.name, param.sensitive) for param in params] == [("item", False), ("passphrase", True)]


def test_a_field_with_no_label_is_told_from_its_like_by_its_name_under_a_new_banner(site, record, finish):
    form = "<h3>Filters</h3>%s<form><input name=column><input name=value></form>"
    routine = record(site.page(form % "", "/page"), {"type": "fill", "selector": "[name=value]", "text": "7"})
    site.page(form % "<aside><h2>News</h2><p>A new release.</aside>", "/page")
    assert finish(routine).error is None


@pytest.mark.slow
def test_a_page_may_tidy_its_query_away_but_not_go_elsewhere(client, site, finish):
    opening = {"type": "navigate", "url": f"{site.origin}/lab?reset", "timeout_ms": 3000}
    routine = client.routines.create("Open", steps=[opening | {"checks": [{"kind": "page", "url": "/lab?reset"}]}])
    site.page("<script>history.replaceState(null, '', '/lab')</script>", "/lab")
    assert finish(routine).error is None
    site.page("<script>history.replaceState(null, '', '/login')</script>", "/lab")
    assert finish(routine).error.code == "check_failed"
