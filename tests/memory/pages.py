"""Pages that keep things in every kind of storage, and the calls that the tests here share."""

import io
import json
import tarfile

from aiohttp import web

from cellwright_plumbing.disk import paths_below
from tests.harness.waiting import eventually

STORE = """<h1>Shop</h1><a href="#">Home</a><script>
const opened = new Promise((resolve) => {
  const opening = indexedDB.open("app", 3);
  opening.onupgradeneeded = () => opening.result.createObjectStore("things").createIndex("by_owner", "owner");
  opening.onsuccess = () => resolve(opening.result);
});
const inStore = (mode, work) => opened.then((db) => new Promise((resolve) => {
  const transaction = db.transaction("things", mode), request = work(transaction.objectStore("things"));
  transaction.oncomplete = () => resolve(request.result ?? null);
}));
const put = (key, value) => inStore("readwrite", (store) => store.put(value, key));
const get = (key) => inStore("readonly", (store) => store.get(key));
const held = async () => ({
  cookie: document.cookie.match(/token=([^;]*)/)?.[1] ?? null,
  local: localStorage.getItem("token"),
  session: sessionStorage.getItem("token"),
  indexed: await get("token"),
});
const keep = async (token) => {
  document.cookie = `token=${token}`;
  localStorage.token = sessionStorage.token = token;
  await put("token", token);
};
const atFirstScript = held();
</script>"""


def everywhere(token):
    return dict.fromkeys(["cookie", "local", "session", "indexed"], token)


def download(session, site, data):
    async def report(_request):
        return web.Response(body=data, headers={"Content-Disposition": 'attachment; filename="report.bin"'})

    session.navigate(site.page(f"<a href='{site.route(report)}'>Get</a>"))
    assert session.act([{"type": "click", "selector": "a"}, {"type": "wait", "download": True}]).ok


def stored(api, session_id):
    eventually(lambda: api.get(f"/v1/sessions/{session_id}/recording/status").json()["status"] == "stored", 30)


def unpack(archive):
    """Read as a stream, which is the strictest way."""
    files = {}
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r|gz") as tar:
        for member in tar:
            files[member.name] = files[member.linkname] if member.islnk() else tar.extractfile(member).read()
    return files


def events_in(files):
    return [json.loads(line) for line in files["events.jsonl"].splitlines()]


def files_holding(folder, text):
    found = []
    for path in paths_below(folder):
        try:
            if path.is_file() and text.encode() in path.read_bytes():
                found.append(path)
        except FileNotFoundError:
            pass
    return found
