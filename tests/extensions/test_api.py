"""Uploading, listing and deleting, and the rules for a session that asks for an extension."""

import json
import subprocess

import pytest
from browserbase import Browserbase
from steel import BadRequestError, Steel

from cellwright import CellwrightError
from cellwright_core.workflows.extensions.uploads import forget_extension
from cellwright_wire.extensions import MAX_ARCHIVE_BYTES
from tests.extensions.packing import MANIFEST, marker
from tests.harness.npm import install_sdk
from tests.harness.stack import COMMAND
from tests.harness.waiting import eventually


@pytest.fixture
def extensions(stack, workspace):
    return stack.sdk(workspace.admin_key).extensions


def test_an_admin_uploads_and_deletes_and_an_agent_lists(stack, client, admin, extensions):
    with pytest.raises(CellwrightError, match="extensions:manage"):
        client.extensions.upload(marker())
    # As curl sends it with --data-binary.
    reply = admin.post(
        "/v1/extensions", content=marker(), headers={"Content-Type": "application/x-www-form-urlencoded"}
    )
    made = reply.json()
    assert (reply.status_code, made["name"], made["version"]) == (201, "Marker", "1.0")
    assert [each.id for each in client.extensions.list()] == [made["id"]]

    stranger = stack.sdk(stack.new_workspace().admin_key)
    for call in (
        stranger.extensions.get,
        stranger.extensions.delete,
        lambda id: stranger.sessions.create(extensions=[id]),
    ):
        with pytest.raises(CellwrightError, match="not_found"):
            call(made["id"])
    with pytest.raises(CellwrightError, match="extensions:manage"):
        client.extensions.delete(made["id"])

    extensions.delete(made["id"])
    assert list(client.extensions.list()) == []
    with pytest.raises(CellwrightError, match="not_found: There is no extension"):
        client.sessions.create(extensions=[made["id"]])
    entries = admin.get("/v1/audit", params={"action": "extension"}).json()["data"]
    assert [entry["action"] for entry in entries] == ["extension.deleted", "extension.uploaded"]


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"policy": {"approvals": "destructive"}}, "extensions_not_allowed"),
        ({"policy": {"approval_patterns": ["pay"]}}, "extensions_not_allowed"),
        ({"tier": "shared"}, "tier: "),
        ({"browser": "shell"}, "browser: "),
        ({"extensions": ["9d2e"]}, "not the id of an extension"),
    ],
)
def test_a_session_that_cannot_have_one_says_why(client, extensions, options, why):
    with pytest.raises(CellwrightError, match=why):
        client.sessions.create(**{"extensions": [extensions.upload(marker()).id]} | options)


def test_a_workspaces_approvals_refuse_it_too(client, admin, extensions):
    admin.patch("/v1/workspace", json={"policy": {"approvals": "all"}}).raise_for_status()
    with pytest.raises(CellwrightError, match="extensions_not_allowed"):
        client.sessions.create(extensions=[extensions.upload(marker()).id])


@pytest.mark.slow
def test_a_body_past_the_limit_is_told_the_limit(extensions):
    with pytest.raises(CellwrightError, match="too_large: An extension may have 64 MiB"):
        extensions.upload(bytes(MAX_ARCHIVE_BYTES + 1))


@pytest.mark.slow
async def test_a_deleted_extension_is_kept_until_its_sessions_end(stack, plane, workspace, client, extensions):
    made = extensions.upload(marker())
    with client.sessions.create(extensions=[made.id]):
        extensions.delete(made.id)
        assert await plane.db.write(forget_extension, made.id) is not None
        [stored] = await plane.storage.objects(f"{workspace.id}/extensions/")
        [file] = stack.data.glob(f"*/{stored.key}")
    assert await plane.db.write(forget_extension, made.id) is None
    eventually(lambda: not file.exists())


@pytest.mark.slow
def test_browserbases_calls(stack, workspace, client, site):
    with Browserbase(api_key=workspace.admin_key, base_url=f"{stack.url}/compat/browserbase") as bb:
        made = bb.extensions.create(file=("marker.zip", marker()))
        assert bb.extensions.retrieve(made.id).file_name == "marker.zip"
        session = client.sessions.attach(bb.sessions.create(browser_settings={"extension_id": made.id}).id)
        assert session.navigate(site.page("")).title == "Marked"
        bb.extensions.delete(made.id)
    assert list(client.extensions.list()) == []


@pytest.mark.slow
def test_steels_calls(stack, workspace, client, site):
    def title_with(*ids):
        with client.sessions.attach(steel.sessions.create(extension_ids=ids).id) as session:
            return session.navigate(site.page("")).title

    with Steel(steel_api_key=workspace.admin_key, base_url=f"{stack.url}/compat/steel") as steel:
        made = steel.extensions.upload(file=("marker.zip", marker("First")))
        assert title_with(made.id) == "First"
        assert steel.extensions.update(made.id, file=("marker.zip", marker("Second"))).id == made.id
        assert title_with("all_ext") == "Second"
        assert steel.extensions.with_raw_response.download(made.id).read().startswith(b"PK")
        with pytest.raises(BadRequestError, match="extensions by url"):
            steel.extensions.upload(url=site.origin)
        steel.extensions.delete(steel.extensions.upload(file=("other.zip", marker())).id)
        assert [each.name for each in steel.extensions.list().extensions] == ["Marker"]
        steel.extensions.delete_all()
        assert steel.extensions.list().count == 0


@pytest.mark.slow
def test_the_command_uploads_a_folder_and_opens_a_session_with_it(stack, workspace, site, tmp_path):
    def run(*words):
        env = stack.env | {"CELLWRIGHT_URL": stack.url, "CELLWRIGHT_API_KEY": workspace.admin_key}
        return subprocess.run(
            [*COMMAND, *words], env=env, cwd=tmp_path, capture_output=True, check=True
        ).stdout.decode()

    (folder := tmp_path / "marker").mkdir()
    scripts = {"content_scripts": [{"matches": ["<all_urls>"], "js": ["a.js"], "run_at": "document_end"}]}
    (folder / "manifest.json").write_text(json.dumps(MANIFEST | scripts))
    (folder / "a.js").write_text("document.title = 'Marked'")
    extension_id = run("extensions", "upload", "marker").split()[0]
    assert extension_id in run("extensions")
    assert json.loads(run("open", site.page(""), "--extension", extension_id, "--json"))["title"] == "Marked"
    assert "Deleted" in run("extensions", "delete", extension_id)


@pytest.mark.slow
def test_the_typescript_sdk(stack, workspace, site, tmp_path):
    install_sdk(tmp_path)
    (tmp_path / "marker.zip").write_bytes(marker())
    program = """
        import { readFile } from "node:fs/promises";
        import { Cellwright } from "cellwright";
        const [url, apiKey, page] = process.argv.slice(1);
        const client = new Cellwright({ url, apiKey });
        const { id } = await client.extensions.upload(await readFile("marker.zip"));
        const session = await client.sessions.create({ extensions: [id] });
        console.log((await session.navigate(page)).title, session.webdriverUrl.includes("/webdriver/"));
        for await (const each of client.extensions.list()) console.log((await client.extensions.get(each.id)).name);
        await client.extensions.delete(id);
        for await (const each of client.extensions.list()) console.log(each.name);
    """
    command = ["node", "--input-type=module", "-e", program, stack.url, workspace.admin_key, site.page("")]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["Marked", "true", "Marker"], done.stderr
