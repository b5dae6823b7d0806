import secrets

import pytest

from cellwright import ConflictError, NotFoundError
from tests.harness.cdp import RawCdp
from tests.harness.processes import browser_of
from tests.harness.waiting import eventually
from tests.memory.pages import STORE, everywhere, files_holding, stored, unpack

CART = f"""{STORE}<button onclick="keep((localStorage.token ?? '') + 'x')">Add</button>"""


def test_a_fork_at_step_3_of_6_has_the_cart_as_it_was_at_step_3(client, api, site):
    original = client.sessions.create(site.page(CART))
    # One batch, so each action follows the last at once.
    step = original.act([{"type": "click", "selector": "button"}] * 6)
    third = step.results[2].seq

    with original.fork(third) as fork:
        assert fork.evaluate("atFirstScript") == everywhere("xxx")
        assert fork.info.forked_from.model_dump() == {"session_id": original.id, "seq": third}
        fork.evaluate("keep('fork')")
    assert original.evaluate("held()") == everywhere("xxxxxx")

    original.close()
    stored(api, original.id)
    for number, result in enumerate(step.results, 1):
        with original.fork(result.seq, tier="shared") as fork:
            assert fork.evaluate("atFirstScript") == everywhere("x" * number)
    with pytest.raises(ConflictError, match="no state for step 99"):
        original.fork(99)


def test_a_step_has_what_a_large_database_and_a_page_that_it_left_were_given(client, site):
    here, there = site.page(STORE), site.page(STORE, other=True)
    with client.sessions.create(here, tier="shared") as original:
        original.evaluate("put('cache', 'x'.repeat(200_000))")
        actions = [
            {"type": "evaluate", "expression": "void opened.then(() => keep('unawaited'))"},
            {"type": "evaluate", "expression": f"void keep('leaving').then(() => {{ location = '{there}' }})"},
            {"type": "navigate", "url": there},
            {"type": "navigate", "url": here},
            {"type": "evaluate", "expression": "keep('back')"},
        ]
        results = original.act(actions).results
        for result, token in [(results[0], "unawaited"), (results[2], "leaving")]:
            with original.fork(result.seq, url=here) as fork:
                assert fork.evaluate("atFirstScript") == everywhere(token)


def test_a_fork_has_each_tab_with_its_own_session_storage(client, site):
    first, second = site.page(STORE), site.page(STORE)
    with client.sessions.create(first, tier="shared") as original:
        original.evaluate("sessionStorage.token = 'one'")
        original.new_tab(second)
        original.evaluate("sessionStorage.token = 'two'")
        original.set_viewport(500, 400)
        original.switch_tab("t1")
        with original.fork() as fork:
            assert fork.evaluate("[location.href, sessionStorage.token, innerWidth]") == [first, "one", 500]
            assert fork.evaluate("[location.href, sessionStorage.token]", tab="t1") == [second, "two"]


def test_a_fork_keeps_the_policy_and_the_restrictions_and_saves_no_profile(stack, workspace, client, api, site):
    url = site.page(STORE)
    client.profiles.import_state("shop", {})
    stack.sql("""UPDATE profiles SET restrictions = '["no_scripts"]' WHERE workspace_id = :id""", id=workspace.id)
    policy = {"allow_domains": ["127.0.0.1"], "max_actions": 50}
    original = client.sessions.create(url, tier="shared", policy=policy, profile={"name": "shop"}, metadata={"a": 1})
    original.evaluate("keep('original')")
    with original.fork(policy={"allow_domains": ["127.0.0.1", "localhost"], "max_actions": 9}) as fork:
        assert (fork.info.policy.allow_domains, fork.info.policy.max_actions) == (["127.0.0.1"], 9)
        assert fork.act([{"type": "navigate", "url": site.other_origin}]).failure.code == "blocked"
        assert fork.info.metadata == {"a": 1}
        assert original.close().restrictions == ["no_scripts", "scripts"]
    assert (fork.info.restrictions, fork.info.profile_saved) == (["no_scripts", "scripts"], None)
    assert client.profiles.get("shop").restrictions == ["no_scripts", "scripts"]

    foreign = stack.sdk(stack.new_workspace().api_key)
    with pytest.raises(NotFoundError):
        foreign.sessions.attach(original.id).fork()
    repeats = [api.post(f"/v1/sessions/{original.id}/fork", headers={"Idempotency-Key": "once"}) for _ in range(2)]
    assert repeats[0].json()["id"] == repeats[1].json()["id"]


def test_a_crashed_session_is_resumed_in_one_call_and_its_state_is_never_plain(stack, client, api, site):
    token = secrets.token_hex(8)
    url = site.page(f"{STORE}<script>const signIn = () => keep('{token}')</script>")
    crashed = client.sessions.create(url, profile={"name": "shop"})
    with pytest.raises(ConflictError, match="has not ended"):
        crashed.resume()
    crashed.evaluate("signIn()")
    crashed.evaluate("1")
    assert not files_holding(stack.data / "node" / "sessions", token)
    browser_of(stack, crashed.id).kill()
    eventually(lambda: crashed.refresh().status == "closed")

    with crashed.resume() as resumed:
        assert resumed.evaluate("atFirstScript") == everywhere(token)
    assert (crashed.info.end_reason, crashed.info.profile_saved) == ("browser_crashed", False)
    assert resumed.info.profile_saved is True
    with pytest.raises(ConflictError, match="resuming would undo"):
        crashed.resume()
    stored(api, crashed.id)
    assert not files_holding(stack.data / "storage", token)
    assert not any(
        token.encode() in data for data in unpack(api.get(f"/v1/sessions/{crashed.id}/recording").content).values()
    )


def test_a_closed_sessions_fork_leaves_by_the_same_proxy(client, site):
    url = site.page(STORE).replace(site.origin, "http://shop.example")
    proxy = site.origin.replace("://", "://ada:pw@")
    with client.sessions.create(url, tier="shared", proxy=proxy) as original:
        site.requests.clear()
    original.fork().close()
    assert site.hits("/1")[0].headers["Proxy-Authorization"] == "Basic YWRhOnB3"


def test_a_raw_cdp_session_that_crashes_is_resumed_from_a_checkpoint(stack, client, site):
    crashed = client.sessions.create()
    with RawCdp(crashed.cdp_url) as cdp:
        page = cdp.attach()
        cdp.call("Page.navigate", {"url": site.page(f"{STORE}<script>keep('raw')</script>")}, page)
        eventually((stack.data / "node" / "sessions" / crashed.id / "states").exists)
        assert len(cdp.pages()) == 1
    eventually(lambda: b'"latest"' in (stack.data / "node" / "sessions" / crashed.id / "states").read_bytes())
    browser_of(stack, crashed.id).kill()
    eventually(lambda: crashed.refresh().status == "closed")
    with crashed.resume(url=site.page(STORE), tier="shared") as resumed:
        assert resumed.evaluate("atFirstScript") == everywhere("raw")
