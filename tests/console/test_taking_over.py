"""A person's real mouse, keys and fingers, through the viewer and into the agent's browser."""

import pytest
from playwright.sync_api import expect

from cellwright import ActionError
from tests.console.looking import press, serious_faults, spot, take_over
from tests.harness.waiting import eventually

FORM = """<meta name=viewport content="width=device-width"><style>body > * { position: absolute; left: 0; width: 300px;
height: 40px; font-size: 20px }</style><body style="height: 3000px"><input id=first style="top: 0">
<input id=second style="top: 50px">
<select id=country style="top: 100px"><option>France<option>Ghana<option>Japan</select>"""
PASTE = """text => { const clipboardData = new DataTransfer(); clipboardData.setData("text/plain", text);
document.activeElement.dispatchEvent(new ClipboardEvent("paste", {clipboardData, cancelable: true})) }"""


def shows(session, text):
    eventually(lambda: text in str(session.snapshot()))


def test_typing_pasting_composing_and_a_native_select(page, chromium, client, site):
    session = client.sessions.create(site.page(FORM))
    page.goto(f"/console/sessions/{session.id}")
    take_over(page)
    assert serious_faults(page) == []
    session.handoff_wait_s = 0
    with pytest.raises(ActionError, match="human_in_control"):
        session.reload()

    page.mouse.click(*spot(page, 100, 20))
    page.keyboard.type("wrong")
    page.keyboard.press("Meta+a")
    page.keyboard.type("a.b@c.D")
    page.keyboard.press("Tab")
    page.evaluate(PASTE, "Zoë 🙂 ")
    cdp = page.context.new_cdp_session(page)
    cdp.send("Input.imeSetComposition", {"text": "にほ", "selectionStart": 2, "selectionEnd": 2})
    cdp.send("Input.insertText", {"text": "日本"})
    shows(session, "日本")

    # Only options that are drawn in the page can be seen in a frame, and be clicked.
    page.mouse.click(*spot(page, 100, 120))
    remote = chromium.connect_over_cdp(session.cdp_url, no_defaults=True).contexts[0].pages[0]
    eventually(lambda: remote.evaluate("country.options[2].getBoundingClientRect().height"))
    box = remote.evaluate("country.options[2].getBoundingClientRect().toJSON()")
    page.mouse.click(*spot(page, box["x"] + 40, box["y"] + box["height"] / 2))
    eventually(lambda: remote.evaluate("country.value") == "Japan")

    press(page, "Hand back")
    expect(page.get_by_role("button", name="Take over")).to_be_visible()
    assert session.evaluate("[first.value, second.value, country.value]") == ["a.b@c.D", "Zoë 🙂 日本", "Japan"]


def test_a_customer_signs_in_on_a_phone_inside_another_site(stack, workspace, client, new_page, site):
    size = (390, 600)
    session = client.sessions.create(site.page(FORM), viewport={"width": size[0], "height": size[1]})
    link = stack.sdk(workspace.admin_key).live.create(session.id, control=True, embed_origins=[site.other_origin])
    app = f"""<meta name=viewport content="width=device-width"><body style=margin:0>
    <iframe src="{link.url}" style="width: 100%; height: 700px; border: 0"></iframe>
    <script>heard = []; onmessage = ({{data}}) => heard.push([data.type, data.data.end_reason])</script>"""
    phone = new_page(viewport={"width": 390, "height": 780}, has_touch=True, is_mobile=True)
    phone.goto(site.page(app, other=True))
    frame = phone.frame_locator("iframe")
    take_over(frame)
    phone.touchscreen.tap(*spot(frame, 100, 20, size))
    expect(frame.get_by_label("Type into the page")).to_be_focused()
    for text in ("a", "d", "a@example.com"):  # A phone's keyboard names no keys.
        phone.keyboard.insert_text(text)
    shows(session, "ada@example.com")
    press(frame, "Hand back")
    assert client.live.wait(session.id, link.id).end_reason == "handed_back"
    assert session.evaluate("first.value") == "ada@example.com"
    eventually(lambda: phone.evaluate("heard") == [["handoff.started", None], ["handoff.ended", "handed_back"]])

    client.live.revoke(session.id, link.id)
    expect(frame.get_by_text("This link was revoked.")).to_be_visible()
    phone.reload()
    expect(frame.get_by_text("This link was revoked.")).to_be_visible()


@pytest.mark.slow
def test_a_hand_off_outlasts_a_restart_of_the_replica_and_of_the_node(make_stack, new_page, site):
    stack = make_stack()
    app = stack.sdk(stack.admin_key)
    session = app.sessions.create(site.page(FORM))
    session.handoff_wait_s = 0
    page = new_page()
    page.goto(app.live.create(session.id, control=True).url)
    take_over(page)
    page.mouse.click(*spot(page, 100, 20))
    page.keyboard.type(typed := "before-")
    shows(session, typed)
    for child in ("api-0", "node"):
        stack.kill(child)
        expect(page.get_by_text("Reconnecting")).to_be_visible()
        expect(page.get_by_text("You are in control")).to_be_visible()
        page.keyboard.type(child)
        shows(session, typed := typed + child)
        with pytest.raises(ActionError, match="human_in_control"):
            session.reload()
