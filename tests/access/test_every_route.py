"""Walks every route and socket as those who must be refused. A new route is covered as soon as it exists.

A route says who may call it: `opt=needs(scope)`, `opt=PUBLIC`, or a `ThePerson` parameter. One that says nothing
must refuse a viewer.
"""

import os
import re
from contextlib import closing
from dataclasses import dataclass
from unittest import mock

import pytest
from litestar.routes import HTTPRoute, WebSocketRoute
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from cellwright_api.app import create_app
from cellwright_wire.ids import new_id
from cellwright_wire.scopes import ALL_SCOPES, ROLE_SCOPES
from tests.business.people import member_of
from tests.extensions.packing import marker
from tests.harness.site import Site

SOCKET = "SOCKET"
OPEN = {"/healthz", "/readyz"}
# Requests that a schema alone cannot make valid, by the path that they are posted to.
SEEDS = {
    "/v1/sessions": {"tier": "shared"},
    "/v1/workspace/invitations": {"email": "walk@example.com"},
    "/v1/credentials": {"name": "walk", "origins": ["example.com"], "fields": {"password": "walk"}},
}


@dataclass(frozen=True)
class Door:
    method: str
    path: str
    scopes: frozenset
    """Whoever lacks these is refused."""
    for_people: bool

    def __str__(self):
        return f"{self.method} {self.path}"


class Walk:
    def __init__(self, stack, site_url):
        self.stack, self.site_url = stack, site_url
        self.document = stack.http("").get("/openapi.json").json()
        self.doors = sorted(self._find_doors(), key=str)
        self.workspace = stack.new_workspace()
        self.owner = stack.http(self.workspace.admin_key)
        self.people = {role: member_of(stack, self.workspace.id, role) for role in ROLE_SCOPES}
        self.ids = {}
        self._fill_workspace()

    def knock(self, http, door, ids=None):
        """The status and the body."""
        path = self.fill(door.path, self.ids if ids is None else ids)
        if door.method == SOCKET:
            headers = {
                name: http.headers[name]
                for name in ("Authorization", "Cookie", "Cellwright-Workspace")
                if name in http.headers
            }
            try:
                with connect(f"ws{self.stack.url[4:]}{path}", additional_headers=headers, proxy=None):
                    return 101, ""
            except InvalidStatus as refusal:
                return refusal.response.status_code, ""
        operation = self.document["paths"].get(door.path, {}).get(door.method.lower(), {})
        required = [each for each in operation.get("parameters", []) if each["in"] == "query" and each.get("required")]
        options = {"params": {each["name"]: self.example(each["schema"]) for each in required}}
        content = operation.get("requestBody", {}).get("content", {})
        if "multipart/form-data" in content:
            options["files"] = {"file": ("walk.txt", b"walk")}
        elif door.path == "/v1/extensions" and content:
            options["content"] = marker()
        elif "application/json" in content:
            options["json"] = SEEDS.get(door.path) or self.example(content["application/json"]["schema"])
        reply = http.request(door.method, path, **options)
        return reply.status_code, reply.text

    def fill(self, path, ids):
        """A parameter takes the id of something real in its collection, if there is one."""
        return re.sub(
            r"\{(\w+)\}",
            lambda match: str(
                ids.get(path[: match.start() - 1])
                or (new_id("xx") if "id" in match[1] and match[1] != "request_id" else 1)
            ),
            path,
        )

    def example(self, schema, name=""):
        if "$ref" in schema:
            return self.example(self.document["components"]["schemas"][schema["$ref"].rpartition("/")[2]], name)
        if choices := schema.get("oneOf") or schema.get("anyOf"):
            return self.example(next(each for each in choices if each.get("type") != "null"), name)
        if "enum" in schema or "const" in schema:
            return schema.get("const") or schema["enum"][0]
        match schema.get("type"):
            case "object":
                return {field: self.example(schema["properties"][field], field) for field in schema.get("required", [])}
            case "array":
                return [self.example(schema.get("items", {}), name)]
            case "integer" | "number":
                return schema.get("minimum", 1)
            case "boolean":
                return False
        return self.site_url if name in ("url", "origins") else "walk"

    def _find_doors(self):
        with mock.patch.dict(os.environ, self.stack.plane_environment), mock.patch("cellwright_api.app.configure_logs"):
            app = create_app()
        self.seen = set()
        for route in app.routes:
            handlers = {}
            if isinstance(route, WebSocketRoute):
                handlers = {SOCKET: route.route_handler}
            elif isinstance(route, HTTPRoute):
                documented = self.document["paths"].get(route.path_format, {})
                handlers = {
                    method: handler
                    for handler in route.route_handlers
                    for method in handler.http_methods - {"OPTIONS"}
                    if method.lower() in documented or route.path.startswith("/v1/")
                }
            for method, handler in handlers.items():
                self.seen.add((method, route.path_format))
                if not handler.opt.get("public") and route.path not in OPEN:
                    scopes = {handler.opt["scope"]} if "scope" in handler.opt else ALL_SCOPES - ROLE_SCOPES["viewer"]
                    for_people = "person" in handler.parsed_fn_signature.parameters
                    yield Door(method, route.path_format, frozenset(scopes), for_people)

    def _fill_workspace(self):
        """Makes one of everything that can be made, outer collections first, and notes an id in each."""
        collections = {door.path.rpartition("/{")[0] for door in self.doors if "{" in door.path}
        for collection in sorted(collections, key=len):
            if collection.endswith("/deliveries"):
                self.owner.post(self.fill(collection.replace("deliveries", "ping"), self.ids))
            if collection == "/v1/profiles":
                self.owner.put("/v1/profiles/walk/storage_state", json={"cookies": [], "origins": []})
            for method in ("POST", "GET"):
                for door in self.doors:
                    if (door.method, door.path) == (method, collection) and collection not in self.ids:
                        _, body = self.knock(self.people["owner"], door)
                        if found := re.search(r'"id":"(\w+)"', body):
                            self.ids[collection] = found[1]

    def expect(self, status, visits):
        """`visits` are pairs of a client and a door."""
        answers = [(str(door), *self.knock(http, door)) for http, door in visits]
        assert answers
        assert [answer for answer in answers if answer[1] != status] == []


@pytest.fixture(scope="module")
def walk(stack):
    with closing(Site()) as site:
        made = Walk(stack, site.origin)
        yield made
        made.owner.delete("/v1/workspace", params={"confirm": "Test"})


def test_the_walk_misses_nothing(walk):
    methods = {"get", "post", "put", "patch", "delete"}
    paths = walk.document["paths"]
    assert {(method.upper(), path) for path in paths for method in methods & paths[path].keys()} <= walk.seen
    assert any(door.method == SOCKET for door in walk.doors)
    assert {"/v1/sessions", "/v1/keys", "/v1/webhooks", "/v1/workspace/members"} <= walk.ids.keys()


def test_anonymous(walk):
    forged = walk.workspace.admin_key[:-48] + "0" * 48
    stale = walk.stack.http("")
    stale.headers.update({"Cookie": "cellwright_session=stale", "Cellwright-Workspace": walk.workspace.id})
    walk.expect(401, [(http, door) for http in (walk.stack.http(""), walk.stack.http(forged)) for door in walk.doors])
    walk.expect(401, [(stale, door) for door in walk.doors if door.method == "GET"])


def test_wrong_scope(walk):
    doors = [door for door in walk.doors if not door.for_people]
    lacking = {
        scopes: walk.stack.http(
            walk.owner.post("/v1/keys", json={"name": "k", "scopes": [*ALL_SCOPES - scopes]}).json()["key"]
        )
        for scopes in {door.scopes for door in doors}
    }
    walk.expect(403, [(lacking[door.scopes], door) for door in doors])
    walk.expect(401, [(walk.owner, door) for door in walk.doors if door.for_people])


def test_wrong_role(walk):
    visits = [
        (walk.people[role], door)
        for role, scopes in ROLE_SCOPES.items()
        for door in walk.doors
        if not door.for_people and door.scopes.isdisjoint(scopes)
    ]
    walk.expect(403, visits)


def test_a_web_session_without_its_csrf_token(walk):
    http = member_of(walk.stack, walk.workspace.id, "owner")
    del http.headers["Cellwright-CSRF"]
    walk.expect(403, [(http, door) for door in walk.doors if door.method not in ("GET", "HEAD", SOCKET)])


def test_another_workspace(walk):
    other = walk.stack.new_workspace()
    key, person = walk.stack.http(other.admin_key), member_of(walk.stack, other.id, "owner")
    leaks = []
    for door in walk.doors:
        for http in [person] if door.for_people else [key, person]:
            names_ours = any(door.path.startswith(f"{collection}/{{") for collection in walk.ids)
            if not names_ours and door.method != "GET":
                continue
            status, body = walk.knock(http, door)
            if names_ours and status != 404:
                # Then it must be a route that names things by the caller's own names, or our request is not valid.
                if status != walk.knock(http, door, ids={})[0] or (status != 400 and door.method != "PUT"):
                    leaks.append((str(door), status, body))
            elif not names_ours and any(ours in body for ours in [walk.workspace.id, *walk.ids.values()]):
                leaks.append((str(door), status, body))
    assert leaks == []
    assert walk.owner.get(f"/v1/sessions/{walk.ids['/v1/sessions']}").json()["status"] == "running"

    person.headers["Cellwright-Workspace"] = walk.workspace.id
    walk.expect(404, [(person, door) for door in walk.doors if not door.for_people])


def test_below_the_openapi_document_there_is_no_route(stack):
    http = stack.http("")
    assert http.get("/openapi.json").json()["info"]["title"] == "Cellwright"
    for path in ("/openapi.json/x", "/openapi.json/openapi.json", "/openapi.json/x/y"):
        reply = http.get(path)
        assert (reply.status_code, reply.json()["code"]) == (404, "not_found")
