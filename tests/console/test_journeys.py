"""What people do in the console, in a real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from cellwright_core.workflows.accounts.operators import LOCAL_OWNER
from tests.business.people import PASSWORD, new_email
from tests.console.looking import press, serious_faults, until_live

COUNTER = """<title>Cart</title><button onclick="localStorage.n = n.textContent = +n.textContent + 1">Add</button>
<p id=n></p><script>n.textContent = localStorage.n ?? 0</script>"""
MARKUP = "<img src=x onerror=alert(1)>"


def test_from_signup_to_a_first_session_and_a_teammate(open_stack, inbox, new_page, site):
    page, email = new_page(base_url=open_stack.url), new_email()
    page.goto("/")
    page.get_by_role("link", name="Create an account").click()
    expect(page.get_by_role("heading", name="Create an account")).to_be_visible()
    page.get_by_label("Email").fill(email)
    press(page, "Send link")
    expect(page.get_by_text(f"We sent a link to {email}")).to_be_visible()
    page.goto(f"/console/verify#token={inbox.token(email, 'verify')}")
    page.get_by_label("Workspace name").fill("Acme")
    page.get_by_label("Password").fill(PASSWORD)
    assert serious_faults(page) == []
    press(page, "Create account")

    press(page, "Create an API key")
    key = re.search(r"cw_\w+", page.locator("pre", has_text="cw_").inner_text())[0]
    page.get_by_label("First page").fill(url := site.page(COUNTER))
    press(page, "Start a browser")
    until_live(page)
    expect(page.get_by_label("Address")).to_have_value(url)
    expect(page.get_by_text('button "Add"')).to_be_visible()
    assert serious_faults(page) == []
    [session] = open_stack.sdk(key).sessions.list()
    session.click("button")
    expect(page.get_by_label("Events")).to_contain_text("Click button “Add”")

    page.get_by_role("link", name="Team").click()
    press(page, "Invite")
    page.get_by_label("Email").fill(teammate := new_email())
    page.get_by_label("Role").select_option("viewer")
    press(page, "Send invitation")
    expect(page.get_by_role("cell", name=teammate)).to_be_visible()

    theirs = new_page(base_url=open_stack.url)
    theirs.goto(f"/console/invite#token={inbox.token(teammate, 'invite')}")
    expect(theirs.get_by_role("heading", name="Join Acme")).to_be_visible()
    theirs.get_by_label("Password").fill(PASSWORD)
    press(theirs, "Join workspace")
    theirs.get_by_role("link", name=session.id[-8:]).click()
    until_live(theirs)
    expect(theirs.get_by_role("button", name="Take over")).to_have_count(0)
    expect(theirs.get_by_role("link", name="API keys")).to_have_count(0)

    # Asked to sign in on the way to a page, one ends up on that page.
    press(theirs, "Sign out")
    expect(theirs.get_by_role("heading", name="Sign in")).to_be_visible()
    theirs.goto("/console/team")
    theirs.get_by_label("Email").fill(teammate)
    theirs.get_by_label("Password").fill("not the password")
    press(theirs, "Sign in")
    expect(theirs.get_by_role("alert")).to_be_visible()
    theirs.get_by_label("Password").fill(PASSWORD)
    theirs.keyboard.press("Enter")
    expect(theirs.get_by_role("row", name=teammate)).to_contain_text("Viewer")
    session.close()


def test_the_link_that_up_prints_signs_the_operator_in(stack, new_page):
    printed = stack.cli("admin", "sign-in-link", LOCAL_OWNER, "--data-dir", stack.data)
    page = new_page()
    page.goto(re.search(r"http\S+", printed.stdout)[0])
    page.get_by_role("link", name="Fleet").click()
    expect(page.get_by_role("cell", name="Up", exact=True)).to_be_visible()
    assert "token" not in page.url


def test_replay_and_fork(page, client, site):
    with client.sessions.create(site.page(COUNTER)) as session:
        seqs = [session.click("button").results[0].seq for _ in range(3)]
    page.goto(f"/console/sessions/{session.id}")
    press(page, "Play")
    expect(page.get_by_role("button", name=f"Fork from step {seqs[2]}")).to_be_visible()
    with page.expect_download() as started:
        page.get_by_role("link", name="Archive").click()
    assert started.value.path().read_bytes()[:2] == b"\x1f\x8b"
    page.get_by_label("Position").press("ArrowLeft")
    expect(page.get_by_alt_text("The page at this point")).to_have_js_property("naturalWidth", 960)
    assert serious_faults(page) == []

    press(page, f"Fork from step {seqs[1]}")
    until_live(page)
    fork = client.sessions.get(page.url.rpartition("/")[2])
    assert (fork.info.forked_from.session_id, fork.evaluate("n.textContent")) == (session.id, "2")


def test_a_replay_says_when_a_picture_is_of_a_later_step(page, client):
    with client.sessions.create(tier="shared") as session:
        pass

    def at(seconds):
        return {"time": f"2030-01-01T00:00:{seconds:06.3f}Z", "picture_url": "/console/icon.svg"}

    steps = [{"seq": n, "action": {"type": "reload"}, "ok": True, **at(s)} for n, s in enumerate((0, 0.05, 0.1, 5), 1)]
    frames = [{"number": n, "tab": "t1", **at(s)} for n, s in enumerate((0.3, 5.1), 1)]
    page.route("**/steps?*", lambda route: route.fulfill(json={"data": steps}))
    page.route("**/frames?*", lambda route: route.fulfill(json={"data": frames}))
    page.goto(f"/console/sessions/{session.id}")
    expect(page.get_by_text("as late as step 3")).to_be_visible()
    page.get_by_label("Position").fill("2")
    expect(page.get_by_role("button", name="Fork from step 3")).to_be_visible()
    expect(page.get_by_text("as late as")).to_be_hidden()


def test_approving_and_denying_a_held_click_on_a_phone(signed_in, client, site):
    page = signed_in("member", viewport={"width": 390, "height": 780}, has_touch=True, is_mobile=True)
    page.goto("/console/approvals")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    html = "<button onclick=\"fetch('/deleted', {method: 'POST'})\">Delete account</button>"
    session = client.sessions.create(site.page(html), policy={"approvals": "destructive"})
    for verdict, outcome, hits in (("Deny", "Denied", 0), ("Approve", "Approved", 1)):
        assert session.act([{"type": "click", "selector": "button"}]).approval
        expect(page.get_by_role("article")).to_contain_text("Delete account")
        assert serious_faults(page) == []
        page.get_by_label("Note for the agent").fill(f"{verdict} it")
        page.get_by_role("button", name=verdict, exact=True).tap()
        expect(page.get_by_role("row", name=f"{verdict} it")).to_contain_text(outcome)
        assert len(site.hits("/deleted")) == hits


def test_a_credential_from_the_console_is_filled_and_keeps_its_password_when_edited(page, client, site):
    page.goto("/console/vault")
    press(page, "New credential")
    page.get_by_label("Name", exact=True).fill("shop")
    page.get_by_label("Sites").fill(site.origin)
    page.get_by_label("Password").fill(" spaces count ")
    press(page, "Save credential")
    press(page, "Edit")
    page.get_by_label("Username").fill("ada")
    press(page, "Save credential")
    expect(page.get_by_role("row", name="shop")).to_contain_text("username")
    session = client.sessions.create(site.page("<form method=post action=/in><input name=p type=password></form>"))
    session.fill_credential("input", "shop", "password")
    session.press("Enter", "input")
    assert site.hits("/in")[0].body == b"p=+spaces+count+"


def test_saving_a_replay_as_a_routine_and_running_it(page, client, site):
    with client.sessions.create(site.page("<form action=/find><input name=q aria-label=Item></form>")) as session:
        session.fill("input", "paper")
        session.press("Enter", "input")
    page.goto(f"/console/sessions/{session.id}")
    press(page, "Save as routine")
    page.get_by_label("Name", exact=True).fill("Find")
    page.get_by_label("Parameter for “paper”").fill("item")
    press(page, "Save routine")
    press(page, "New schedule")
    expect(page.get_by_role("dialog")).to_contain_text("Next: ")
    page.get_by_text("Cron", exact=True).click()
    page.get_by_label("When").fill("0 9 1 6 *")
    press(page, "Save schedule")
    press(page, "Pause")
    expect(page.get_by_role("row", name="item: paper")).to_contain_text("Paused")
    press(page, "Run")
    page.get_by_label("item", exact=True).fill("toner")
    press(page, "Start run")
    expect(page.locator(".facts")).to_contain_text("Succeeded")
    page.get_by_role("link", name="ses_").click()
    expect(page.get_by_label("Events")).to_contain_text("/find?q=toner")


def test_watching_the_snapshot_leaves_the_agents_diff_whole(page, client, site):
    lines = "".join(f"<p>Line {n} of a page that is long enough for a diff" for n in range(12))
    session = client.sessions.create(site.page(f"<h1>Early</h1>{lines}"))
    session.snapshot()
    session.evaluate("document.querySelector('h1').textContent = 'Late'")
    page.goto(f"/console/sessions/{session.id}")
    expect(page.locator("pre")).to_contain_text("Late")
    assert "Late" in session.wait(ms=1, snapshot="diff").snapshot


def test_a_key_from_the_console_works_until_it_is_revoked(page, stack):
    page.goto("/console/keys")
    press(page, "New key")
    page.get_by_label("Name").fill("Support")
    page.get_by_label("sessions:write").uncheck()
    assert serious_faults(page) == []
    press(page, "Create key")
    http = stack.http(page.locator("dialog pre").inner_text())
    press(page, "Done")
    assert (http.get("/v1/sessions").status_code, http.post("/v1/sessions").status_code) == (200, 403)
    press(row := page.get_by_role("row", name="Support"), "Revoke")
    press(page, "Revoke key")
    expect(row).to_contain_text("Revoked")
    assert http.get("/v1/sessions").status_code == 401


def test_saving_a_policy_keeps_what_the_form_does_not_show(page, admin):
    admin.patch("/v1/workspace", json={"policy": {"block_resources": ["font"], "allow_domains": []}})
    page.goto("/console/settings")
    page.get_by_label("Blocked domains").fill(" A.example,\nb.example ")
    press(page, "Save policy")
    expect(page.get_by_text("The policy is saved.")).to_be_visible()
    policy = admin.get("/v1/workspace").json()["policy"]
    assert (policy["block_resources"], policy["allow_domains"]) == (["font"], [])
    assert sorted(policy["block_domains"]) == ["a.example", "b.example"]


def test_text_from_pages_and_users_stays_text(page, client, site):
    html = f"<button aria-label='{MARKUP}' onclick='console.log(this.ariaLabel)'>x</button>"
    session = client.sessions.create(site.page(html), metadata={"note": MARKUP}, tier="shared")
    client.sessions.create(tier="shared")
    session.click("button")
    page.goto("/console/sessions")
    page.get_by_label("Filter").fill(f"note = {MARKUP}")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="ses_")).to_have_count(1)
    page.get_by_role("link", name="ses_").click()
    page.get_by_role("radio", name="Console").check()
    for holder in (page.locator(".tag"), page.get_by_label("Events"), page.get_by_role("table")):
        expect(holder).to_contain_text(MARKUP)
    expect(page.locator("main img")).to_have_count(0)


@pytest.mark.slow
def test_an_ended_web_session_leads_back_to_sign_in(page):
    page.goto("/console/sessions")
    expect(page.get_by_text("No sessions yet")).to_be_visible()
    page.person.post("/v1/auth/signout")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_every_replica_serves_it_under_a_strict_policy(stack):
    http = stack.http("", replica=1)
    assert http.get("/").headers["location"] == "/console/"
    policy = http.get("/console/sessions/anything").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    etag = http.get("/static/console.js").headers["etag"]
    assert http.get("/static/console.js", headers={"If-None-Match": etag}).status_code == 304
    assert http.get("/static/app.py").status_code == 404
