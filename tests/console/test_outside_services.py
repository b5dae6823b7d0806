"""The console of a hosted service: cells, an S3 store, and mail, sites, receivers and Stripe as they really behave.

Stripe is a stand-in. The rest are real servers on loopback, with a certificate made here.
"""

import asyncio
import json
import ssl
import subprocess
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.business.fake_stripe import FakeStripe
from tests.business.people import PASSWORD, member_of, new_email
from tests.business.plans import PLANS
from tests.business.test_billing import buy
from tests.console.looking import picture, press, spot, take_over
from tests.harness.inbox import Inbox
from tests.harness.minio import running_minio
from tests.harness.site import Site
from tests.harness.stack import Stack
from tests.harness.waiting import eventually

pytestmark = pytest.mark.slow


class ChoosyInbox(Inbox):
    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address.startswith("nobody"):
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"


def check_login(_server, _session, _envelope, _mechanism, login):
    return AuthResult(success=(login.login, login.password) == (b"mailer", b"secret"))


@pytest.fixture(scope="module")
def service(tmp_path_factory, cell_image):
    folder = tmp_path_factory.mktemp("service")
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)
    with ExitStack() as held:
        inbox = ChoosyInbox()
        secured = {"tls_context": tls, "require_starttls": True, "auth_required": True, "authenticator": check_login}
        mail = Controller(inbox, hostname="127.0.0.1", port=inbox.port, **secured)
        mail.start()
        held.callback(mail.stop)
        stripe_site, site = (held.enter_context(closing(Site(context))) for context in (None, tls))
        stripe, minio = FakeStripe(stripe_site), held.enter_context(running_minio())
        bucket = minio.new_bucket()
        env = {
            "SSL_CERT_FILE": str(certificate),
            "CELLWRIGHT_SIGNUP_OPEN": "1",
            "CELLWRIGHT_SMTP_HOST": "127.0.0.1",
            "CELLWRIGHT_SMTP_PORT": str(inbox.port),
            "CELLWRIGHT_SMTP_USERNAME": "mailer",
            "CELLWRIGHT_SMTP_PASSWORD": "secret",
            "CELLWRIGHT_PLANS": json.dumps(PLANS),
        }
        stack = held.enter_context(closing(Stack(folder, runtime="docker", env=env | stripe.environment | bucket)))
        assert stack.cli("admin", "stripe-setup").returncode == 0
        yield SimpleNamespace(
            stack=stack,
            inbox=inbox,
            site=site,
            stripe=stripe,
            stripe_site=stripe_site,
            stored=lambda: str(minio.client.list_objects_v2(Bucket=bucket["CELLWRIGHT_R2_BUCKET"]).get("Contents")),
        )


@pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")
def test_from_a_mail_over_tls_to_a_replay_from_the_bucket(service, new_page):
    stack, site = service.stack, service.site
    page = new_page(base_url=stack.url)
    for form in ("forgot", "signup"):
        page.goto(f"/console/{form}")
        page.get_by_label("Email").fill("nobody@example.com")
        press(page, "Send link")
        expect(page.get_by_role("alert")).to_contain_text("refused this address")
    page.get_by_label("Email").fill(email := new_email())
    press(page, "Send link")
    page.goto(link := f"/console/verify#token={service.inbox.token(email, 'verify')}")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Create account")

    page.get_by_role("link", name="Team").click()
    press(page, "Invite")
    page.get_by_label("Email").fill("nobody@example.org")
    press(page, "Send invitation")
    expect(page.get_by_role("alert")).to_contain_text("refused this address")
    press(page, "Cancel")
    expect(page.get_by_text("No open invitations")).to_be_visible()

    page.get_by_role("link", name="Webhooks").click()
    press(page, "New endpoint")
    page.get_by_label("URL").fill(site.page("", "/hook"))
    page.get_by_label("session.closed").check()
    press(page, "Add endpoint")
    secret = page.locator("dialog pre").inner_text()
    press(page, "Done")
    page.get_by_role("link", name="Get started").click()
    press(page, "Create an API key")
    client = stack.sdk(page.locator("pre", has_text="cw_").inner_text().split('"')[3])

    url = site.page("<body style='margin: 0'><input type=file id=file>")
    session = client.sessions.create(url, ignore_https_errors=True)
    page.goto(f"/console/sessions/{session.id}")
    take_over(page)
    page.mouse.click(*spot(page, 40, 10))
    page.get_by_label("File for the page").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"me"})
    expect(page.get_by_label("File for the page")).to_be_hidden()
    press(page, "Hand back")
    assert session.evaluate("file.files[0].text()") == "me"
    session.close()
    delivery = eventually(lambda: site.hits("/hook"))[0]
    assert Webhook(secret).verify(delivery.body, delivery.headers)["data"]["id"] == session.id
    expect(page.get_by_role("link", name="Archive")).to_be_visible()
    assert session.id in service.stored()
    page.reload()
    expect(page.get_by_alt_text("The page at this point")).not_to_have_js_property("naturalWidth", 0)

    page.goto(link)
    expect(page.get_by_text("This link has been used")).to_be_visible()


def test_billing_counts_minutes_survives_a_stripe_that_hangs_and_cancels(service, new_page):
    stack, stripe, workspace = service.stack, service.stripe, service.stack.new_workspace()
    owner = member_of(stack, workspace.id, "owner")
    subscription = buy(stack, stripe, owner, "team")
    used = {"id": workspace.id, "month": f"{datetime.now(UTC):%Y-%m}"}
    stack.sql("insert into monthly_usage (workspace_id, month, instance_seconds) values (:id, :month, 3420)", **used)
    assert any(
        workspace.id.encode() + b"%2Fbilling" in seen.body.replace(b"/", b"%2F")
        for seen in service.stripe_site.requests
    )
    page = new_page(base_url=stack.url)
    name, _, value = owner.headers["Cookie"].partition("=")
    page.context.add_cookies([{"name": name, "value": value, "url": stack.url}])
    page.goto("/console/billing")
    expect(page.locator(".facts")).to_contain_text("57 min of 10 h")

    service.stripe_site.route(lambda _: asyncio.Event().wait(), "/v1/*")
    press(page, "Cancel plan")
    press(page, "Cancel the plan")
    assert owner.get("/v1/billing").json()["plan"]["id"] == "team"
    expect(page.get_by_role("alert")).to_contain_text("Stripe is unavailable", timeout=55_000)
    service.stripe_site.route(stripe._handle, "/v1/*")
    press(page, "Cancel the plan")
    expect(page.locator(".facts")).to_contain_text("Ends")
    picture(page, "billing")
    assert subscription["cancel_at_period_end"]
