"""What a session hid stays hidden wherever its state is used."""

import json

import pytest

from cellwright import CellwrightError
from cellwright_core.domains.profiles.service import _still_hidden
from cellwright_protocol.holds import Secret
from cellwright_protocol.states import BrowserState
from tests.harness.bundles import recorded_files
from tests.vault.test_secrecy import red_width

TOKEN = "tok-WWWWWWWWWWWWWWWWWWWWWWWWWW"
KEEPER = """<p id=out style="color: red; font: 24px monospace"></p><input oninput="localStorage.kept = this.value">
<script>document.title = out.textContent = `Kept ${localStorage.kept}`; console.log(localStorage.kept)</script>"""


def assert_hidden(session):
    assert "Kept [redacted]" in str(session.snapshot())
    assert [message.text for message in session.console().data] == ["[redacted]"]
    assert 0 < red_width(session.screenshot(format="jpeg")) < 0.25


def test_a_runs_parameter_stays_hidden_in_forks_and_later_uses_of_its_profile(client, api, admin, site):
    url = site.page(KEEPER)
    steps = [
        {"type": "navigate", "url": url},
        {"type": "fill", "selector": "input", "text": "{{token}}"},
        {"type": "navigate", "url": url + "?t={{token}}"},
    ]
    routine = client.routines.create("Keep", steps=steps)
    admin.post("/v1/profiles", json={"name": "shop"}).raise_for_status()
    started = client.routines.start(routine.id, {"token": TOKEN}, session={"profile": {"name": "shop"}})
    run = client.runs.wait(started.id, timeout_s=40)
    assert run.status == "succeeded", run.error

    queries = []
    with client.sessions.get(run.session_id).fork() as fork, fork.fork() as second_hand:
        assert_hidden(second_hand)
        queries.append(second_hand.evaluate("location.search.length"))
    assert queries == [len(f"?t={TOKEN}")], "the site was not given the address as it was"
    admin.put("/v1/profiles/shop/storage_state?merge=true", content="{}").raise_for_status()
    for _ in range(2):
        with client.sessions.create(url, profile="shop") as later:
            assert_hidden(later)
    assert not any(TOKEN.encode() in part for each in (fork, later) for part in recorded_files(api, each.id)[0])
    assert "hidden" not in json.loads(admin.get("/v1/profiles/shop/storage_state").text)


@pytest.mark.parametrize("fate", ["changed", "deleted"])
def test_a_credentials_old_value_stays_hidden_and_keeps_its_restrictions(client, boss, site, fate):
    url = site.page(KEEPER)
    credential = boss.credentials.create("bank", origins=[site.origin], fields={"api_token": TOKEN})
    with client.sessions.create(url, profile="shop", tier="shared") as first:
        first.fill_credential("input", "bank", "api_token")
    if fate == "changed":
        boss.credentials.update(credential.id, fields={"api_token": "another-value"})
    else:
        boss.credentials.delete(credential.id)

    for start in (first.fork, *[lambda: client.sessions.create(url, profile="shop", tier="shared")] * 2):
        with start() as later:
            assert_hidden(later)
            with pytest.raises(CellwrightError, match="scripts_conflict"):
                later.evaluate("localStorage.kept")


def test_a_profile_forgets_only_old_values_that_it_does_not_hold():
    secrets = [Secret(value=f"old/{number:05}", origins=[], kind="parameter") for number in range(300)]
    code = Secret(value="123456", origins=[], kind="totp")
    state = BrowserState(cookies=[{"name": "a", "value": "old%2F00007"}], hidden=[*secrets, code])
    assert _still_hidden(state) == [secrets[7], *secrets[100:]]
