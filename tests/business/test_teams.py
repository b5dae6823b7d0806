import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from cellwright_plumbing.disk import paths_below
from tests.business.people import PASSWORD, member_of, new_email, sign_in_with
from tests.harness.waiting import eventually


def test_an_invitation_makes_an_account_but_never_opens_one(hosted, inbox):
    first, second, address = hosted.new_workspace(), hosted.new_workspace(), new_email()
    hosted.http(first.admin_key).post("/v1/workspace/invitations", json={"email": address, "role": "viewer"})
    token = inbox.token(address, "invite")
    assert hosted.http("").post("/v1/auth/invitation", json={"token": token}).json()["has_account"] is False
    guest = sign_in_with(hosted, "accept", token=token, password=PASSWORD)

    link = hosted.cli("admin", "invite", address, "--workspace", second.id, "--data-dir", hosted.data).stdout
    token = link.strip().partition("#token=")[2]
    assert hosted.http("").post("/v1/auth/accept", json={"token": token, "password": "x" * 10}).status_code == 401
    sign_in_with(hosted, "accept", guest, token=token)
    assert [(each["id"], each["role"]) for each in guest.account["workspaces"]] == [
        (first.id, "viewer"),
        (second.id, "owner"),
    ]


def test_seats_count_members_and_invitations(hosted):
    owner = member_of(hosted, hosted.new_workspace().id, "owner")
    replies = [owner.post("/v1/workspace/invitations", json={"email": new_email()}) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [201, 201, 402]
    assert "seats (3)" in replies[2].json()["detail"]
    owner.delete(f"/v1/workspace/invitations/{replies[0].json()['id']}").raise_for_status()
    assert owner.post("/v1/workspace/invitations", json={"email": new_email()}).status_code == 201


def test_nobody_reaches_above_their_role_and_an_owner_remains(stack, workspace):
    owner, admin = (member_of(stack, workspace.id, role) for role in ("owner", "admin"))
    assert admin.patch(f"/v1/workspace/members/{admin.user_id}", json={"role": "owner"}).status_code == 403
    assert admin.delete(f"/v1/workspace/members/{owner.user_id}").status_code == 403
    assert admin.post("/v1/workspace/invitations", json={"email": new_email(), "role": "owner"}).status_code == 403
    assert admin.delete("/v1/workspace", params={"confirm": "Test"}).status_code == 403
    assert owner.patch(f"/v1/workspace/members/{owner.user_id}", json={"role": "admin"}).json()["code"] == "last_owner"
    assert owner.delete(f"/v1/account/workspaces/{workspace.id}").json()["code"] == "last_owner"


def test_keys_and_invitations_follow_their_maker_down(hosted):
    workspace = hosted.new_workspace()
    owner, maker = (member_of(hosted, workspace.id, role) for role in ("owner", "admin"))
    wanted = {"name": "k", "scopes": ["audit:read", "keys:manage", "sessions:read"]}
    child = hosted.http(maker.post("/v1/keys", json=wanted).json()["key"])
    grandchild = hosted.http(child.post("/v1/keys", json=wanted).json()["key"])
    maker.post("/v1/workspace/invitations", json={"email": new_email()}).raise_for_status()

    def statuses(path):
        return [http.get(path).status_code for http in (maker, child, grandchild)]

    def give(role):
        owner.patch(f"/v1/workspace/members/{maker.user_id}", json={"role": role}).raise_for_status()

    assert statuses("/v1/audit") == [200, 200, 200]
    give("member")
    assert (statuses("/v1/audit"), statuses("/v1/sessions")) == ([403] * 3, [200] * 3)
    assert owner.get("/v1/workspace/invitations").json()["data"] == []
    give("admin")
    assert statuses("/v1/audit") == [200, 403, 403]
    owner.delete(f"/v1/workspace/members/{maker.user_id}").raise_for_status()
    assert statuses("/v1/sessions") == [404, 401, 401]


@pytest.mark.parametrize("loss", ["demotion", "sign-out"])
def test_a_web_session_drives_a_browser_until_it_loses_the_right(stack, workspace, admin, loss):
    person = member_of(stack, workspace.id, "member")
    session = person.post("/v1/sessions").json()
    step = person.post(
        f"/v1/sessions/{session['id']}/actions", json={"actions": [{"type": "evaluate", "expression": "6*7"}]}
    )
    assert step.json()["results"][0]["value"] == 42
    with connect(session["cdp_url"], proxy=None) as socket:
        socket.send('{"id": 1, "method": "Browser.getVersion"}')
        socket.recv(10)
        if loss == "demotion":
            admin.patch(f"/v1/workspace/members/{person.user_id}", json={"role": "viewer"}).raise_for_status()
        else:
            person.post("/v1/auth/signout").raise_for_status()
        with pytest.raises(ConnectionClosed, match="1008"):
            socket.recv(10)


def test_the_workspace_policy_bounds_new_sessions(admin, api):
    admin.patch("/v1/workspace", json={"policy": {"allow_domains": ["HTTPS://Example.COM."]}}).raise_for_status()
    asked = {"tier": "shared", "policy": {"allow_domains": ["example.com", "example.org"]}}
    assert api.post("/v1/sessions", json=asked).json()["policy"]["allow_domains"] == ["example.com"]


def test_deleting_a_workspace_closes_its_sessions_and_leaves_nothing(stack, workspace, admin, api):
    session = api.post("/v1/sessions", json={"tier": "shared"}).json()
    admin.put("/v1/profiles/kept/storage_state", json={"cookies": [], "origins": []}).raise_for_status()

    def stored():
        return [path for path in paths_below(stack.data / "storage") if workspace.id in str(path) and path.is_file()]

    assert stored()
    assert admin.delete("/v1/workspace").status_code == 400
    assert admin.delete("/v1/workspace", params={"confirm": "test "}).status_code == 204
    assert api.get(f"/v1/sessions/{session['id']}").status_code == 401
    eventually(lambda: not stack.sql("select 1 from workspaces where id = :id", id=workspace.id), timeout=30)
    assert not stack.sql("select 1 from sessions where id = :id", id=session["id"])
    eventually(lambda: not stored())
    assert not stack.redis.exists(f"cw:route:{session['id']}")
    assert api.get("/v1/sessions").status_code == 401
