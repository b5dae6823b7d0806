"""Has every document report what is typed into its password fields: by an action, a person or a CDP client."""

from cellwright_node.cdp.connection import CdpSession, Params
from cellwright_node.events.typed_passwords import BINDING
from cellwright_node.page.model.frames import WORLD, bundle
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.model.tabs import Tabs
from cellwright_node.page.model.target_setup import WORKERS


def watch_password_fields(tabs: Tabs) -> None:
    def on_report(event: Params) -> None:
        if event["name"] == BINDING:
            tabs.passwords.hear(event["payload"])

    def on_event(kind: str, _: Params) -> None:
        if kind == "navigation":
            tabs.passwords.note_navigation()

    async def follow(session: CdpSession, tab: Tab | None) -> None:
        if tab and session in tabs.sessions and tabs.sessions[session][0]["type"] not in WORKERS:
            session.on("Runtime.bindingCalled", on_report)
            listener = {"source": bundle("password-listener"), "worldName": WORLD, "runImmediately": True}
            await session.post_all(
                [
                    ("Page.addScriptToEvaluateOnNewDocument", listener),
                    ("Runtime.addBinding", {"name": BINDING, "executionContextName": WORLD}),
                ]
            )

    tabs.on_target(follow)
    tabs.events.listen(on_event)
