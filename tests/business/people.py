"""People at a browser, for tests: an HTTP client that keeps its cookie and sends what the console sends."""

import uuid

from cellwright_core.domains.accounts.repository import create_user
from cellwright_core.domains.teams.repository import add_member
from cellwright_core.workflows.accounts.web_sessions import Device, start_session

PASSWORD = "correct horse battery"


def new_email():
    return f"{uuid.uuid4().hex[:12]}@example.com"


def sign_in_with(stack, route, http=None, **body):
    """The client has the reply's `account`, and acts in the last workspace that it joined."""
    http = http or stack.http("")
    reply = http.post(f"/v1/auth/{route}", json=body)
    assert reply.status_code == 200, reply.text
    http.account = reply.json()
    http.user_id = http.account["user"]["id"]
    http.headers["Cellwright-CSRF"] = http.account["csrf_token"]
    if workspaces := http.account["workspaces"]:
        http.headers["Cellwright-Workspace"] = workspaces[-1]["id"]
    return http


def member_of(stack, workspace_id, role):
    """Signed in, without the mail and the password hash that it takes to get there."""
    with stack.db.engine.begin() as conn:
        user = create_user(conn, new_email(), None, None)
        add_member(conn, workspace_id, user.id, role)
        cookie = start_session(conn, user, Device("127.0.0.1", "test"), "test").cookie
    http = stack.http("")
    http.headers.update({"Cookie": f"cellwright_session={cookie}", "Cellwright-Workspace": workspace_id})
    http.headers["Cellwright-CSRF"] = http.get("/v1/account").json()["csrf_token"]
    http.user_id, http.email = user.id, user.email
    return http
