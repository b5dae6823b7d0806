import re
import unicodedata

import pytest
from pydantic import TypeAdapter, ValidationError

from cellwright_wire.accounts import Email
from tests.business.people import PASSWORD, member_of, new_email, sign_in_with
from tests.harness.waiting import eventually


@pytest.fixture
def ada(hosted, inbox):
    address = new_email()
    assert hosted.http("").post("/v1/auth/signup", json={"email": f" {address.upper()} "}).status_code == 202
    http = sign_in_with(hosted, "verify", token=inbox.token(address, "verify"), password=PASSWORD)
    http.email = address
    return http


def test_signup_gives_a_workspace_that_cannot_use_a_self_mode_node(hosted, ada):
    assert [workspace["role"] for workspace in ada.account["workspaces"]] == ["owner"]
    assert "sealed cells" in ada.post("/v1/sessions").json()["detail"]
    assert ada.get("/v1/fleet").status_code == 403
    [(stored,)] = hosted.sql("select password_hash from users where email = :email", email=ada.email)
    assert stored.startswith("$argon2id$")
    reply = hosted.http("").post("/v1/auth/signin", json={"email": ada.email, "password": PASSWORD})
    assert re.search("HttpOnly.*SameSite=lax", reply.headers["set-cookie"], re.IGNORECASE)


def test_signup_is_closed_by_default(stack):
    assert stack.http("").post("/v1/auth/signup", json={"email": new_email()}).json()["code"] == "signup_closed"


def test_a_reset_link_works_once_and_ends_other_sessions(hosted, inbox, ada):
    assert ada.get("/v1/keys").status_code == 200
    stranger = hosted.http("")
    for address in (new_email(), ada.email):
        assert stranger.post("/v1/auth/forgot", json={"email": address}, headers={"Host": "x.test"}).status_code == 202
    token = inbox.token(ada.email, "reset")
    assert stranger.post("/v1/auth/signin-link", json={"token": token}).json()["code"] == "link_not_valid"
    sign_in_with(hosted, "reset", token=token, password="mot de passe très sûr")
    assert stranger.post("/v1/auth/reset", json={"token": token, "password": PASSWORD}).status_code == 400
    assert ada.get("/v1/keys").status_code == ada.get("/v1/account").status_code == 401
    sign_in_with(hosted, "signin", email=ada.email, password=unicodedata.normalize("NFD", "mot de passe très sûr"))


def test_guessing_is_limited_and_audited(hosted, ada):
    guess = {"email": ada.email, "password": "not the password"}
    guesser = hosted.http("")
    assert [guesser.post("/v1/auth/signin", json=guess).status_code for _ in range(10)] == [401] * 10
    refused = guesser.post("/v1/auth/signin", json=guess | {"password": PASSWORD})
    assert refused.status_code == 429
    assert int(refused.headers["Retry-After"]) > 60
    assert len(ada.get("/v1/audit", params={"action": "account.sign_in_failed"}).json()["data"]) == 10


def test_export_then_deletion(hosted, ada):
    key = ada.post("/v1/keys", json={"name": "mine"}).json()
    export = ada.get("/v1/account/export")
    assert [made["id"] for made in export.json()["keys"]] == [key["id"]]
    assert "argon2" not in export.text
    assert ada.post("/v1/account/delete", json={"current_password": "wrong"}).json()["code"] == "wrong_password"
    assert ada.post("/v1/account/delete", json={"current_password": PASSWORD}).json()["code"] == "last_owner"
    member_of(hosted, ada.headers["Cellwright-Workspace"], "owner")
    assert ada.post("/v1/account/delete", json={"current_password": PASSWORD}).status_code == 204
    assert hosted.http(key["key"]).get("/v1/sessions").status_code == 401
    assert not hosted.sql("select 1 from users where email = :email", email=ada.email)


def test_a_cookie_needs_its_csrf_token_and_our_origin(stack, workspace):
    http, body = member_of(stack, workspace.id, "owner"), {"name": "k"}
    for headers in ({"Cellwright-CSRF": ""}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
        assert http.post("/v1/keys", json=body, headers=headers).json()["code"] == "csrf_failed"
        assert http.patch("/v1/account", json=body, headers=headers).json()["code"] == "csrf_failed"
    assert http.post("/v1/keys", json=body, headers={"Origin": stack.url}).status_code == 201
    login = {"email": http.email, "password": "x"}
    assert stack.http("").post("/v1/auth/signin", json=login, headers={"Origin": "http://x.test"}).status_code == 403
    del http.headers["Cellwright-Workspace"]
    assert "Cellwright-Workspace" in http.get("/v1/usage").json()["detail"]
    assert http.get("/v1/usage", params={"workspace": workspace.id}).status_code == 200


def test_the_operator_signs_in_by_a_printed_link_and_sees_the_fleet(stack):
    link = stack.cli("admin", "sign-in-link", "--data-dir", stack.data).stdout.strip()
    page, _, token = link.partition("#token=")
    assert page == f"{stack.url}/console/signin"
    operator = sign_in_with(stack, "signin-link", token=token)
    assert stack.http("").post("/v1/auth/signin-link", json={"token": token}).status_code == 400
    [node] = operator.get("/v1/fleet").json()["data"]
    assert (node["id"], node["status"], node["capacity"]) == ("local", "up", 60)
    assert operator.post("/v1/auth/signout").status_code == 204
    assert operator.get("/v1/fleet").status_code == 401


def test_without_smtp_the_link_is_printed(stack, admin):
    address = new_email()
    admin.post("/v1/workspace/invitations", json={"email": address}).raise_for_status()
    printed = eventually(lambda: re.search(rf"{address}.*?/console/invite#token=(\S+)", stack.log.read_text(), re.S))
    assert sign_in_with(stack, "accept", token=printed[1], password=PASSWORD).get("/v1/sessions").status_code == 200


def test_addresses_as_people_type_them():
    parse = TypeAdapter(Email).validate_python
    assert parse(" Ada+CW@Bücher.Example. ") == "ada+cw@xn--bcher-kva.example"
    for wrong in ("ada", "a@b@c.d", "a b@c.d", "a@c.d\r\nBcc: e@f.g", "a@", "a,b@c.d"):
        with pytest.raises(ValidationError):
            parse(wrong)
