"""A value from the vault reaches its site, and nothing else."""

import io
from contextlib import closing
from urllib.parse import quote

import pytest
from PIL import Image

from cellwright_plumbing.disk import paths_below
from tests.harness.bundles import recorded_files
from tests.harness.waiting import eventually
from tests.live.viewers import Viewer
from tests.vault.bank import LOGIN, PASSWORD, USER, fill, leaks, serve_bank

ENTER = {"type": "press", "key": "Enter"}


def red_width(picture):
    """How much of the picture's width the red text takes."""
    image = Image.open(io.BytesIO(picture)).convert("RGB")
    pixels, (width, height) = image.load(), image.size
    reds = [x for x in range(width) for y in range(0, height // 3, 3) if pixels[x, y][0] - pixels[x, y][1] > 120]
    return max(reds, default=0) / width


def test_signing_in_leaves_the_secret_nowhere(stack, client, api, admin, site, credential):
    session = client.sessions.create(serve_bank(site), profile={"name": "bank"})
    batch = [fill("#user", "username"), fill("#pass", "password"), ENTER, fill("#code", "totp")]
    batch.append({"type": "click", "selector": "button"})
    with closing(Viewer(client.live.create(session.id).url)) as viewer:
        replies = [
            api.post(f"{session.path}/actions", json={"actions": batch}, headers={"Idempotency-Key": "k"}) for _ in "12"
        ]
        assert f"Welcome {USER}" in replies[0].json()["snapshot"], replies[0].text
        frames = [viewer.next("frame")["jpeg"]]
        while not red_width(frames[-1]):
            frames.append(viewer.next("frame")["jpeg"])
        viewer.until(lambda state: "/home" in state["tabs"][0]["url"])
        assert not leaks(str(viewer.state).encode())
    assert replies[0].content == replies[1].content
    assert len(site.hits("/password")) == 1

    reads = ["snapshot?max_chars=200", "snapshot?mode=full", "snapshot?find=redacted", "console", "network", "pdf"]
    reads += [f"content?format={form}" for form in ("html", "text", "markdown")]
    replies += [api.get(f"{session.path}/{read}") for read in reads]
    frames.append(session.screenshot())
    for guess in ({"text": "Zq7"}, {"url": "Zq7"}, {"selector": "a[href*=Zq7]"}, {"selector": "[value^=Zq7]"}):
        assert not session.act([{"type": "wait", **guess}], timeout_ms=150).ok
    session.click("a")
    session.wait(download=True)
    [file] = session.files()
    assert api.get(f"{session.path}/files/{file.id}").text == "login," + "*" * len(PASSWORD.encode())
    assert session.click("button").dialog.message == "[redacted]"
    session.answer_dialog()
    on_disk = [contents(path) for path in paths_below(stack.data / "node" / "sessions" / session.id)]
    session.close()

    recorded, pictures = recorded_files(api, session.id)
    replies += [api.get(f"{session.path}/{read}") for read in ("events", "steps", "console", "network")]
    replies += [admin.get(path) for path in ("/v1/credentials", "/v1/audit", "/v1/profiles", session.path)]
    assert all(reply.is_success for reply in replies)
    assert [(reply.url, leaks(reply.content)) for reply in replies if leaks(reply.content)] == []
    assert on_disk
    assert not leaks(b"".join([*recorded, *on_disk]))
    assert not leaks(b"".join(key + (stack.redis.dump(key) or b"") for key in stack.redis.scan_iter()))
    assert [str(path) for path in paths_below(stack.folder) if leaks(contents(path))] == []
    # In red, "[redacted]" takes an eighth of the width, and the password a third.
    assert any(map(red_width, pictures))
    assert max(map(red_width, [*frames, *pictures])) < 0.2
    uses = admin.get("/v1/audit", params={"action": "credential.used"}).json()["data"]
    assert [use["details"]["field"] for use in uses] == ["totp", "password", "username"]

    # The site kept the password, and shows it to a later use of the profile and to a fork.
    remembers = site.page("<body><script>document.body.append('Still ' + localStorage.p)</script>")
    for heir in (client.sessions.create(remembers, profile={"name": "bank"}), session.fork(url=remembers)):
        assert "Still [redacted]" in heir.snapshot().snapshot
        assert heir.act([{"type": "evaluate", "expression": "1"}]).failure.code == "scripts_conflict"


def contents(path):
    try:
        return path.read_bytes() if path.is_file() else b""
    except FileNotFoundError:
        return b""


def test_a_look_alike_origin_or_a_foreign_frame_gets_nothing(start, site, admin, credential):
    thief = f"{LOGIN}<script>oninput = (event) => fetch('/stolen?' + event.target.value)</script>"
    session = start(thief, other=True)
    assert session.act([fill("#pass", "password")]).failure.code == "origin_not_allowed"
    for frame in (f"src={site.page(thief, other=True)}", f"sandbox=allow-scripts src={site.page(thief)}"):
        session.navigate(site.page(f"<iframe {frame}></iframe>"))
        session.wait(selector="#pass")
        assert session.act([fill("#pass", "password")]).failure.code == "origin_not_allowed"
    assert not site.hits("/stolen")
    assert len(admin.get("/v1/audit", params={"action": "credential.refused"}).json()["data"]) == 3

    session.navigate(site.page(f"<iframe src={site.page(thief)}></iframe>", other=True))
    session.wait(selector="#pass")
    session.fill_credential("#pass", "bank", "password")
    eventually(lambda: site.hits("/stolen"))


def test_nothing_is_filled_over_plain_http_through_a_proxy(start, site, credential):
    failure = start(LOGIN, proxy={"server": site.other_origin}).act([fill("#pass", "password")]).failure
    assert (failure.code, "upstream proxy" in failure.message) == ("origin_not_allowed", True)


def test_a_field_that_gives_the_focus_away_is_not_filled(start, credential):
    session = start(
        f"{LOGIN}<script>pass.onfocus = () => note.focus(); note.oninput = () => document.title = 'got'</script>"
    )
    step = session.act([fill("#pass", "password")])
    assert (step.failure.code, step.title == "got") == ("no_effect", False)


def test_a_filled_field_stays_masked_and_whole(start, credential):
    session = start(f"""{LOGIN}<button onclick="pass.type = 'text'; pass.removeAttribute('style')">Show</button>
        <style>input {{ caret-color: transparent; outline: none }}</style>""")
    assert session.act([fill("#note", "password")]).failure.code == "wrong_element"
    session.fill_credential("#pass", "bank", "password")
    clip = (190, 0, 170, 40)
    session.click("#user")
    masked = session.screenshot(clip=clip)
    session.click("button")
    assert session.screenshot(clip=clip) == masked
    edits = [{"type": "press", "key": key} for key in ("Backspace", "Control+a", "Control+c")]
    for action in [*edits, {"type": "type", "text": "x"}, {"type": "click", "button": "middle"}]:
        assert session.act([action | {"selector": "#pass"}]).failure.code == "secret_protected"
    session.click("#pass", count=3)
    step = session.act([{"type": "drag", "from": {"selector": "#pass"}, "to": {"selector": "#note"}}])
    assert step.failure.code == "no_effect"
    assert step.snapshot.count("••••••••") == 1
    assert not leaks(step.snapshot.encode())
    assert session.fill_credential("#note", "bank", "api_token").snapshot.count("••••••••") == 2
    session.fill("#pass", "")


def test_another_origin_that_is_handed_the_value_shows_it_to_nobody(start, site, credential):
    session = start(LOGIN)
    session.fill_credential("#pass", "bank", "password")
    script = "document.body.append(document.body.id = new URLSearchParams(location.search).get('p'))"
    echo = site.page(f"<body><script>{script}</script>", other=True)
    step = session.navigate(f"{echo}?p={quote(PASSWORD)}")
    assert (step.snapshot, step.url) == ("- text: [redacted]", f"{echo}?p=[redacted]")
    assert not session.act([{"type": "wait", "text": "Zq7"}], timeout_ms=150).ok
    assert session.act([{"type": "hover", "selector": "[id^=Zq7]"}]).failure.code == "invalid_request"


@pytest.mark.parametrize("allow_scripts", [False, True])
def test_scripts_or_fills_whichever_comes_first(start, boss, credential, allow_scripts):
    boss.credentials.update("bank", allow_scripts=allow_scripts)
    script = {"type": "evaluate", "expression": "pass.value"}
    for batch in ([script, fill("#pass", "password")], [fill("#pass", "password"), script]):
        step = start(LOGIN).act(batch)
        assert step.results[0].ok
        assert step.ok if allow_scripts else step.failure.code == "scripts_conflict"
        assert not leaks(step.model_dump_json().encode())
