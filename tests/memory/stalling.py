"""Stands between the plane and a node, and holds a session's pull at a chosen step."""

import asyncio
import re
import threading
from contextlib import suppress

_REQUEST = re.compile(rb"(?:GET|POST) /spool/(ses_\w+)(?:/(\w+))? HTTP")


class Stalls:
    """A step is "before", "during" or "after" one of "publish", "read" and "ack". "spoil read" flips a bit."""

    def __init__(self, listen, node):
        self.planned = {}
        self.reached = set()
        self._listen, self._node = listen, node
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._server = self._run(asyncio.start_unix_server(self._join, listen))

    def close(self):
        async def stop():
            self._server.close()
            tasks = asyncio.all_tasks() - {asyncio.current_task()}
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

        self._run(stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _hold(self, session_id, step):
        while self.planned.get(session_id) == step:
            self.reached.add(session_id)
            await asyncio.sleep(0.01)

    async def _join(self, from_plane, to_plane):
        asked = [None, None]

        async def inward():
            while data := await from_plane.read(2**16):
                if b" HTTP/1.1" in data:
                    request = _REQUEST.match(data)
                    asked[:] = [request[1].decode(), (request[2] or b"read").decode()] if request else [None, None]
                    await self._hold(asked[0], f"before {asked[1]}")
                to_node.write(data)

        async def outward():
            while data := await from_node.read(2**20):
                step = self.planned.get(asked[0])
                await self._hold(asked[0], f"after {asked[1]}")
                if step == f"during {asked[1]}" and not data.endswith(b"\r\n\r\n"):
                    to_plane.write(data[:-100])
                    data = data[-100:]
                    await self._hold(asked[0], step)
                if step == f"spoil {asked[1]}" and not data.endswith(b"\r\n\r\n"):
                    data = data[:-1] + bytes([data[-1] ^ 1])
                    del self.planned[asked[0]]
                to_plane.write(data)
                await to_plane.drain()

        with suppress(OSError):
            from_node, to_node = await asyncio.open_unix_connection(self._node, limit=2**20)
            both = [asyncio.create_task(inward()), asyncio.create_task(outward())]
            try:
                await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for task in both:
                    task.cancel()
                await asyncio.gather(*both, return_exceptions=True)
                to_node.close()
        to_plane.close()
