"""These routes are outside the OpenAPI document, so its fuzzing does not reach them."""

import pytest

CONTEXT = {"cookies": [{"name": "a", "value": "b", "url": "http://["}]}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("browserbase/v1/sessions", {"browserSettings": {"allowedDomains": ["a b"]}}),
        ("browserbase/v1/sessions", {"userMetadata": {"a\0": 1}}),
        ("browserbase/v1/sessions", {"fingerprint": {}}),
        ("browserbase/v1/sessions", {"proxies": [{"type": "external"}]}),
        ("browserbase/v1/contexts", {"name": "a\0"}),
        ("steel/v1/sessions", {"sessionContext": CONTEXT}),
        ("steel/v1/sessions", {"sessionContext": {"cookies": [{"name": "a", "value": "b"}]}}),
        ("steel/v1/sessions", {"useProxy": {"server": 7}}),
        ("steel/v1/scrape", {"url": "file:///etc/hostname"}),
        ("steel/v1/sessions/{id}/computer", {"action": "press_key"}),
        ("steel/v1/sessions/{id}/computer", {"action": "drag_mouse", "path": [[1, 1]]}),
        ("steel/v1/sessions/{id}/computer", {"action": "move_mouse", "coordinates": [1e300, 0]}),
        ("steel/v1/sessions/{id}/files", {"file": "a path"}),
    ],
)
def test_it_is_a_400(api, path, body):
    session_id = api.post("/v1/sessions", json={"tier": "shared"}).json()["id"] if "{id}" in path else ""
    reply = api.post(f"/compat/{path.format(id=session_id)}", json=body)
    assert reply.status_code == 400, reply.text
