"""Schemathesis calls every operation, with good input and with bad. No reply may be a 500, or outside the document."""

import os
from contextlib import closing, suppress
from unittest import SkipTest

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable

from tests.business.oauth import Assistant
from tests.business.people import member_of, new_email
from tests.extensions.packing import marker
from tests.harness.stack import Stack

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("OPENAPI_EXAMPLES", 12))
DIALLED = ("urls", "url", "proxy", "server")
LONGEST = {"timeout_ms": 1000, "wait_s": 0, "wait": 0, "width": 1000, "height": 1000}


def pinned(value, site, name=""):
    """Whatever the product would dial is the test's own site, and whatever it would wait for is short."""
    if isinstance(value, dict):
        return {key: pinned(inner, site, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [pinned(inner, site, name) for inner in value]
    if name in DIALLED and isinstance(value, str):
        return site.origin
    return min(value, LONGEST[name]) if name in LONGEST and type(value) in (int, float) else value


class Owner:
    """A person with a workspace of their own, in which each thing that a path names is made on demand."""

    def __init__(self, stack, site):
        self.http = member_of(stack, stack.new_workspace().id, "owner")
        self.site = site
        self.ids = {"user_id": self.http.user_id, "seq": 1}

    def id_of(self, name):
        if name not in self.ids:
            self.ids[name] = self._make(name)
        return self.ids[name]

    def close_sessions(self, but=None):
        for session in self.http.get("/v1/sessions", params={"status": "running"}).json().get("data", []):
            if session["id"] != but:
                self.http.delete(f"/v1/sessions/{session['id']}")

    def _make(self, name):
        if name == "extension_id":
            return self.http.post("/v1/extensions", content=marker()).raise_for_status().json()["id"]
        url = self.site.origin
        recipes = {
            "session_id": lambda: ("sessions", {"url": url}),
            "link_id": lambda: (f"sessions/{self.id_of('session_id')}/live", {}),
            "help_id": lambda: (f"sessions/{self.id_of('session_id')}/help", {"message": "Help"}),
            "crawl_id": lambda: ("crawls", {"urls": [url], "max_pages": 1}),
            "profile": lambda: ("profiles", {"name": "p"}),
            "key_id": lambda: ("keys", {"name": "k"}),
            "credential_id": lambda: (
                "credentials",
                {"name": "c", "origins": [url], "fields": {"username": "someone"}},
            ),
            "webhook_id": lambda: ("webhooks", {"url": url}),
            "delivery_id": lambda: (f"webhooks/{self.id_of('webhook_id')}/ping", None),
            "invitation_id": lambda: ("workspace/invitations", {"email": new_email()}),
            "routine_id": lambda: ("routines", {"name": "r", "steps": [{"type": "wait", "ms": 0}]}),
            "run_id": lambda: (f"routines/{self.id_of('routine_id')}/runs", {}),
            "schedule_id": lambda: ("schedules", {"routine_id": self.id_of("routine_id"), "cron": "@yearly"}),
        }
        if name not in recipes:
            return None
        path, body = recipes[name]()
        return self.http.post(f"/v1/{path}", json=body).raise_for_status().json()["id"]


def try_operation(operation, stack, site):
    """What went wrong, and the statuses that were seen."""
    from schemathesis import GenerationMode
    from schemathesis.core.failures import FailureGroup
    from schemathesis.specs.openapi import checks

    conformance = [checks.status_code_conformance, checks.content_type_conformance, checks.response_schema_conformance]
    owner, faults, statuses = Owner(stack, site), {}, set()
    signed_in = {name: owner.http.headers[name] for name in ("Cookie", "Cellwright-Workspace", "Cellwright-CSRF")}

    def call(case, made_up):
        for place in (case.path_parameters or {}, case.body if isinstance(case.body, dict) else {}):
            for name in [] if made_up else [name for name in place if name.endswith("_id") or place is not case.body]:
                place[name] = owner.id_of(name) or place[name]
        case.body, case.query = pinned(case.body, site), pinned(case.query, site)
        if isinstance(case.body, dict) and isinstance(case.body.get("actions"), list):
            case.body.setdefault("timeout_ms", LONGEST["timeout_ms"])
        if "/oauth/" in operation.path and isinstance(case.body, dict) and not made_up:
            case.body["query"] = Assistant(stack, owner.http).query(resource="")
        case.cookies = {}
        case.headers = {name: value for name, value in (case.headers or {}).items() if name.lower() != "authorization"}
        reply = case.call(base_url=stack.url, headers=signed_in, timeout=60, allow_redirects=False)
        statuses.add(reply.status_code)
        sent = f"{operation.label} {case.path_parameters} {case.query} {case.body!r:.600}"
        if reply.status_code >= 500 and reply.status_code != 503:
            faults.setdefault(reply.status_code, f"{sent} -> {reply.status_code}")
        try:
            case.validate_response(reply, checks=conformance)
        except FailureGroup as group:
            faults.setdefault("shape", f"{sent} -> {[str(each)[:600] for each in group.exceptions]}")
        if reply.status_code == 201 and "/sessions" in operation.path:
            owner.close_sessions(but=owner.ids.get("session_id"))

    for mode in GenerationMode:
        quick = settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        fuzz = quick(given(operation.as_strategy(generation_mode=mode), st.sampled_from([False, False, True]))(call))
        with suppress(Unsatisfiable, SkipTest):  # An operation with no input has no bad input.
            fuzz()
    owner.close_sessions()
    return list(faults.values()), statuses


@pytest.mark.timeout(60 * EXAMPLES)
def test_no_500_and_no_reply_outside_the_document(tmp_path, site, postgres):
    """On Postgres, which refuses more than SQLite does: NUL, and integers past a column's size."""
    import schemathesis

    site.page("<title>Page</title><a href=/>Link</a><input>", "/")
    env = {"CELLWRIGHT_CREATE_WAIT_S": "0.05", "CELLWRIGHT_DATABASE_URL": postgres.new_database()}
    with closing(Stack(tmp_path, "--capacity", "20", allow=[f"127.0.0.1:{site.port}"], env=env)) as stack:
        schema = schemathesis.openapi.from_dict(stack.http("").get("/openapi.json").json())
        operations = [result.ok() for result in schema.get_all_operations()]
        tried = {operation.label: try_operation(operation, stack, site) for operation in operations}
    assert [fault for faults, _ in tried.values() for fault in faults] == []
    # Refusals alone would prove little.
    assert sum(min(statuses, default=400) < 300 for _, statuses in tried.values()) > 0.7 * len(operations)
