"""An agent waits for a person, asks for one, and the person can do what the page needs."""

import asyncio
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web
from playwright.sync_api import expect

from cellwright import AsyncCellwright
from cellwright.mcp.help import AskPerson
from cellwright.mcp.tools import Context
from tests.console.looking import PHONE, picture, press, serious_faults, spot, take_over, until_live
from tests.harness.stack import COMMAND
from tests.harness.waiting import eventually, throughout

STACKED = "<style>body > * { position: absolute; left: 0; width: 300px; height: 40px; margin: 0 }</style>"
COUNTER = "<button onclick='this.textContent++'>0</button>"
CLICK = {"type": "click", "selector": "button"}


@pytest.fixture
def agent():
    pool = ThreadPoolExecutor()
    yield pool.submit
    pool.shutdown(wait=False)


def test_the_agent_waits_through_a_reload_a_replay_and_a_second_tab(page, client, api, site, agent):
    gate = "<script>setInterval(async () => (await fetch('/gate')).ok && (document.body.id = 'open'), 100)</script>"
    session = client.sessions.create(site.page(COUNTER + gate), tier="shared")
    page.goto(f"/console/sessions/{session.id}")
    until_live(page)
    batch = agent(session.act, [CLICK, {"type": "wait", "selector": "#open"}, CLICK])
    expect(page.get_by_label("Events")).to_contain_text("Click")
    take_over(page)
    site.page("", "/gate")
    page.get_by_role("radio", name="Replay").check()
    expect(page.get_by_text("You still have control")).to_be_visible()
    page.get_by_role("radio", name="Live").check()
    page.reload()
    second = page.context.new_page()
    second.goto(page.url)
    expect(second.get_by_text("You are in control")).to_be_visible()
    second.close()
    throughout(0.6, lambda: not batch.done())

    press(page, "Hand back")
    step = batch.result(15)
    expect(page.get_by_label("Events")).to_contain_text("Wait")
    assert (step.ok, step.person_acted, len(step.results)) == (True, True, 3)
    assert session.evaluate("document.body.innerText") == "2"
    assert all(each["ok"] for each in api.get(f"{session.path}/steps").json()["data"])


def test_an_agent_asks_for_help_and_a_person_on_a_phone_gives_it(signed_in, client, admin, api, site, agent):
    admin.post("/v1/webhooks", json={"url": site.page("", "/hook"), "events": ["help.requested"]})
    session = client.sessions.create(site.page(f"{STACKED}<input id=code style='top: 0'>"), tier="shared")
    answer = agent(session.ask_for_help, "Enter the code sent to your phone")
    assert json.loads(eventually(lambda: site.hits("/hook"))[0].body)["data"]["message"].startswith("Enter the code")
    [request] = api.get("/v1/help").json()["data"]
    assert api.post(f"{session.path}/help/{request['id']}/answer").status_code == 403

    page = signed_in("member", **PHONE)
    page.goto("/console/approvals")
    page.get_by_role("link", name="Open the browser").tap()
    take_over(page)
    expect(page.locator(".viewer")).to_contain_text("Enter the code sent to your phone")
    page.locator("canvas").scroll_into_view_if_needed()
    page.touchscreen.tap(*spot(page, 100, 20))
    expect(page.get_by_label("Type into the page")).to_be_focused()
    page.keyboard.insert_text("424242")
    fitted = page.locator("canvas").bounding_box()["width"]
    press(page, "Zoom in")
    eventually(lambda: page.locator("canvas").bounding_box()["width"] > 1.9 * fitted)
    picture(page, "help")
    assert serious_faults(page) == []
    press(page, "Hand back")
    expect(page.get_by_text("Done. The agent has control again.")).to_be_visible()
    assert answer.result(15).status == "done"
    assert session.evaluate("code.value") == "424242"


def test_a_file_a_date_a_copy_a_dialog_and_a_popup(signed_in, client, site):
    html = f"""{STACKED}<input id=file type=file style="top: 0"><input id=day type=date style="top: 50px">
    <p style="top: 100px">Reference</p><button style="top: 150px" onclick="window.said = prompt('Name?')">Ask</button>
    <a style="top: 200px" target=_blank href="{site.page("<title>Offer</title>")}">Open</a>"""
    session = client.sessions.create(site.page(html))
    page = signed_in(permissions=["clipboard-read", "clipboard-write"])
    page.goto(f"/console/sessions/{session.id}")
    take_over(page)

    page.mouse.click(*spot(page, 40, 12))
    page.get_by_label("File for the page").set_input_files(
        {"name": "id.txt", "mimeType": "text/plain", "buffer": b"me"}
    )
    expect(page.get_by_label("File for the page")).to_be_hidden()
    page.mouse.click(*spot(page, 290, 70))
    page.get_by_label("Choose the date").fill("2031-05-17")
    picture(page, "picker")
    page.mouse.dblclick(*spot(page, 20, 110))
    expect(page.get_by_label("Choose the date")).to_be_hidden()
    eventually(
        lambda: page.keyboard.press("Control+c") or page.evaluate("navigator.clipboard.readText()") == "Reference"
    )
    page.mouse.click(*spot(page, 100, 170))
    page.get_by_label("Answer").fill("Ada")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alertdialog")).to_be_hidden()
    page.mouse.click(*spot(page, 15, 210))
    page.locator(".viewer-tabs").get_by_role("button", name="Close").last.click()
    expect(page.locator(".viewer-tabs")).to_be_hidden()
    press(page, "Full screen")
    eventually(lambda: page.evaluate("document.fullscreenElement?.className") == "viewer driving")
    press(page, "Hand back")

    assert session.evaluate("file.files[0].text().then(text => [text, day.value, said])") == ["me", "2031-05-17", "Ada"]
    session.close()
    page.goto(f"/console/sessions/{session.id}?panel=files")
    expect(page.get_by_role("row", name="id.txt")).to_contain_text("Upload")


def test_a_basic_sign_in_and_a_pages_own_copy_button(signed_in, client, api, site):
    async def guarded(request):
        if request.headers.get("Authorization") != "Basic YWRhOmh1bnRlcjI=":
            return web.Response(status=401, text="No", headers={"WWW-Authenticate": 'Basic realm="Staff"'})
        button = """<button onclick="navigator.clipboard.writeText('INV-7')">Copy</button>"""
        return web.Response(text=STACKED + button, content_type="text/html")

    session = client.sessions.create(site.route(guarded), tier="shared")
    page = signed_in(permissions=["clipboard-read", "clipboard-write"], **PHONE)
    page.goto(f"/console/sessions/{session.id}")
    take_over(page)
    page.get_by_label("Username").fill("ada")
    page.get_by_label("Password").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("refused that name and password")
    picture(page, "sign-in")
    page.get_by_label("Username").fill("ada")
    page.get_by_label("Password").fill("hunter2")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alertdialog")).to_be_hidden()
    eventually(lambda: "Copy" in str(session.snapshot()))
    page.locator("canvas").scroll_into_view_if_needed()
    page.touchscreen.tap(*spot(page, 100, 25))
    press(page, "Put what the page copied on my clipboard")
    eventually(lambda: page.evaluate("navigator.clipboard.readText()") == "INV-7")
    assert "hunter2" not in api.get(f"{session.path}/events").text


def test_a_links_wait_gives_each_hand_off_once_and_its_complaint_goes(page, new_page, stack, workspace, client, agent):
    session = client.sessions.create(tier="shared")
    link = stack.sdk(workspace.admin_key).live.create(session.id, control=True, message="Please sign in")
    customer = new_page()
    customer.goto(link.url)
    expect(customer.get_by_text("Please sign in")).to_be_visible()
    take_over(customer)
    press(customer, "Hand back")
    assert client.live.wait(session.id, link.id).holder == link.id

    second = agent(client.live.wait, session.id, link.id)
    page.person.post(f"{session.path}/control")
    expect(customer.get_by_text("A person is in control")).to_be_visible()
    press(customer, "Take over")
    expect(customer.get_by_text("Someone else has taken over")).to_be_visible()
    page.person.delete(f"{session.path}/control")
    assert second.result(15).holder == page.person.user_id
    expect(customer.get_by_text("Someone else has taken over")).to_be_hidden()


@pytest.mark.slow
def test_the_command_and_mcp_wait_and_a_held_session_does_not_idle_out(stack, workspace, client, admin, site, agent):
    session = client.sessions.create(site.page(COUNTER), policy={"idle_timeout_s": 2})
    admin.post(f"{session.path}/control")
    throughout(4, lambda: session.refresh().status == "running")
    env = stack.env | {"CELLWRIGHT_URL": stack.url, "CELLWRIGHT_API_KEY": workspace.api_key}
    command = [*COMMAND, "click", "button", "--session", session.id]
    with subprocess.Popen(command, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as click:
        assert "Waiting until they hand it back" in click.stderr.readline()
        admin.delete(f"{session.path}/control")
        assert "A person took over" in click.stdout.read()
    assert click.returncode == 0

    async def ask(session_id):
        async with AsyncCellwright(stack.url, workspace.api_key) as sdk:
            return await AskPerson(session=session_id, message="Sign in").run(Context(sdk))

    session = client.sessions.create(tier="shared")
    reply = agent(asyncio.run, ask(session.id))
    [request] = eventually(lambda: admin.get("/v1/help").json()["data"])
    admin.post(f"{session.path}/help/{request['id']}/answer", json={"status": "declined", "note": "Not today"})
    assert reply.result(15) == ['A person declined to help. Note: "Not today"']
