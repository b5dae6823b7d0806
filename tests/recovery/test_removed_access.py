"""What `up` made and somebody removed stays removed, until the operator brings it back."""

import pytest
from sqlalchemy import select

from cellwright_cli.embedded.first_run import ensure_workspace, lost_access, notices, restore_access
from cellwright_cli.embedded.home import Home, Saved
from cellwright_cli.embedded.stack import Shape
from cellwright_cli.embedded.welcome import print_welcome
from cellwright_core.domains.accounts.tables import users
from cellwright_core.domains.keys.repository import revoke_keys
from cellwright_core.domains.keys.tables import keys
from cellwright_core.domains.teams.tables import members
from cellwright_core.domains.workspaces.tables import workspaces
from cellwright_core.infra.settings import PlaneSettings
from cellwright_core.plane import open_plane
from cellwright_node.browsers.runtimes.settings import RuntimeSettings
from tests.business.people import PASSWORD, member_of, sign_in_with


@pytest.mark.slow
async def test_a_removal_holds_until_the_operator_undoes_it(make_stack, monkeypatch, capsys):
    stack = make_stack(warm=0)

    def admin(*arguments):
        return stack.cli("admin", *arguments, "--data-dir", stack.data)

    def sign_in():
        return sign_in_with(stack, "signin-link", token=admin("sign-in-link").stdout.strip().partition("=")[2])

    old_browser, old_keys = sign_in(), [stack.admin_key, stack.api_key]
    old_browser.post("/v1/account/password", json={"password": PASSWORD}).raise_for_status()
    ada = member_of(stack, Home(stack.data).saved.workspace_id, "owner")
    ada.delete(f"/v1/workspace/members/{old_browser.user_id}").raise_for_status()
    for key in ada.get("/v1/keys").json()["data"]:
        ada.delete(f"/v1/keys/{key['id']}").raise_for_status()
    stack.stop()
    stack.start()

    assert old_browser.get("/v1/sessions").status_code == 404
    assert [bool(key["revoked_at"]) for key in ada.get("/v1/keys").json()["data"]] == [True, True]
    assert "restore-access agent-key" in stack.log.read_text()
    for refused in (stack.cli("keys", "--admin"), admin("key")):
        assert (refused.returncode, "restore-access admin-key" in refused.stderr) == (1, True)
    for name, value in stack.plane_environment.items():
        monkeypatch.setenv(name, value)
    async with open_plane(PlaneSettings()) as plane:
        await print_welcome(
            plane, Home(stack.data), Shape(stack.port, "process", 1, 0, None, [], False, RuntimeSettings())
        )
    welcome = capsys.readouterr().out
    assert ("restore-access owner" in welcome, "#token=" in welcome) == (True, False)

    assert admin("restore-access", "admin-key").returncode == 0
    assert (stack.cli("keys", "--admin").returncode, stack.cli("sessions").returncode) == (0, 1)
    assert len(admin("restore-access").stdout.splitlines()) == 2
    assert stack.cli("sessions").returncode == 0
    assert sign_in().get("/v1/audit").status_code == 200
    login = {"email": "owner@localhost", "password": PASSWORD}
    stale = [http.get("/v1/sessions") for http in (old_browser, *map(stack.http, old_keys))]
    assert [reply.status_code for reply in (*stale, stack.http("").post("/v1/auth/signin", json=login))] == [401] * 4
    done = [entry["action"] for entry in ada.get("/v1/audit", params={"actor_id": "operator"}).json()["data"]]
    assert done[1:4] == ["key.created", "member.joined", "key.created"]


async def test_a_deleted_workspace_stays_deleted_even_when_nothing_else_is_left(db):
    saved = Saved()
    await db.write(ensure_workspace, saved)
    for table in (workspaces, users):
        await db.write(lambda conn, table=table: conn.execute(table.delete()))
    await db.write(ensure_workspace, saved)
    for table in (workspaces, users, keys):
        assert await db.read(lambda conn, table=table: conn.execute(select(table)).all()) == []
    assert "was deleted" in (await db.read(notices, saved))[0]
    assert await db.write(restore_access, saved, ["agent-key"]) == ["agent-key"]
    assert len(await db.read(notices, saved)) == 2


async def test_a_restart_brings_back_no_key_and_no_owner(db):
    saved = Saved()
    await db.write(ensure_workspace, saved)
    before = saved.model_copy()
    await db.write(revoke_keys)
    await db.write(lambda conn: conn.execute(members.delete()))
    await db.write(ensure_workspace, saved)
    assert (saved, await db.read(lost_access, saved)) == (before, ["owner", "admin-key", "agent-key"])


async def test_a_new_database_for_an_old_data_folder_is_a_first_run(db):
    saved = Saved(workspace_id="wsp_elsewhere")
    await db.write(ensure_workspace, saved)
    assert await db.read(notices, saved) == []
