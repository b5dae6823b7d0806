import json
import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import sync_playwright

from cellwright import CellwrightError, ConflictError, NotFoundError
from tests.harness.cdp import RawCdp
from tests.harness.waiting import eventually
from tests.memory.pages import STORE, everywhere, files_holding, stored

SHOP = {"name": "shop"}
READ_SHOP = {"name": "shop", "save": False}


def sign_in_and_come_back(client, site, tier):
    url, other = site.page(STORE), site.page(STORE, other=True)
    with client.sessions.create(other, tier=tier, profile=SHOP, record=tier == "isolated") as writer:
        writer.evaluate("keep('left behind')")
        writer.navigate(url)
        writer.evaluate("keep('t0ken')")
    assert writer.info.profile_saved is True
    with client.sessions.create(url, tier=tier, profile=READ_SHOP) as session:
        assert session.evaluate("atFirstScript") == everywhere("t0ken")
        session.navigate(other)
        assert session.evaluate("atFirstScript") == everywhere("left behind")
    assert {seen.path for seen in site.requests} <= {"/1", "/2", "/favicon.ico"}, "saving or restoring made a request"
    return writer


@pytest.mark.parametrize("tier", ["isolated", "shared"])
def test_every_kind_of_storage_is_there_before_page_scripts_run(client, site, tier):
    sign_in_and_come_back(client, site, tier)
    with client.sessions.create(site.page(STORE), tier=tier) as stranger:
        assert stranger.evaluate("atFirstScript") == everywhere(None)


def test_profiles_recordings_and_forks_work_in_sealed_cells_on_postgres(docker_stack, site):
    client = docker_stack.sdk()
    writer = sign_in_and_come_back(client, site, "isolated")
    stored(docker_stack.http(), writer.id)
    assert client.recordings.picture(list(client.recordings.steps(writer.id))[-1]).startswith(b"\xff\xd8")
    with writer.fork(2) as fork:
        assert fork.evaluate("atFirstScript") == everywhere("left behind")


def test_a_raw_cdp_client_that_closes_its_browser_has_its_cookies_saved_with_every_attribute(client, site):
    partition = {"topLevelSite": "https://top.example", "hasCrossSiteAncestor": True}
    cookies = [
        {"name": "plain", "value": "1", "domain": "a.example", "path": "/"},
        {"name": "wide", "value": "2", "domain": ".a.example", "path": "/x", "expires": 2e9, "priority": "High"},
        {"name": "__Host-s", "value": "3", "url": "https://b.example:8443", "httpOnly": True, "sameSite": "Strict"},
        {"name": "chips", "value": "4", "url": "https://c.example", "sameSite": "None", "partitionKey": partition},
    ]
    url = site.page(STORE)
    with RawCdp(client.sessions.create(url, profile=SHOP).cdp_url) as cdp:
        cdp.evaluate(cdp.attach(), "keep('raw')")
        cdp.call("Storage.setCookies", {"cookies": cookies})
        before = {cookie["name"]: cookie for cookie in cdp.call("Storage.getCookies")["cookies"]}
        cdp.call("Browser.close")
    assert len(before) == 5

    with client.sessions.create(profile=SHOP) as session, session.playwright() as first:
        assert len(first.context.pages) == 1
        page = first.context.new_page()
        page.goto(url)
        assert page.evaluate("atFirstScript") == everywhere("raw")
        with RawCdp(session.cdp_url) as cdp:
            after = {cookie["name"]: cookie for cookie in cdp.call("Storage.getCookies")["cookies"]}
    assert after["wide"].pop("expires") == pytest.approx(before["wide"].pop("expires"), abs=1)
    assert after == before


def test_a_sign_out_holds_through_a_reload_and_a_save(client, site):
    url = site.page(STORE)
    with client.sessions.create(url, profile=SHOP, tier="shared") as session:
        session.evaluate("keep('old')")
    with client.sessions.create(url, profile=SHOP, tier="shared") as session:
        forget = "localStorage.clear(), sessionStorage.clear(), document.cookie = 'token=;max-age=0'"
        session.evaluate(f"({forget}, inStore('readwrite', (store) => store.clear()))")
        session.navigate(url)
        assert session.evaluate("atFirstScript") == everywhere(None)
    with client.sessions.create(url, profile=SHOP, tier="shared") as session:
        assert session.evaluate("atFirstScript") == everywhere(None)


def test_indexeddb_values_keep_their_types(client, site):
    url = site.page(STORE)
    make = """(async () => {
      const loop = {name: "loop"}; loop.self = loop;
      const key = (open) => crypto.subtle.generateKey({name: "AES-GCM", length: 128}, open, ["encrypt"]);
      localStorage.half = "\\ud800";
      await put("locked", await key(false));
      await put([1, new Date(5)], {loop, map: new Map([[1n, new Set([NaN])]]), bytes: new Uint16Array([7, 65535]),
        file: new File(["hi"], "a.txt"), key: await key(true), nothing: undefined, owner: "ada"});
    })()"""
    check = """(async () => {
      const v = await get([1, new Date(5)]), owned = await inStore("readonly", (s) => s.index("by_owner").count("ada"));
      return [v.loop.self === v.loop, v.map.get(1n).has(NaN), [...v.bytes], v.file.name, await v.file.text(),
        v.key.algorithm.name, "nothing" in v, owned, localStorage.half === "\\ud800", await get("locked")];
    })()"""
    with client.sessions.create(url, profile=SHOP, tier="shared") as session:
        session.evaluate(make)
    locked_key, its_step = client.recordings.events(session.id, types=["dropped"])
    assert "cannot leave the browser" in locked_key.data["what"]
    assert "a part of a step's state" in its_step.data["what"]
    assert session.info.profile_saved is False
    with client.sessions.create(url, profile=READ_SHOP, tier="shared") as session:
        assert session.evaluate(check) == [True, True, [7, 65535], "a.txt", "hi", "AES-GCM", True, 1, True, None]


def test_one_writer_at_a_time_and_a_dead_ones_lease_lapses(stack, workspace, client, site):
    def try_to_write(number):
        try:
            options = {"profile": {"name": " Shop" if number else "shop"}, "policy": {"idle_timeout_s": 2}}
            return stack.sdk(workspace.api_key, number % 2).sessions.create(url, tier="shared", **options)
        except ConflictError as error:
            return error

    url = site.page(STORE)
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(try_to_write, range(4)))
    [holder] = [result for result in results if not isinstance(result, ConflictError)]
    holder.evaluate("keep('abandoned')")
    assert all(r.code == "profile_in_use" and holder.id in r.detail for r in results if r is not holder)
    assert client.profiles.get("SHOP").held_by == holder.id
    with pytest.raises(ConflictError, match=holder.id):
        client.profiles.delete("shop")
    client.sessions.create(profile=READ_SHOP, tier="shared").close()

    eventually(lambda: holder.refresh().status == "closed")
    assert (holder.info.end_reason, holder.info.profile_saved) == ("idle_timeout", True)
    with client.sessions.create(url, profile=SHOP, tier="shared") as session:
        assert session.evaluate("atFirstScript") == everywhere("abandoned")


def test_a_page_behind_a_dialog_is_still_saved(client, site):
    url = site.page(STORE)
    with client.sessions.create(url, profile=SHOP, record=False) as session, RawCdp(session.cdp_url) as cdp:
        page = cdp.attach()
        cdp.call("Page.enable", session=page)
        cdp.evaluate(page, "keep('asked').then(() => { setTimeout(confirm) })")
        eventually(lambda: cdp.pages() and "Page.javascriptDialogOpening" in str(cdp.events))
        assert session.close().profile_saved is True
    with client.sessions.create(url, profile=READ_SHOP, tier="shared") as session:
        assert session.evaluate("atFirstScript") == everywhere("asked")


def test_storage_state_goes_to_and_from_real_playwright(stack, workspace, client, admin, site, tmp_path):
    url, token, file = site.page(STORE), secrets.token_hex(8), tmp_path / "state.json"
    host = client.sessions.create()
    with sync_playwright() as driver:
        browser = driver.chromium.connect_over_cdp(host.cdp_url)
        page = browser.new_context().new_page()
        page.goto(url)
        page.evaluate(f"keep('{token}').then(() => put('when', new Map([['a', new Date(5)]])))")
        page.context.storage_state(path=file, indexed_db=True)

        assert client.profiles.import_state("Ünïcode / shop", file).sites == ["127.0.0.1"]
        with client.sessions.create(url, profile={"name": "ünïcode / shop"}, tier="shared") as session:
            assert session.evaluate("atFirstScript") == everywhere(token) | {"session": None}
            assert session.evaluate("get('when').then((map) => +map.get('a'))") == 5
            session.evaluate("keep('renewed')")
        [profile] = client.profiles.list()
        with pytest.raises(CellwrightError, match="profiles:export"):
            client.profiles.export_state(profile.id)
        stack.sdk(workspace.admin_key).profiles.export_state(profile.id, file)

        page = browser.new_context(storage_state=file).new_page()
        page.goto(url)
        assert page.evaluate("atFirstScript") == everywhere("renewed") | {"session": None}
        assert page.evaluate("get('when').then((map) => +map.get('a'))") == 5
    assert not files_holding(stack.data / "storage" / workspace.id / "profiles", token)

    client.profiles.delete(profile.id)
    with pytest.raises(NotFoundError, match="no profile"):
        client.sessions.create(profile={"name": profile.name, "save": False})
    eventually(lambda: not (stack.data / "storage" / workspace.id / "profiles").exists())
    audited = stack.sql("SELECT action FROM audit_entries WHERE subject = :id ORDER BY id", id=profile.id)
    assert [action for (action,) in audited] == ["profile.imported", "profile.exported", "profile.deleted"]


def test_the_id_of_a_deleted_profile_does_not_become_the_name_of_a_new_one(client, admin):
    gone = admin.post("/v1/profiles", json=SHOP).json()["id"]
    admin.delete(f"/v1/profiles/{gone}")
    assert admin.put(f"/v1/profiles/{gone}/storage_state", json={"cookies": []}).status_code == 404
    with pytest.raises(NotFoundError, match="with the id"):
        client.sessions.create(profile={"name": gone})
    assert admin.get("/v1/profiles").json()["data"] == []


def test_an_import_can_merge_and_is_read_as_people_save_it(admin):
    def cookie(domain, value):
        return {"name": "a", "value": value, "domain": domain, "path": "/", "sameSite": "lax"}

    path = "/v1/profiles/shop/storage_state"
    first = {"cookies": [cookie(".Bücher.example", "1"), cookie("b.example", "1")]}
    assert admin.put(path, content=json.dumps(first, ensure_ascii=False).encode("utf-16")).is_success
    origin = {"origin": "HTTPS://B.example:443/", "localStorage": [{"name": "k", "value": "\ud800"}]}
    second = json.dumps({"cookies": [cookie("b.example", "2")], "origins": [origin]}, indent=1).replace("\n", "\r\n")
    assert admin.put(path, params={"merge": True}, content=second.encode("utf-8-sig")).is_success
    exported = admin.get(path).json()
    assert [(c["domain"], c["value"]) for c in exported["cookies"]] == [
        (".xn--bcher-kva.example", "1"),
        ("b.example", "2"),
    ]
    assert exported["origins"] == [origin | {"origin": "https://b.example"}]

    for body, cause in [
        ("# Netscape HTTP Cookie File", "holds no cookie"),
        ('{"cookies": [{"name": "a", "value": "secret;", "domain": "a"}]}', "cookies.0.value"),
        ('{"cookies": [{"name": "a", "value": "", "domain": "a", "expires": 1.8e12}]}', "cookies.0.expires"),
        ('{"origins": [{"origin": "file:///etc"}]}', "not an origin"),
        ('{"origins": [{"origin": "http://a", "localStorage": [{"name": "a", "value": 1}]}]}', "must be a string"),
        ("[" * 100_000, "nested"),
    ]:
        refused = admin.put(path, content=body)
        assert (refused.status_code, cause in refused.text, "secret" in refused.text) == (400, True, False), (
            refused.text
        )
    assert admin.get(path).json() == exported


@pytest.mark.parametrize(("megabytes", "kept"), [(20, True), (35, False)])
def test_a_large_database_is_saved_whole_or_reported_as_not_saved(client, site, megabytes, kept):
    count = """new Promise(done => { const open = indexedDB.open('d');
        open.onupgradeneeded = () => open.result.createObjectStore('s');
        open.onsuccess = () => { const work = open.result.transaction('s', 'readwrite'), s = work.objectStore('s');
        %s; const count = s.count(); work.oncomplete = () => done(count.result) } })"""
    url = site.page("")
    with client.sessions.create(url, profile={"name": "large"}) as writer:
        writer.evaluate("localStorage.token = 'kept'")
        writer.evaluate(count % f"for (let n = 0; n < {megabytes * 20}; n++) s.put('x'.repeat(50000), n)")
    assert writer.info.profile_saved is kept
    with client.sessions.create(url, profile={"name": "large", "save": False}) as reader:
        assert reader.evaluate("localStorage.token") == "kept"
        assert reader.evaluate(count % "") == megabytes * 20 * kept
