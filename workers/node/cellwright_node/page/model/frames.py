"""Frames, and the isolated world in which our bundle runs in each of their documents."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files
from typing import Any, cast
from weakref import WeakSet

import orjson
from pydantic.alias_generators import to_camel

from cellwright_node.cdp.connection import CdpError, CdpSession, Params, parse_json
from cellwright_node.events.redactor import Redactor
from cellwright_node.page.model.bridge import DocumentScript, ElementScript, Sign
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.closed_roots import closed_roots

MAX_URL_CHARS = 8192
MAX_KEPT_CHARS = 2**16
"""Of a URL or a title, before it is redacted and cut to its own limit."""
WORLD = "cellwright"
_CALL = "function (name, json) { return this.call(name, json) }"
_ELEMENT = "function (id) { return this.element(id) }"
_ADOPT = "function (element) { return this.adopt(element) }"
_KEEP_ROOTS = "function (...roots) { roots.forEach(this.keepRoot) }"
_MAX_ROOT_SEARCHES = 50
_MAX_SUSPECTS = 20
_KEPT_BUNDLE = "Object.getOwnPropertyDescriptor(globalThis, 'keptBundle')?.value()"
_keeps_bundle: WeakSet[CdpSession] = WeakSet()
_in_camel_case = cache(to_camel)
_GONE = ("context", "navigated or closed", "Could not find object", "No frame", "Promise was collected")


@cache
def bundle(name: str) -> str:
    """A bundle, as an expression that gives its exports and leaves no global behind."""
    source = (files("cellwright_node") / "injected" / "dist" / f"{name}.js").read_text()
    return f"(() => {{ {source}; return cellwright }})()"


async def keep_bundle(session: CdpSession) -> None:
    """For a tab that reads page after page. Its process then has the main bundle, which is not sent for each."""
    if session not in _keeps_bundle:
        _keeps_bundle.add(session)
        source = f"globalThis.keptBundle = () => {bundle('main')}"
        await session.post("Page.addScriptToEvaluateOnNewDocument", {"source": source, "worldName": WORLD})


class DocumentGoneError(CdpError):
    """The frame has moved on to another document, or has been removed."""


class RefusalError(Exception):
    """The bundle will not do this. `predicate` completes a sentence about the target: "is disabled"."""

    def __init__(self, document: "Document", code: str, predicate: str) -> None:
        super().__init__(code, predicate)
        self.document = document
        self.code = code
        self.predicate = predicate


class Functions:
    """Stands for one of the protocols in `bridge.py`, and passes each of its calls on by name."""

    def __init__(self, call: Callable[..., Awaitable[Any]], *first: object) -> None:
        self._call = call
        self._first = first

    def __getattr__(self, name: str) -> Callable[..., Awaitable[Any]]:
        return partial(self._call, _in_camel_case(name), *self._first)


class _Handle(str):
    """An object's id, which stands for the object among a call's arguments."""


@dataclass(frozen=True)
class Element:
    document: "Document"
    id: int

    @property
    def script(self) -> ElementScript:
        return cast(ElementScript, Functions(self.document._call, self.id))


class Document:
    def __init__(self, frame: "Frame", session: CdpSession) -> None:
        self.frame = frame
        self.session = session
        self.born = now()
        self.parsed = False
        self.refs: dict[int, str] = {}
        self.signs: list[Sign] = []
        """As they were when it last settled."""
        self.script = cast(DocumentScript, Functions(self._call))
        self.other_scripts: dict[str, object] = {}
        """The functions of other bundles that have been run here, by name."""
        self._world: asyncio.Task[str] | None = None
        self._context_id = 0
        self._masked = ""
        self._root_searches = 0
        self._child_ids: dict[int, str] = {}

    @property
    def alive(self) -> bool:
        return self.frame.document is self and not self.frame.removed and not self.session.gone

    @property
    def origin(self) -> str:
        frame = self.frame
        while frame.parent and frame._url.startswith("about:"):  # It has its parent's origin.
            frame = frame.parent
        return frame.origin

    @property
    def secrets(self) -> str:
        """The pattern of the hidden values that this document may know."""
        return self.frame.redactor.pattern_for(self.origin)

    async def _call(self, name: str, *arguments: object) -> Any:
        """Runs a function that `injected/main.ts` exports. Both ways it is one string, which V8 passes fastest."""
        redactor = self.frame.redactor
        if redactor and (secrets := self.secrets) != self._masked:
            await self._invoke(_CALL, "setMasks", orjson.dumps([secrets, redactor.guards]).decode())
            self._masked = secrets
        result = await self._invoke(_CALL, name, orjson.dumps(arguments).decode())
        reply = parse_json(result["value"].encode())
        if redactor and name != "siteOf":
            reply = redactor.json(reply)
        if "refusal" in reply:
            raise RefusalError(self, *reply["refusal"])
        if reply.get("hosts") and await self._open_closed_roots(reply["hosts"]):
            return await self._call(name, *arguments)
        return reply["value"]

    async def load(self, name: str) -> None:
        """Runs another bundle in our world. Code that few calls need is kept out of the one that every page gets."""
        await self._invoke(f"function () {{ {bundle(name)} }}")

    async def _open_closed_roots(self, suspects: list[int]) -> bool:
        """Returns whether the bundle has been given any that it could not see."""
        self._root_searches += 1
        if self._root_searches > _MAX_ROOT_SEARCHES:
            return False
        handles = await asyncio.gather(*map(self.handle, suspects[:_MAX_SUSPECTS]))
        roots = await closed_roots(self.session, [*filter(None, handles)], self._context_id)
        if roots:
            await self._invoke(_KEEP_ROOTS, *map(_Handle, roots))
        return bool(roots)

    async def handle(self, element: int) -> str | None:
        """The element's object id, for the commands that take one."""
        return (await self._invoke(_ELEMENT, element)).get("objectId")

    async def adopt(self, backend_node_id: int) -> Element:
        """An element that is known by the browser's own number for it."""
        await self.script.frames()
        node = {"backendNodeId": backend_node_id, "executionContextId": self._context_id}
        handle = (await self.session.send("DOM.resolveNode", node))["object"]["objectId"]
        return Element(self, (await self._invoke(_ADOPT, _Handle(handle)))["value"])

    async def child(self, element: int) -> "Frame | None":
        """The frame that an iframe element shows."""
        if self._child_ids.get(element) not in self.frame.siblings and (handle := await self.handle(element)):
            described, _ = await self.session.send_all(
                [("DOM.describeNode", {"objectId": handle}), ("Runtime.releaseObject", {"objectId": handle})]
            )
            self._child_ids[element] = described["node"].get("frameId", "")
        frame = self.frame.siblings.get(self._child_ids.get(element, ""))
        if frame is None or frame.parent is not self.frame:
            return None
        frame.owner = Element(self, element)
        return frame

    async def _invoke(self, function: str, *arguments: object) -> Params:
        try:
            if self._world is None or (self._world.done() and self._world.exception()):
                self._world = asyncio.create_task(self._install())
                self._world.add_done_callback(lambda task: task.cancelled() or task.exception())
            call = {
                # Unlike a context's number, an object id cannot come to name something in another process.
                "objectId": self._world.result() if self._world.done() else await asyncio.shield(self._world),
                "functionDeclaration": function,
                "arguments": [{"objectId" if isinstance(one, _Handle) else "value": one} for one in arguments],
                "awaitPromise": True,
            }
            return _result(await self.session.send("Runtime.callFunctionOn", call))
        except CdpError as error:
            if not self.alive or any(sign in error.message for sign in _GONE):
                raise DocumentGoneError(error.method, "the page changed while it was being read") from None
            if self.frame.redactor:  # It may quote the page, and may be logged.
                raise CdpError(error.method, self.frame.redactor.text(error.message)) from None
            raise

    async def _install(self) -> str:
        world = await self.session.send("Page.createIsolatedWorld", {"frameId": self.frame.id, "worldName": WORLD})
        self._context_id = world["executionContextId"]
        for source in [_KEPT_BUNDLE] * (self.session in _keeps_bundle) + [bundle("main")]:
            reply = await self.session.send("Runtime.evaluate", {"expression": source, "contextId": self._context_id})
            if "objectId" in _result(reply):
                break
        if not self.alive:
            raise CdpError("Runtime.evaluate", "the document has gone")
        return str(_result(reply)["objectId"])


class Frame:
    def __init__(self, frame_id: str, parent: "Frame | None", session: CdpSession, redactor: Redactor) -> None:
        self.id = frame_id
        self.redactor = redactor
        self.parent = parent
        self.siblings: dict[str, Frame] = parent.siblings if parent else {}
        """Every frame of the tab, by id."""
        self.siblings[frame_id] = self
        self.children: set[Frame] = set()
        if parent:
            parent.children.add(self)
        self.url = ""
        self.origin = ""
        self.name = ""
        self.loaded_by = ""
        """The navigation that made its document."""
        self.removed = False
        self.owner: Element | None = None
        """Its iframe element. Known for every frame that was reached through `Document.child`."""
        self.document = Document(self, session)
        self.asked_at: float | None = None
        """When the page asked for a navigation that the browser has not begun, and may never."""
        self.loader: str | None = None
        """The navigation under way, until it commits or fails."""
        self.started_at = 0.0

    @property
    def url(self) -> str:
        return self.redactor.text(self._url)[:MAX_URL_CHARS]

    @url.setter
    def url(self, url: str) -> None:
        self._url = url[:MAX_KEPT_CHARS]

    @property
    def unredacted_url(self) -> str:
        """For a sealed state, which carries what is hidden along."""
        return self._url

    @property
    def lineage(self) -> list["Frame"]:
        """From the main frame down to this one."""
        return [*(self.parent.lineage if self.parent else []), self]

    def renew(self, session: CdpSession) -> None:
        for child in list(self.children):
            child.remove()
        self.document = Document(self, session)

    def remove(self) -> None:
        for child in list(self.children):
            child.remove()
        self.removed = True
        self.asked_at = self.loader = None
        self.siblings.pop(self.id, None)
        if self.parent:
            self.parent.children.discard(self)


def _result(reply: Params) -> Params:
    if failure := reply.get("exceptionDetails"):
        raise CdpError("Runtime.callFunctionOn", failure.get("exception", {}).get("description", failure["text"])[:500])
    result: Params = reply["result"]
    return result
