"""A bare CDP client, with none of Playwright's habits."""

import itertools
import json
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.harness.waiting import eventually


class RawCdp:
    def __init__(self, url, **options):
        self._held = ExitStack()
        options |= {"max_size": None, "compression": None, "proxy": None, "ping_interval": None}
        self.socket = self._held.enter_context(connect(url, **options))
        self.events = []
        self._ids = itertools.count(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._held.close()

    def post(self, method, params=None, session=None):
        command = {"id": next(self._ids), "method": method, "params": params or {}}
        self.socket.send(json.dumps(command | ({"sessionId": session} if session else {})))
        return command["id"]

    def reply(self, command_id):
        while (message := json.loads(self.socket.recv(60))).get("id") != command_id:
            self.events.append(message)
        return message

    def call(self, method, params=None, session=None):
        reply = self.reply(self.post(method, params, session))
        assert "error" not in reply, reply
        return reply["result"]

    def pages(self):
        return [target for target in self.call("Target.getTargets")["targetInfos"] if target["type"] == "page"]

    def attach(self, target_id=None):
        target_id = target_id or self.pages()[0]["targetId"]
        return self.call("Target.attachToTarget", {"targetId": target_id, "flatten": True})["sessionId"]

    def evaluate(self, session, expression):
        params = {"expression": expression, "returnByValue": True, "awaitPromise": True}
        return self.call("Runtime.evaluate", params, session)["result"].get("value")


def read_until_closed(cdp):
    with pytest.raises(ConnectionClosed) as caught:
        eventually(lambda: not cdp.socket.recv(25), 25)
    return caught.value.rcvd


def read_by_cdp(cdp, path):
    """What a page gets of a file of the host's, as a file input's choice and as an address."""
    page = cdp.attach(cdp.call("Target.createTarget", {"url": "about:blank"})["targetId"])
    made = "document.body.appendChild(Object.assign(document.createElement('input'), {type: 'file'}))"
    field = cdp.call("Runtime.evaluate", {"expression": f"window.field = {made}"}, page)["result"]["objectId"]
    cdp.reply(cdp.post("DOM.setFileInputFiles", {"files": [str(path)], "objectId": field}, page))
    chosen = cdp.evaluate(page, "field.files[0]?.text().catch(() => '')")
    failed = cdp.call("Page.navigate", {"url": path.as_uri()}, page).get("errorText")
    return chosen or "", "" if failed else eventually(lambda: cdp.evaluate(page, "document.body?.innerText"))
