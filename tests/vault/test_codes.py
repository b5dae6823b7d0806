"""One-time codes: reading a key as people paste it, and giving each code once."""

import base64
import hashlib
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import quote

import pyotp
import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st
from pyotp.contrib import Steam

from cellwright_core.domains.vault import totp
from cellwright_wire.errors import InvalidRequestError
from cellwright_wire.ids import new_id
from tests.vault.bank import SEED

LINK = f"otpauth://totp/Bank:ada?secret={SEED}"
PLAIN, STEAM = pyotp.TOTP(SEED), Steam(SEED)


@pytest.mark.parametrize(
    ("pasted", "meant"),
    [
        (f"{LINK}&algorithm=sha1", PLAIN),
        (
            f"{LINK}&algorithm=SHA-256&digits=8&period=60",
            pyotp.TOTP(SEED, digits=8, digest=hashlib.sha256, interval=60),
        ),
        (f"{LINK}&algorithm=HmacSHA512", pyotp.TOTP(SEED, digest=hashlib.sha512)),
        (f"{LINK}&amp;digits=7", pyotp.TOTP(SEED, digits=7)),
        (f"{LINK}&algorithm=&digits=&issuer=Other&issuer=Twice&image=x", PLAIN),
        (f"OTPAUTH://TOTP/Shop #2?SECRET={SEED}%3D%3D", PLAIN),
        (f"otpauth://totp?issuer=C#&secret={SEED}", PLAIN),
        (f' "apple-{LINK}"\n', PLAIN),
        (f"https://qr.example/chart?chl={quote(LINK, safe='')}&size=200", PLAIN),
        (f"key={SEED}&step=60&size=8", pyotp.TOTP(SEED, digits=8, interval=60)),
        (f"\u200b{SEED[:4].lower()}\u00a0{SEED[4:8]}-{SEED[8:]}==", PLAIN),
        (f"{LINK}&encoder=steam", STEAM),
        (f"{LINK}&encoder=Steam&digits=5&algorithm=SHA1&period=30", STEAM),
        (f"{LINK}&issuer=Steam&digits=5", STEAM),
        (f"otpauth://steam/Steam:ada?secret={SEED}", STEAM),
        (f"steam://{SEED}", STEAM),
    ],
)
def test_a_key_is_read_as_it_was_pasted(pasted, meant):
    assert totp.parse_totp(pasted).at(1_800_000_045) == meant.at(1_800_000_045)


def test_the_rfc_example_and_a_short_key():
    key = base64.b32encode(b"12345678901234567890").decode()
    assert totp.parse_totp(f"otpauth://totp/x?secret={key}&digits=8").at(59) == "94287082"
    assert totp.parse_totp("JBSW Y3DP EHPK 3PXP").byte_secret() == b"Hello!\xde\xad\xbe\xef"


@pytest.mark.parametrize(
    ("pasted", "why"),
    [
        ("123 456", "not a code"),
        (f"{SEED}01", "digits 2 to 7"),
        (LINK.replace("totp", "hotp"), "change with time"),
        ("otpauth-migration://offline?data=CjEK", "export"),
        (f"{LINK}&algorithm=md5", "algorithm"),
        (f"{LINK}&period=0", "period"),
        (f"{LINK}&digits=six", "digits"),
        (f"{LINK}&encoder=yandex", "encoder"),
        (f"{LINK}&secret={SEED[::-1]}", "two values"),
    ],
)
def test_a_wrong_key_is_refused_with_the_reason(pasted, why):
    with pytest.raises(InvalidRequestError, match=why) as refused:
        totp.parse_totp(pasted)
    assert SEED not in str(refused.value).upper()


@given(st.sampled_from(["", SEED, f"{LINK}&digits=", f"{LINK}&period=", "steam://", "otpauth%3a", "key="]), st.text())
def test_any_text_gives_a_code_or_a_refusal(start, rest):
    try:
        maker = totp.parse_totp(start + rest)
    except InvalidRequestError:
        return
    assert len(maker.generate_otp(1)) >= 5


async def test_a_code_is_given_once_and_not_as_it_lapses(plane, monkeypatch):
    async def take(moment, text=SEED, workspace=new_id("wsp")):  # noqa: B008
        monkeypatch.setattr(totp, "time", SimpleNamespace(time=lambda: moment))
        try:
            return await totp.take_code(plane.redis, plane.signer, workspace, text)
        except totp.CodeNotReadyError as later:
            return later.wait_s

    assert await take(55) == 5
    assert await take(61) == PLAIN.generate_otp(2)
    assert await take(62, LINK) == 28
    assert await take(62, workspace=new_id("wsp")) == PLAIN.generate_otp(2)
    assert await take(90) == PLAIN.generate_otp(3)


@pytest.fixture
def sign_in(stack, workspace, boss, site):
    """Gives a function that signs in through a replica, at a site that takes each code once."""

    def prepare(period_s):
        maker, used = pyotp.TOTP(SEED), set()
        maker.interval = period_s

        async def check(request):
            code = request.query["code"]
            good = maker.verify(code, valid_window=10) and code not in used
            used.add(code)
            return web.Response(text="Welcome" if good else "Refused")

        url = site.page(f"<form action={site.route(check)}><input name=code></form>")
        boss.credentials.create("Bank", origins=[site.origin], fields={"totp": f"{LINK}&period={period_s}"})

        def run(replica, **options):
            session = stack.sdk(workspace.api_key, replica).sessions.create(url, tier="shared", record=False)
            fill = {"type": "fill_credential", "selector": "input", "credential": "Bank", "field": "totp"}
            return session.act([fill, {"type": "press", "key": "Enter"}], **options)

        return run

    return prepare


def test_sign_ins_at_once_through_two_replicas_each_get_their_own_code(sign_in, admin):
    with ThreadPoolExecutor() as threads:
        steps = list(threads.map(sign_in(2), [0, 1, 0]))
    assert ["Welcome" in step.snapshot for step in steps] == [True] * 3
    assert len(admin.get("/v1/audit", params={"action": "credential"}).json()["data"]) == 1 + 3


def test_a_batch_with_no_time_to_wait_is_told_when_to_try_again(sign_in):
    run = sign_in(86_400)
    failures = [run(replica, timeout_ms=10_000).failure for replica in (0, 1)]
    assert (failures[1].code, "Try again in" in failures[1].message) == ("code_not_ready", True)


@pytest.mark.slow
def test_the_wait_for_the_next_code_does_not_use_up_the_default_timeout(sign_in):
    run, started = sign_in(36), time.monotonic()
    assert ["Welcome" in run(replica).snapshot for replica in (0, 1, 0)] == [True] * 3
    assert time.monotonic() - started > 36
