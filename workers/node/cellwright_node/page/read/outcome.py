"""What a tab shows of how an action went: for the recording, and for a run's checks."""

from cellwright_node.page.model.bridge import Sign
from cellwright_node.page.model.frame_search import in_every_frame
from cellwright_node.page.model.network import Network
from cellwright_node.page.model.tab import Tab
from cellwright_protocol.matching import Look, Outcome

_MAX_SIGNS = 60
_MAX_TEXT_CHARS = 1_000_000


def last_outcome(tab: Tab, network: Network) -> Outcome:
    """As of the last time that its documents settled. It asks the page nothing."""
    frames = [tab.main, *(frame for frame in tab.frames.values() if frame.parent and frame.origin == tab.main.origin)]
    shown = [sign for frame in frames for sign in frame.document.signs if frame is tab.main or sign["kind"] != "page"]
    signs = [*shown[:_MAX_SIGNS], *_refusals(tab, network)]
    if tab.dialog:
        signs.append(Sign(kind="dialog", text=tab.dialog.message[:200], serial=""))
    return Outcome.model_validate({"url": tab.url, "status": tab.status, "signs": signs})


async def read_outcome(tab: Tab, network: Network, look: Look) -> Outcome:
    await tab.main.document.script.parsed()
    for document, signs in await in_every_frame(tab.main.document, lambda document: document.script.signs()):
        document.signs = signs
    outcome = last_outcome(tab, network)
    loaded = network.documents.get(tab)
    if loaded and loaded.url.partition("?")[0] == tab.url.partition("?")[0]:
        outcome.loaded_url = loaded.url
    if look.text:
        pages = await in_every_frame(tab.main.document, lambda document: document.script.content("text", False))
        outcome.text = "\n".join(page["content"] for _, page in pages)[:_MAX_TEXT_CHARS]
    return outcome


def _refusals(tab: Tab, network: Network) -> list[Sign]:
    """A page's script may send a change, have it refused, and show nothing of that."""
    return [
        Sign(
            kind="error", text=f"The site answered a {entry['method']} with {entry['status']}", serial=str(entry["id"])
        )
        for entry in network.latest(20)
        if entry["method"] not in ("GET", "HEAD", "OPTIONS")
        and (entry["status"] or 0) >= 400
        and entry["type"] != "ping"
        and entry["tab"] == tab.id
        and entry["url"].startswith(f"{tab.main.origin}/")
    ]
