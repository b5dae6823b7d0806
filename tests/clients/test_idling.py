"""A CDP client that says nothing, behind a proxy that drops silent sockets."""

import time

import pytest
from websockets.exceptions import ConnectionClosed

from tests.clients.running import impatient_proxy
from tests.harness.cdp import RawCdp


@pytest.mark.slow
def test_keepalives_hold_the_socket(make_stack, tmp_path):
    stack = make_stack(env={"CELLWRIGHT_KEEPALIVE_S": "0.2"})
    with (
        impatient_proxy(tmp_path, stack, idle_s=2) as proxied,
        stack.sdk().sessions.create() as session,
        RawCdp(proxied(session.cdp_url)) as cdp,
    ):
        time.sleep(3)  # The silence that is being tested, which is longer than the proxy allows.
        assert cdp.evaluate(cdp.attach(), "1 + 1") == 2


def test_after_a_drop_the_client_finds_the_same_tabs(stack, client, site, tmp_path):
    """This stack's keepalives are slower than this proxy's patience."""
    with impatient_proxy(tmp_path, stack, idle_s=1) as proxied, client.sessions.create(url=site.page("")) as session:
        with RawCdp(proxied(session.cdp_url)) as cdp:
            cdp.evaluate(cdp.attach(), "window.kept = 7")
            tabs = [page["targetId"] for page in cdp.pages()]
            with pytest.raises(ConnectionClosed):
                cdp.reply(-1)
        with RawCdp(proxied(session.cdp_url)) as cdp:
            assert [page["targetId"] for page in cdp.pages()] == tabs
            assert cdp.evaluate(cdp.attach(), "kept") == 7
