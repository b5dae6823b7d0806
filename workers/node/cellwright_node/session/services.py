"""The parts of a session that exist only while it serves. They are made together, once it has its secrets."""

from dataclasses import dataclass

from cellwright_node.actions.batches import BatchRunner
from cellwright_node.browsers.browser import BrowserContext
from cellwright_node.browsers.egress.rules import EgressRules
from cellwright_node.capture.recording.screencast import Screencast
from cellwright_node.guards.holds import Holds
from cellwright_node.guards.vault import VaultGuard
from cellwright_node.page.engine import Engine
from cellwright_node.page.pages import Pages
from cellwright_node.session.live_view import LiveView
from cellwright_node.session.teacher import Teacher


@dataclass(frozen=True)
class Services:
    context: BrowserContext[Pages]
    egress: EgressRules
    engine: Engine
    vault: VaultGuard
    holds: Holds
    screencast: Screencast
    live: LiveView
    batches: BatchRunner
    teacher: Teacher
