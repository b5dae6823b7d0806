import base64
import html
import json
import subprocess
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cellwright_node.events.redactor import Redactor
from cellwright_protocol.holds import Secret
from cellwright_wire.credentials import allows, normalize_origin
from cellwright_wire.errors import CellwrightError
from tests.harness.stack import COMMAND
from tests.vault.bank import LOGIN, fill


def test_credentials_are_managed_and_never_read_back(boss, client, admin, start, credential):
    assert [found.fields for found in client.credentials.list()] == [["api_token", "password", "totp", "username"]]
    changed = boss.credentials.update(" bank ", name="Bank / EU", fields={"Password": "new one\r\n", "totp": None})
    assert changed.fields == ["api_token", "password", "username"]
    for body, status in [
        ({"name": "bank / eu"}, 409),
        ({"fields": {"totp": "123456"}}, 400),
        ({"origins": ["*.com"]}, 400),
    ]:
        reply = admin.post("/v1/credentials", json={"name": "b", "origins": ["a.test"], "fields": {"a": "b"}} | body)
        assert (reply.status_code, "123456" in reply.text) == (status, False)
    session = start(f"{LOGIN}<script>pass.oninput = () => document.title = pass.value.length</script>")
    assert session.fill_credential("#pass", "Bank / EU", "password").title == "7"
    assert session.act([fill("#note", "totp", "Bank / EU")]).failure.code == "not_found"

    boss.credentials.update("Bank / EU", key_ids=[boss.keys.create("other").id])
    assert list(client.credentials.list()) == []
    assert session.act([fill("#pass", "password", "Bank / EU")]).failure.code == "not_found"
    boss.credentials.delete(credential.id)
    assert list(boss.credentials.list()) == []


def test_a_key_without_the_scope_fills_nothing(stack, boss, start, credential):
    key = boss.keys.create("bare", scopes=["sessions:write"]).key
    with pytest.raises(CellwrightError, match="credentials:use"):
        stack.sdk(key).sessions.attach(start(LOGIN).id).act([fill("#pass", "password")])


@pytest.mark.parametrize(
    ("typed", "origin", "allowed"),
    [
        (" Example.COM. ", "https://example.com", True),
        ("https://example.com:443/login?next=/", "https://example.com", True),
        ("bücher.example", "https://xn--bcher-kva.example", True),
        ("*.example.com", "https://a.b.example.com", True),
        ("localhost:3000", "http://localhost:3000", True),
        ("example.com", "http://example.com", False),
        ("example.com", "https://example.com:8443", False),
        ("example.com", "https://example.com.evil.test", False),
        ("example.com", "https://xn--exmple-4nf.com", False),
        ("*.example.com", "https://example.com", False),
        ("*.example.com", "https://evilexample.com", False),
    ],
)
def test_origins(typed, origin, allowed):
    assert allows([normalize_origin(typed)], origin) == allowed


def test_a_short_value_or_a_number_is_redacted_only_as_a_word():
    redactor = Redactor()
    for value in ("4242 4242", "cat"):
        redactor.learn(Secret(value=value, origins=[], kind="secret"))
    text = "42424242, 4242-4242, %2042424242, 142424242, cat, catalog"
    assert redactor.text(text) == "[redacted], [redacted], %20[redacted], 142424242, [redacted], catalog"


def test_on_postgres_and_in_a_cell(docker_stack, site):
    workspace = docker_stack.new_workspace()
    boss = docker_stack.sdk(workspace.admin_key)
    boss.credentials.create("bank", origins=[site.origin], fields={"password": "Zq7xK-wRt5mPa"}, require_approval=True)
    with docker_stack.sdk(workspace.api_key).sessions.create(site.page(LOGIN)) as session:
        assert session.cdp_url
        batch = [fill("#pass", "password")]
        assert boss.approvals.deny(session.act(batch).approval.id).status == "denied"
        assert "••••••••" in boss.approvals.approve(session.act(batch).approval.id).step.snapshot
        assert session.refresh().cdp_url is None


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), max_size=12), st.binary(max_size=5))
def test_every_way_of_writing_a_value_is_redacted_and_no_part_of_it(middle, before):
    value, redactor = f"Qx{middle}Zj7w", Redactor()
    redactor.learn(Secret(value=value, origins=[], kind="password"))
    writers = [str, quote, quote_plus, html.escape, lambda text: json.dumps(text)[1:-1]]
    for write in writers:
        assert redactor.text(f"({write(value)})") == "([redacted])"
    assert redactor.text(quote(quote(value))) == "[redacted]"
    assert "[redacted]" in redactor.text(base64.b64encode(before + value.encode() + before).decode())
    assert redactor.data(value.encode()) == b"*" * len(value.encode())
    assert redactor.text(value[:-1]) == value[:-1]


def test_the_command_adds_a_login_and_decides_its_fill(stack, workspace, site, start):
    def run(*arguments, **options):
        env = stack.env | {"CELLWRIGHT_URL": stack.url, "CELLWRIGHT_API_KEY": workspace.admin_key}
        done = subprocess.run([*COMMAND, *arguments], env=env, capture_output=True, text=True, check=True, **options)
        return done.stdout

    assert "password, username" in run(
        "credentials", "add", "bank", site.origin, "--require-approval", input="a\r\nb\r\n"
    )
    approval = start(LOGIN).act([fill("#pass", "password")]).approval.id
    assert approval in run("approvals")
    assert "••••••••" in run("approvals", "approve", approval)
