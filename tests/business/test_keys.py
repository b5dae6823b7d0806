import csv
import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest

from cellwright_core.domains.keys.authentication import key_id_of
from cellwright_core.domains.keys.repository import read_caller
from cellwright_core.workflows.accounts.web_sessions import key_token
from cellwright_core.workflows.routing.routes import route_by_token
from cellwright_wire.scopes import Scope
from tests.business.people import member_of

MAKER = ["keys:manage", "sessions:read"]


def make(http, **options):
    reply = http.post("/v1/keys", json={"name": "k", "scopes": MAKER, **options})
    assert reply.status_code == 201, reply.text
    return reply.json()


def test_a_key_has_no_more_than_its_maker(stack, admin):
    soon = datetime.now(UTC) + timedelta(hours=1)
    parent = make(admin, expires_at=soon.isoformat(), policy={"max_pages": 2}, max_requests_per_s=500)
    http = stack.http(parent["key"])
    assert "audit:read" in http.post("/v1/keys", json={"name": "k", "scopes": ["audit:read"]}).json()["detail"]
    child = make(http, policy={"max_pages": 9})
    assert (child["expires_at"], child["max_requests_per_s"]) == (parent["expires_at"], 500)
    assert child["policy"]["max_pages"] == 2


@pytest.mark.parametrize("which", ["stack", "hosted"])
def test_a_key_manages_only_its_own_line_and_takes_it_along(request, which):
    stack = request.getfixturevalue(which)
    admin = stack.http(stack.new_workspace().admin_key)
    parent, other = make(admin), make(admin)
    child = make(stack.http(parent["key"]))
    grandchild = make(stack.http(child["key"]))
    http = stack.http(child["key"])
    assert {key["id"] for key in http.get("/v1/keys").json()["data"]} == {child["id"], grandchild["id"]}
    assert http.delete(f"/v1/keys/{parent['id']}").status_code == 404
    admin.delete(f"/v1/keys/{parent['id']}").raise_for_status()
    keys = (parent, child, grandchild, other)
    assert [stack.http(key["key"]).get("/v1/sessions").status_code for key in keys] == [401, 401, 401, 200]


def test_a_key_and_all_made_from_it_are_one_family(stack, workspace, admin):
    child, sibling = make(admin), make(admin)
    grandchild = make(stack.http(child["key"]))
    person = member_of(stack, workspace.id, "member")
    tokens = [workspace.admin_key, child["key"], sibling["key"], grandchild["key"]]
    strangers = [workspace.api_key, make(person)["key"], make(person)["key"]]
    with stack.db.engine.connect() as conn:
        families = [read_caller(conn, key_id_of(token)).family for token in tokens + strangers]
    assert len(set(families[:4])) == 1
    assert len({*families, person.user_id}) == 5


def test_a_key_past_its_rate_is_refused_on_every_replica(stack, admin):
    key = make(admin, max_requests_per_s=2)
    replicas = [stack.http(key["key"], replica) for replica in (0, 1)]
    replies = [replicas[n % 2].get("/v1/sessions") for n in range(30)]
    refused = [reply for reply in replies if reply.status_code == 429]
    assert replies[0].status_code == 200
    assert (refused[0].json()["code"], refused[0].headers["Retry-After"]) == ("rate_limited", "1")
    assert admin.get("/v1/sessions").status_code == 200
    assert list(stack.sdk(key["key"]).sessions.list()) == []


def test_repeats_of_a_post_get_the_first_reply(stack, workspace, admin):
    def post(replica, name="once"):
        http = stack.http(workspace.admin_key, replica % 2)
        return http.post("/v1/keys", json={"name": name}, headers={"Idempotency-Key": "same"})

    assert post(0, name="").status_code == 400, "an error does not use the key up"
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(post, range(6)))
    assert {(reply.status_code, reply.text) for reply in replies} == {(201, replies[0].text)}
    assert sum("idempotent-replayed" in reply.headers for reply in replies) == 5
    assert [key["name"] for key in admin.get("/v1/keys").json()["data"]].count("once") == 1
    assert post(0, name="other").json()["code"] == "idempotency_conflict"
    [(sealed,)] = stack.sql("select sealed_reply from stored_replies where workspace_id = :id", id=workspace.id)
    assert replies[0].json()["key"].encode() not in sealed

    person = member_of(stack, workspace.id, "owner")
    theirs = person.post("/v1/keys", json={"name": "once"}, headers={"Idempotency-Key": "same"})
    assert theirs.json()["id"] != replies[0].json()["id"]
    cut_off = "update stored_replies set sealed_reply = null, held_until = created_at where workspace_id = :id"
    stack.sql(cut_off, id=workspace.id)
    assert post(0).json()["code"] == "outcome_unknown"


def test_the_audit_log_is_searched_and_exported(stack, workspace):
    sdk = stack.sdk(workspace.admin_key)
    formula = sdk.keys.create("=SUM(A1)", scopes=MAKER)
    made = stack.sdk(formula.key).keys.create("Größe 100%", scopes=MAKER)
    sdk.keys.revoke(made.id)
    assert [entry.action for entry in sdk.audit.list(action="key")] == ["key.revoked", "key.created", "key.created"]
    assert [entry.subject for entry in sdk.audit.list(q="GRÖSSE %")] == [made.id, made.id]
    assert list(sdk.audit.list(end="2020-01-01")) == []
    [row] = csv.DictReader(io.StringIO(sdk.audit.export(actor_id=formula.id)))
    assert (row["actor_name"], row["subject"]) == ("'=SUM(A1)", made.id)
    assert made.key not in sdk.audit.export()


@pytest.mark.parametrize("who", ["key", "web session"])
async def test_finding_a_route_is_one_trip_to_redis_and_no_sql(stack, plane, workspace, api, who):
    session_id = api.post("/v1/sessions", json={"tier": "shared"}).json()["id"]
    token = workspace.api_key
    if who == "web session":
        person = member_of(stack, workspace.id, "member")
        person.get("/v1/sessions").raise_for_status()
        token = key_token(person.headers["Cookie"].partition("=")[2], workspace.id)
    await route_by_token(plane, token, Scope.SESSIONS_WRITE, session_id)
    with mock.patch.object(plane.redis, "execute_command", wraps=plane.redis.execute_command) as redis:
        route = await route_by_token(replace(plane, db=None), token, Scope.SESSIONS_WRITE, session_id)
    assert (route.session_id, redis.call_count) == (session_id, 1)
