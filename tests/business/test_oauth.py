"""Signing in to /mcp by OAuth. The official client and the consent page are in tests/console/test_consent.py."""

import base64
import json
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from aiohttp import web

from cellwright_core.domains.keys.tables import keys
from tests.business.oauth import CALLBACK, ISSUER, Assistant, query_of
from tests.business.people import member_of
from tests.harness.site import Site
from tests.harness.waiting import eventually


@pytest.fixture
def assistant(stack, workspace):
    return Assistant(stack, member_of(stack, workspace.id, "member"))


def error_of(reply):
    assert reply.status_code in (400, 401), reply.text
    return reply.json()["error"]


def grants(admin):
    return [key for key in admin.get("/v1/keys").json()["data"] if key["granted_to"]]


def test_a_challenge_leads_to_the_metadata(assistant):
    challenge = assistant.send("POST", "/mcp").headers["WWW-Authenticate"]
    assert challenge.startswith('Bearer scope="sessions:read ')
    assert challenge.endswith(f'resource_metadata="{ISSUER}/.well-known/oauth-protected-resource/mcp"')
    resource = assistant.send("GET", "/.well-known/oauth-protected-resource/mcp").json()
    assert (resource["resource"], resource["authorization_servers"]) == (f"{ISSUER}/mcp", [ISSUER])
    issuer = assistant.send("GET", "/.well-known/oauth-authorization-server").json()
    assert (issuer["issuer"], issuer["code_challenge_methods_supported"]) == (ISSUER, ["S256"])
    for path in ("/oauth/token", "/oauth/register"):
        assert assistant.send("POST", path, {"X-Forwarded-Proto": "http"}).json()["code"] == "insecure_transport"


def test_a_grant_is_a_key_that_works_only_at_mcp(stack, workspace, assistant, admin, site):
    sent_back = query_of(assistant.consent(policy={"block_domains": ["localhost"]}).json()["redirect_url"])
    assert (sent_back["state"], sent_back["iss"]) == ("s é", ISSUER)
    tokens = assistant.exchange(sent_back["code"]).json()
    assert tokens["scope"] == "sessions:read sessions:write"
    assert "blocked" in assistant.call(tokens, "scrape", url=site.page("", other=True)).text
    assert site.requests == []

    lacking = assistant.call(tokens, "credentials")
    assert lacking.status_code == 403
    assert 'error="insufficient_scope", scope="credentials:use", resource_m' in lacking.headers["WWW-Authenticate"]
    assert (
        assistant.send("GET", "/v1/sessions", {"Authorization": f"Bearer {tokens['access_token']}"}).status_code == 401
    )
    assert assistant.call(tokens, headers={"Host": "other.example.com"}).status_code == 401
    for secret in (tokens["refresh_token"], sent_back["code"], f"cwa_{tokens['refresh_token'][4:]}"):
        assert 'error="invalid_token"' in assistant.call({"access_token": secret}).headers["WWW-Authenticate"]
    stored = str([stack.sql(f"SELECT * FROM {table}") for table in ("oauth_grants", "keys", "audit_entries")])
    assert not any(
        secret[-40:] in stored for secret in (sent_back["code"], tokens["access_token"], tokens["refresh_token"])
    )

    [grant] = grants(admin)
    assert (grant["name"], grant["granted_to"]) == ("Helper", "assistant.example.com")
    assert grant["made_by"] == assistant.person.user_id
    assistant.person.delete(f"/v1/keys/{grant['id']}").raise_for_status()
    assert [assistant.call(tokens).status_code for _ in stack.replicas] == [401, 401]
    assert error_of(assistant.refresh(tokens)) == "invalid_grant"
    trail = admin.get("/v1/audit", params={"subject": grant["id"]}).json()["data"]
    assert [entry["action"] for entry in trail] == ["key.revoked", "key.created"]


def test_refresh_tokens_rotate_and_a_second_use_revokes_the_grant(stack, assistant, admin):
    first = assistant.sign_in()
    assert error_of(Assistant(stack, assistant.person).refresh(first)) == "invalid_grant"
    assert error_of(assistant.refresh(first, resource="https://other.example.com/mcp")) == "invalid_target"
    assert error_of(assistant.refresh({"refresh_token": first["refresh_token"][:-2]})) == "invalid_grant"
    second = assistant.refresh(first, scope="sessions:read credentials:use").json()
    assert second["scope"] == first["scope"]
    third = assistant.refresh(second).json()
    assert assistant.call(third).status_code == 200

    assert error_of(assistant.refresh(first)) == "invalid_grant"
    assert (assistant.call(third).status_code, error_of(assistant.refresh(third))) == (401, "invalid_grant")
    [revocation] = admin.get("/v1/audit", params={"action": "key.revoked"}).json()["data"]
    assert "used twice" in revocation["details"]["because"]


def test_a_code_needs_its_client_its_verifier_and_its_redirect_and_works_once(stack, assistant):
    code = assistant.code()
    assert error_of(assistant.exchange(code, code_verifier="x" * 50)) == "invalid_grant"
    assert error_of(assistant.exchange(code, code_verifier="")) == "invalid_request"
    assert error_of(assistant.exchange(code, redirect_uri=f"{CALLBACK}/")) == "invalid_grant"
    assert error_of(assistant.exchange(code, **Assistant(stack, assistant.person).identity)) == "invalid_grant"
    assert error_of(assistant.exchange([code, code])) == "invalid_request"
    for kind in ("password", 'é"\0', ""):
        assert error_of(assistant.exchange(code, grant_type=kind)) == "unsupported_grant_type"
    assert error_of(assistant.refresh({"refresh_token": code})) == "invalid_grant"
    tokens = assistant.exchange(code, resource=f"{ISSUER.upper()}:443/mcp/").json()

    # Someone who has only seen the code can neither use it nor end the grant with it.
    assert error_of(assistant.exchange(code, code_verifier="x" * 50)) == "invalid_grant"
    assert assistant.call(tokens).status_code == 200
    assert error_of(assistant.exchange(code)) == "invalid_grant"
    assert assistant.call(tokens).status_code == 401


def test_a_grant_ends_with_its_time_its_client_and_its_person(stack, assistant, admin):
    code = assistant.code()
    [pending] = grants(admin)
    assert datetime.fromisoformat(pending["expires_at"]) < datetime.now(UTC) + timedelta(minutes=5)
    with stack.db.engine.begin() as conn:
        conn.execute(keys.update().where(keys.c.id == pending["id"]).values(expires_at=datetime.now(UTC)))
    assert error_of(assistant.exchange(code)) == "invalid_grant"

    signed_out, kept = assistant.sign_in(), assistant.sign_in()
    assistant.send("POST", "/oauth/revoke", data={"token": signed_out["refresh_token"], **assistant.identity})
    assert [assistant.call(tokens).status_code for tokens in (signed_out, kept)] == [401, 200]
    admin.delete(f"/v1/workspace/members/{assistant.person.user_id}").raise_for_status()
    assert (assistant.call(kept).status_code, error_of(assistant.refresh(kept))) == (401, "invalid_grant")


def test_a_client_with_a_secret_must_give_it_and_still_use_pkce(stack, assistant):
    own = Assistant(stack, assistant.person, token_endpoint_auth_method=None, grant_types=["authorization_code"])
    assert own.consent(code_challenge="", code_challenge_method="").status_code == 400
    code = own.code()
    assert [error_of(own.exchange(code, client_secret=wrong)) for wrong in ("", "é")] == ["invalid_client"] * 2
    basic = {"Authorization": f"Basic {base64.b64encode(':'.join(own.identity.values()).encode()).decode()}"}
    tokens = own.exchange(code, basic, client_id="", client_secret="").json()
    assert (own.call(tokens).status_code, "refresh_token" in tokens) == (200, False)


def test_only_plain_and_secure_redirects_are_registered_and_each_must_match(stack, assistant):
    for uri in (
        "http://assistant.example.com/callback",
        "javascript:alert(1)",
        "https://a.example.com/#x",
        "https://a.example.com@b.example.com/",
        "https://a.example.com\\.b.example.com/",
        "http://localhost.example.com/",
        "https://a.example.com:99999/",
    ):
        assert error_of(assistant.register(redirect_uris=[uri])) == "invalid_redirect_uri"
    assert error_of(assistant.register(redirect_uris=None)) == "invalid_client_metadata"

    uris = ["app://callback", "http://127.0.0.1/back?a=1", CALLBACK]
    native = Assistant(stack, assistant.person, redirect_uris=uris, client_name="\u202eEd\0itor\n")
    shown = native.prompt(redirect_uri="http://127.0.0.1:5123/back?a=1", scope="openid sessions:read").json()
    assert (shown["client_name"], shown["is_local"], shown["scopes"]) == ("Editor", True, ["sessions:read"])
    assert (
        query_of(shown["refusal_url"]).items()
        >= {"a": "1", "error": "access_denied", "state": "s é", "iss": ISSUER}.items()
    )
    for uri in (
        "",
        uris[0],
        "http://127.0.0.1:5123/back",
        f"{CALLBACK}/x",
        "https://assistant.example.com:444/callback",
    ):
        assert (native.prompt(redirect_uri=uri).status_code, native.consent(redirect_uri=uri).status_code) == (400, 400)
    assert native.prompt(client_id=native.identity["client_id"][:-2]).json()["code"] == "invalid_client"


def test_a_bad_request_is_shown_and_cannot_be_allowed(assistant, admin):
    for changes, error in (
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": ""}, "invalid_request"),
        ({"code_challenge": "\0" * 50}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": [f"{ISSUER}/mcp", "https://other.example.com/mcp"]}, "invalid_target"),
    ):
        shown = assistant.prompt(**changes).json()
        assert error in shown["problem"]
        assert query_of(shown["refusal_url"]).items() >= {"error": error, "iss": ISSUER, "state": "s é"}.items()
        assert assistant.consent(**changes).status_code == 400
    assert assistant.consent(["approvals:decide"], scope="approvals:decide").status_code == 400
    assert assistant.consent(["profiles:use"], scope="sessions:read").status_code == 400
    assistant.person = admin
    assert (assistant.prompt().status_code, assistant.consent().status_code) == (401, 403)
    assert grants(admin) == []


@pytest.mark.slow
def test_metadata_documents_races_and_expiry_on_postgres(make_stack, postgres, tmp_path):
    certificate, key = tmp_path / "site.pem", tmp_path / "site.key"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    request += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(request, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with closing(Site(tls)) as site, closing(Site(tls)) as closed_site:
        env = {"SSL_CERT_FILE": str(certificate), "CELLWRIGHT_DATABASE_URL": postgres.new_database()}
        stack = make_stack(
            allow=[f"127.0.0.1:{site.port}"], replicas=2, env=env | {"CELLWRIGHT_OAUTH_TOKEN_TTL_S": "3"}
        )
        person = member_of(stack, stack.new_workspace().id, "member")

        def described(headers=None, on=site, **changes):
            async def document(request):
                usual = {"client_id": str(request.url), "client_name": "Helper", "redirect_uris": [CALLBACK]}
                return web.Response(text=json.dumps(usual | changes), headers=headers)

            return Assistant(stack, person, on.route(document))

        good = described({"Cache-Control": "max-age=600"})
        good.send("GET", f"/oauth/authorize?{good.query()}")
        good.exchange("none")
        assert site.requests == []
        assert good.prompt().json()["client_host"] == "127.0.0.1"
        assert good.prompt(redirect_uri=f"{CALLBACK}/x").status_code == 400
        tokens = good.sign_in()
        assert len(site.requests) == 1
        eventually(lambda: "expired" in good.call(tokens).text)
        tokens = good.refresh(tokens).json()
        assert good.call(tokens).status_code == 200

        with ThreadPoolExecutor(8) as threads:
            replies = list(threads.map(lambda _: good.refresh(tokens), range(8)))
        [winner] = [reply.json() for reply in replies if reply.status_code != 400]
        assert "revoked" in good.call(winner).text

        for assistant, reason in (
            (described(on=closed_site), "not a public address"),
            (described(client_id=good.identity["client_id"]), "not its own URL"),
            (described(client_name=None), "not a JSON object with"),
            (described(redirect_uris=["http://a.example.com/"]), "must use https"),
            (described(token_endpoint_auth_method="client_secret_post"), "method none"),
            (described(padding="x" * 20_000), "larger than"),
            (Assistant(stack, person, site.redirect(good.identity["client_id"])), "answered 302"),
            (Assistant(stack, person, f"{site.origin}/a/../1"), "dot segment"),
            (Assistant(stack, person, f"{site.origin}/"), "with a path"),
        ):
            assert reason in assistant.prompt().json()["detail"]
            assert assistant.consent().status_code == 400
        assert (closed_site.requests, len(site.hits("/1"))) == ([], 1)
