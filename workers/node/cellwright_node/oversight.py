"""Stands between one action and the page: holds it for a reviewer, and fetches what it needs from the vault."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from cellwright_node.approvals.holds import Held
from cellwright_node.approvals.risk import Stakes, reason_to_hold
from cellwright_node.approvals.scenes import Scene, scene_at
from cellwright_node.approvals.surroundings import read_surroundings
from cellwright_node.page.doing import Doing
from cellwright_node.page.frames import RefusalError
from cellwright_node.page.input import Spot
from cellwright_node.page.locating import Located, Needs, locate_spot
from cellwright_node.page.performing import PostponedError
from cellwright_node.vault.custody import Custody
from cellwright_protocol.holds import FillAnswer, FillQuestion, Secret
from cellwright_wire import actions
from cellwright_wire.actions import Action, FillCredential
from cellwright_wire.approvals import APPROVAL_VOID
from cellwright_wire.credentials import normalize_origin
from cellwright_wire.errors import ErrorCode
from cellwright_wire.ids import new_id
from cellwright_wire.policy import Policy

_ONLY_LOOKS = ("wait", "scroll", "hover", "switch_tab", "close_tab", "set_viewport")
_ALL = "The session's policy holds every action that changes something."
_HIDDEN = "A run's sensitive parameter hides a part of what it would do."


class HoldError(Exception):
    """The action goes no further until a person has approved it."""

    def __init__(self, scene: Scene, reason: str, rest: Action | None) -> None:
        super().__init__(reason)
        self.scene = scene
        self.reason = reason
        self.rest = rest


@dataclass
class Oversight:
    policy: Policy
    custody: Custody
    ask: Callable[[FillQuestion], Awaitable[FillAnswer]]
    approved: Held | None = None
    """Until the action has been found to be the very one that was approved."""
    _action: Action = field(init=False)
    _passed: Scene | None = None
    _unpressed: Held | None = None

    @property
    def weighs_input(self) -> bool:
        """Under `all` there is nothing to weigh, since the whole action is held before it begins."""
        return self.policy.needs_approvals and self.policy.approvals != "all"

    @property
    def holds_actions(self) -> bool:
        return self.policy.needs_approvals

    async def begin(self, doing: Doing, action: Action) -> None:
        self._action = action
        if isinstance(action, actions.Navigate | actions.NewTab):
            address = urlsplit(action.url)
            with suppress(ValueError):  # It has no origin, as about:blank has none.
                self.custody.entrust(
                    action, normalize_origin(f"{address.scheme}://{address.netloc.rpartition('@')[2]}")
                )
        elif isinstance(action, actions.Evaluate | actions.AnswerDialog):
            self.custody.entrust(action, doing.tab.main.origin)
        if isinstance(action, actions.Evaluate):
            self.custody.require_scripts_allowed()
        if self.policy.needs_approvals and action.type not in (*_ONLY_LOOKS, "fill_credential"):
            await self._review(doing, action)
        if isinstance(action, actions.Evaluate):
            self.custody.allow_script()

    def aims_at(self, found: Located) -> None:
        self.custody.entrust(self._action, found.element.document.origin)

    async def before_input(
        self, doing: Doing, where: Located | Spot, gesture: str, key: str = "", rest: Action | None = None
    ) -> None:
        if self.weighs_input:
            # A press goes to whatever is at its point, which may be a button inside the target, or in a frame.
            found = await locate_spot(doing.tab, where) if isinstance(where, Spot) else where
            scene = await scene_at(doing.tab, found, gesture, key)
            await self._pass(scene, self._reason(scene.stakes), rest)
        elif self._unpressed and self._passed and isinstance(self._action, actions.Click):
            # It passed before it began, and may since have waited for its target, while a total was worked out.
            held, self._unpressed = self._unpressed, None
            await _require_same_surroundings(self._passed, held)

    async def before_next_click(self, doing: Doing, spot: Spot, rest: Action) -> None:
        """Of a double or triple click. What has passed once passes again."""
        scene = await scene_at(doing.tab, await locate_spot(doing.tab, spot), "click" if self.weighs_input else "other")
        if not self._passed or (scene.element, scene.stakes) != (self._passed.element, self._passed.stakes):
            await self._pass(scene, self._reason(scene.stakes) if self.weighs_input else _ALL, rest)

    async def before_drag(self, doing: Doing, start: Spot, destination: Located) -> None:
        if self.weighs_input:
            scene = await scene_at(doing.tab, await locate_spot(doing.tab, start), "click")
            ends = (scene.stakes, (await scene_at(doing.tab, destination, "click")).stakes)
            await self._pass(scene, self._reason(ends[0]) or self._reason(ends[1]))

    async def before_choice(self, doing: Doing, found: Located, labels: list[str]) -> None:
        if self.weighs_input:
            scene = await scene_at(doing.tab, found, "other")
            await self._pass(scene, self._reason(Stakes(labels)))

    async def fetch_secret(
        self, doing: Doing, action: FillCredential, field: Located, origin: str, is_password_input: bool
    ) -> Secret:
        if approved := self.approved:
            await self._pass(await scene_at(doing.tab, field, "other"), None)
        question = FillQuestion(
            id=new_id("ask"),
            credential=action.credential,
            field=action.field,
            origin=origin,
            is_password_input=is_password_input,
            ran_scripts=self.custody.ran_scripts,
            needs_approval=self.policy.approvals == "all",
        )
        try:
            answer = await self.ask(question)
        except PostponedError:  # The page may change while it waits, so it must pass again.
            self.approved = approved
            raise
        if answer.refusal:
            raise ErrorCode(answer.refusal.code, 403)(answer.refusal.message)
        if answer.grant is None:
            raise HoldError(await scene_at(doing.tab, field, "other"), answer.hold or _ALL, None)
        self.custody.accept(answer.grant)
        return answer.grant.secret

    async def _review(self, doing: Doing, action: Action) -> None:
        """Of what can be judged before it begins."""
        page, stakes = Scene(doing.tab), None
        match action:
            case actions.NewTab(url="about:blank"):
                return
            case actions.Evaluate():
                await self._pass(page, "A script can do anything that the page can.")
                return
            case actions.AnswerDialog():
                tab = next((tab for tab in (doing.tab, *doing.parts.tabs.all.values()) if tab.dialog), doing.tab)
                if not self.approved and (tab.dialog is None or tab.dialog.type == "alert"):
                    return
                doing.tab, page = tab, Scene(tab)
                stakes = Stakes([tab.dialog.message] if tab.dialog and action.accept else [])
            case actions.Navigate() | actions.NewTab():
                stakes = Stakes(urls=[action.url])
            case actions.History():
                stakes = Stakes(urls=await _destination(doing, action))
        if self.policy.approvals == "all":
            await self._pass(page if stakes else await _scene_of(doing, action), _ALL)
        elif stakes:
            await self._pass(page, self._reason(stakes))

    def _reason(self, stakes: Stakes) -> str | None:
        # The caller chooses a run's parameters, and could choose the very word that would have it held.
        unreadable = self.custody.hides_parameters and stakes.partly_hidden
        return reason_to_hold(self.policy, stakes) or (_HIDDEN if unreadable else None)

    async def _pass(self, scene: Scene, reason: str | None, rest: Action | None = None) -> None:
        if self.approved:
            if await scene.fingerprint() != self.approved.fingerprint:
                raise APPROVAL_VOID("Its target, its form or its page has changed since.")
            await _require_same_surroundings(scene, self.approved)
            self._unpressed, self.approved = self.approved, None
        elif reason:
            raise HoldError(scene, reason, rest)
        self._passed = scene


async def _require_same_surroundings(scene: Scene, held: Held) -> None:
    if scene.element is None:
        return
    if held.surroundings is None:
        raise APPROVAL_VOID("It was held before an upgrade, so we cannot tell whether its page has changed since.")
    if change := (await read_surroundings(scene.tab, scene.element)).change_since(held.surroundings):
        raise APPROVAL_VOID(change)


async def _scene_of(doing: Doing, action: Action) -> Scene:
    target = action.source if isinstance(action, actions.Drag) else action
    assert isinstance(target, actions.Target)
    if isinstance(action, actions.MouseButton) and not action.has_target:
        return await scene_at(doing.tab, await locate_spot(doing.tab, doing.tab.input.spot), "click")
    found = await doing.locate(target, Needs())
    with suppress(RefusalError):  # Brings it on screen for the picture. A file input or a select may be hidden.
        found = await doing.locate(target, Needs(point=True))
    if isinstance(action, actions.Click) and found.spots:
        found = await locate_spot(doing.tab, found.spot)
    scene = await scene_at(doing.tab, found, "other")
    if isinstance(action, actions.Drag) and scene.target:
        scene.target["destination"] = (await doing.locate(action.to, Needs())).description
    return scene


async def _destination(doing: Doing, action: actions.History) -> list[str]:
    """Going there again repeats its request."""
    history = await doing.tab.session.send("Page.getNavigationHistory")
    index = history["currentIndex"] + {"back": -1, "reload": 0, "forward": 1}[action.type]
    return [doing.tab.redactor.text(entry["url"]) for entry in history["entries"][max(index, 0) : index + 1]]
