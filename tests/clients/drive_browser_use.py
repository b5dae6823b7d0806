"""python drive_browser_use.py CDP_URL PAGE_URL IDLE_S: browser-use's browser layer, with no model."""

import asyncio
import sys

from browser_use import BrowserSession
from browser_use.browser.events import ClickElementEvent


async def main(endpoint, url, idle_s):
    browser = BrowserSession(cdp_url=endpoint, enable_default_extensions=False)
    await browser.start()
    socket = browser.cdp_client
    await browser.navigate_to(url)
    await asyncio.sleep(float(idle_s))
    assert browser.cdp_client is socket, "it had to reconnect"
    state = await browser.get_browser_state_summary()
    [link] = [node for node in state.dom_state.selector_map.values() if node.tag_name == "a"]
    await browser.event_bus.dispatch(ClickElementEvent(node=link))
    await browser.stop()


asyncio.run(main(*sys.argv[1:]))
