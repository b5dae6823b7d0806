"""A viewer with no browser: the socket and the control calls, as the live page uses them."""

import json
import struct
from contextlib import suppress
from urllib.parse import urlsplit

import httpx
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect


class Viewer:
    def __init__(self, url, replica=None, key=None):
        """`url` is a live page's. With `key`, that is used in place of its ticket."""
        parts = urlsplit(url)
        base = f"{replica or f'http://{parts.netloc}'}/v1/sessions/{parts.path.split('/')[2]}"
        query = "" if key else f"?{parts.query}"
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._control = f"{base}/control{query}"
        opening = connect(f"ws{base[4:]}/view{query}", additional_headers=self._headers, proxy=None, max_size=None)
        self.socket = opening.__enter__()
        self.state = self.next("state")

    def close(self):
        self.socket.close()

    def control(self, method):
        return httpx.request(method, self._control, headers=self._headers, verify=False, trust_env=False)

    def take_over(self):
        reply = self.control("POST")
        assert reply.status_code == 200, reply.text
        self.until(lambda state: state["control"] == "you")
        return reply.json()["handoff"]

    def send(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def click(self, x, y):
        self.send("down", x=x, y=y, button="left", buttons=1)
        self.send("up", x=x, y=y, button="left")

    def next(self, kind, *, ack=True, timeout=15):
        while True:
            data = self.socket.recv(timeout)
            if isinstance(data, bytes):
                message = {"type": "frame", "size": struct.unpack("!HH", data[:4]), "jpeg": data[4:]}
                if ack:
                    with suppress(ConnectionClosed):  # Its last messages are still to be read.
                        self.send("ack")
            elif (message := json.loads(data))["type"] == "state":
                self.state = message
            if message["type"] == kind:
                return message

    def until(self, holds):
        while not holds(self.state):
            self.next("state")
