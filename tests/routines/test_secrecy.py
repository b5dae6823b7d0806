"""A run's sensitive parameter reaches its site, and not its session's recording."""

import json
from urllib.parse import quote

import pytest

from cellwright import CellwrightError
from cellwright_node.events.redactor import Redactor
from cellwright_protocol.holds import Secret
from tests.harness.bundles import recorded_files
from tests.harness.waiting import eventually
from tests.vault.test_secrecy import red_width

TOKEN = "7Wm-WWWWWWWWWWWW/é WWWWWWWWWWWW"
PAGE = """<meta charset=utf-8><p id=out style="color: red; font: 24px monospace"></p><input><div contenteditable>.</div>
<button id=send onclick="fetch('/sent', {method: 'POST', body: JSON.stringify([field.value, editor.innerText])})"></button>
<script>
const field = document.querySelector("input"), editor = document.querySelector("div");
const token = new URLSearchParams(location.search).get("t");
document.title = out.textContent = token;
send.textContent = "Use " + token;
send.dataset.token = token;
console.log(token);
</script>"""  # noqa: E501


def test_it_is_in_no_event_log_or_picture_and_the_steps_still_work(client, api, site, finish):
    steps = [
        {"type": "navigate", "url": site.page(PAGE) + "?t={{token}}"},
        {"type": "wait", "url": "t={{token}}"},
        {"type": "wait", "text": "Use {{token}}"},
        {"type": "wait", "selector": "[data-token^={{token}}]"},
        {"type": "evaluate", "expression": "console.error('is ' + {{token}})"},
        {"type": "fill", "selector": "input", "text": "{{token}}"},
        {"type": "type", "selector": "input", "text": "!"},
        {"type": "fill", "selector": "div", "text": "Key: {{token}}"},
        {"action": {"type": "click"}, "target": {"role": "button", "name": "Use {{token}}"}},
    ]
    run = finish(client.routines.create("Use", steps=steps), {"token": TOKEN})
    assert run.status == "succeeded", run.error
    assert json.loads(eventually(lambda: site.hits("/sent"))[0].body) == [f"{TOKEN}!", f"Key: {TOKEN}"]

    recorded, pictures = recorded_files(api, run.session_id)
    assert any(b"is [redacted]" in part for part in recorded)
    assert [part for part in recorded if b"W" * 12 in part and part not in pictures] == []
    # In red, "[redacted]" takes an eighth of the width, and the token a third.
    assert 0 < max(map(red_width, pictures)) < 0.2


def test_only_an_origin_that_is_given_it_is_told_what_to_hide():
    redactor = Redactor()
    redactor.learn(Secret(value=TOKEN, origins=[], kind="parameter"))
    assert not redactor.sent_to("something else", "https://ads.example")
    assert redactor.sent_to(f"/?t={quote(TOKEN)}", "https://bank.example")
    assert [bool(redactor.pattern_for(f"https://{host}.example")) for host in ("bank", "ads")] == [True, False]


def test_one_that_is_too_long_to_hide_is_refused(client):
    routine = client.routines.create("Use", steps=[{"type": "evaluate", "expression": "{{token}}"}])
    with pytest.raises(CellwrightError, match=r"params\.token: a sensitive value may have 10,000"):
        client.routines.start(routine.id, {"token": "x" * 10_001})


def test_one_that_overlaps_a_vault_value_does_not_uncover_the_rest(tmp_path):
    redactor, text = Redactor(), "Your code is: Zq7-secret"
    redactor.learn(Secret(value="Your code is: Z", origins=[], kind="parameter"))
    redactor.learn(Secret(value="Zq7-secret", origins=[], kind="password"))
    (tmp_path / "file").write_text(text)
    redactor.file(tmp_path / "file")
    assert redactor.text(text) == "Your code is: [redacted]"
    assert redactor.data(text.encode()) == (tmp_path / "file").read_bytes() == b"Your code is: " + b"*" * 10


def test_one_that_hides_a_buttons_name_does_not_get_it_past_review(client, site, finish):
    url = site.page("<button>Delete</button>")
    session = client.sessions.create(url, tier="shared", record=False, policy={"approvals": "destructive"})
    routine = client.routines.create("Hide", steps=[{"type": "wait", "text": "{{token}}"}])
    assert finish(routine, {"token": "Delete"}, session_id=session.id).status == "succeeded"
    assert session.act([{"type": "click", "selector": "button"}]).failure.code == "approval_required"
