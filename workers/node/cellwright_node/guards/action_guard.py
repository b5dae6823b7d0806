"""Stands between one action and the page: holds it for a reviewer, and fetches what it needs from the vault."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from cellwright_node.guards.holds import Held
from cellwright_node.guards.risk import Consequences, reason_to_hold
from cellwright_node.guards.surroundings import read_surroundings
from cellwright_node.guards.target_state import TargetState, state_at
from cellwright_node.guards.vault import VaultGuard
from cellwright_node.page.input.devices import Spot
from cellwright_node.page.input.interaction import Interaction
from cellwright_node.page.input.locate import Located, locate_spot
from cellwright_node.page.model.bridge import Gesture, Needs
from cellwright_node.page.model.frames import RefusalError
from cellwright_protocol.holds import FillAnswer, FillQuestion, Secret
from cellwright_wire import actions
from cellwright_wire.actions import (
    Action,
    FillCredential,
)
from cellwright_wire.approvals import APPROVAL_VOID
from cellwright_wire.credentials import normalize_origin
from cellwright_wire.errors import ErrorCode
from cellwright_wire.ids import new_id
from cellwright_wire.policy import Policy

_ALL = "The session's policy holds every action that changes something."
_HIDDEN = "A run's sensitive parameter hides a part of what it would do."


class HoldError(Exception):
    """The action goes no further until a person has approved it."""

    def __init__(self, state: TargetState, reason: str, rest: Action | None) -> None:
        super().__init__(reason)
        self.state = state
        self.reason = reason
        self.rest = rest


@dataclass
class ActionGuard:
    action: Action
    policy: Policy
    vault: VaultGuard
    ask: Callable[[FillQuestion], Awaitable[FillAnswer]]
    approved: Held | None = None
    """Until the action has been found to be the very one that was approved."""
    _passed: TargetState | None = None
    _unpressed: Held | None = None

    @property
    def weighs_input(self) -> bool:
        """Under `all` there is nothing to weigh, since the whole action is held before it begins."""
        return self.policy.needs_approvals and self.policy.approvals != "all"

    @property
    def holds_actions(self) -> bool:
        return self.policy.needs_approvals

    async def begin(self, interaction: Interaction) -> None:
        action = self.action
        if isinstance(action, actions.Navigate | actions.NewTab):
            address = urlsplit(action.url)
            with suppress(ValueError):  # It has no origin, as about:blank has none.
                self.vault.sent_to(action, normalize_origin(f"{address.scheme}://{address.netloc.rpartition('@')[2]}"))
        elif isinstance(action, actions.Evaluate | actions.AnswerDialog):
            self.vault.sent_to(action, interaction.tab.main.origin)
        if isinstance(action, actions.Evaluate):
            self.vault.require_scripts_allowed()
        if self.policy.needs_approvals and not action.only_looks and not action.fills:
            await self._review(interaction, action)
        if isinstance(action, actions.Evaluate):
            self.vault.allow_script()

    def aims_at(self, found: Located) -> None:
        self.vault.sent_to(self.action, found.element.document.origin)

    async def before_input(
        self,
        interaction: Interaction,
        where: Located | Spot,
        gesture: Gesture,
        key: str = "",
        rest: Action | None = None,
    ) -> None:
        if self.weighs_input:
            # A press goes to whatever is at its point, which may be a button inside the target, or in a frame.
            found = await locate_spot(interaction.tab, where) if isinstance(where, Spot) else where
            state = await state_at(interaction.tab, found, gesture, key)
            await self._pass(state, self._reason(state.consequences), rest)
        elif self._unpressed and self._passed and isinstance(self.action, actions.Click):
            # It passed before it began, and may since have waited for its target, while a total was worked out.
            held, self._unpressed = self._unpressed, None
            await _require_same_surroundings(self._passed, held)

    async def before_next_click(self, interaction: Interaction, spot: Spot, rest: Action) -> None:
        """Of a double or triple click. What has passed once passes again."""
        state = await state_at(
            interaction.tab, await locate_spot(interaction.tab, spot), "click" if self.weighs_input else "other"
        )
        if not self._passed or (state.element, state.consequences) != (self._passed.element, self._passed.consequences):
            await self._pass(state, self._reason(state.consequences) if self.weighs_input else _ALL, rest)

    async def before_own_click(self, interaction: Interaction, click: actions.Click) -> None:
        """Of a click that an action which otherwise only looks makes on its way. Under `all`, each one is held."""
        if self.policy.approvals == "all":
            await self._pass(await _state_of(interaction, click), _ALL)

    async def before_drag(self, interaction: Interaction, start: Spot, destination: Located) -> None:
        if self.weighs_input:
            state = await state_at(interaction.tab, await locate_spot(interaction.tab, start), "click")
            ends = (state.consequences, (await state_at(interaction.tab, destination, "click")).consequences)
            await self._pass(state, self._reason(ends[0]) or self._reason(ends[1]))

    async def before_choice(self, interaction: Interaction, found: Located, labels: list[str]) -> None:
        if self.weighs_input:
            state = await state_at(interaction.tab, found, "other")
            await self._pass(state, self._reason(Consequences(labels)))

    async def fetch_secret(
        self, interaction: Interaction, action: FillCredential, field: Located, origin: str, is_password_input: bool
    ) -> Secret:
        if approved := self.approved:
            await self._pass(await state_at(interaction.tab, field, "other"), None)
        question = FillQuestion(
            id=new_id("ask"),
            credential=action.credential,
            field=action.field,
            origin=origin,
            is_password_input=is_password_input,
            ran_scripts=self.vault.ran_scripts,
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
            raise HoldError(await state_at(interaction.tab, field, "other"), answer.hold or _ALL, None)
        self.vault.accept(answer.grant)
        return answer.grant.secret

    async def _review(self, interaction: Interaction, action: Action) -> None:
        """Of what can be judged before it begins."""
        page, consequences = TargetState(interaction.tab), None
        match action:
            case actions.NewTab(url="about:blank"):
                return
            case actions.Evaluate():
                await self._pass(page, "A script can do anything that the page can.")
                return
            case actions.AnswerDialog():
                tab = next(
                    (tab for tab in (interaction.tab, *interaction.page.tabs.all.values()) if tab.dialog),
                    interaction.tab,
                )
                if not self.approved and (tab.dialog is None or tab.dialog.type == "alert"):
                    return
                interaction.tab, page = tab, TargetState(tab)
                consequences = Consequences([tab.dialog.message] if tab.dialog and action.accept else [])
            case actions.Navigate() | actions.NewTab():
                consequences = Consequences(urls=[action.url])
            case actions.History():
                consequences = Consequences(urls=await _destination(interaction, action))
        if self.policy.approvals == "all":
            await self._pass(page if consequences else await _state_of(interaction, action), _ALL)
        elif consequences:
            await self._pass(page, self._reason(consequences))

    def _reason(self, consequences: Consequences) -> str | None:
        # The caller chooses a run's parameters, and could choose the very word that would have it held.
        unreadable = self.vault.hides_parameters and consequences.partly_hidden
        return reason_to_hold(self.policy, consequences) or (_HIDDEN if unreadable else None)

    async def _pass(self, state: TargetState, reason: str | None, rest: Action | None = None) -> None:
        if self.approved:
            if await state.fingerprint() != self.approved.fingerprint:
                raise APPROVAL_VOID("Its target, its form or its page has changed since.")
            await _require_same_surroundings(state, self.approved)
            self._unpressed, self.approved = self.approved, None
        elif reason:
            raise HoldError(state, reason, rest)
        self._passed = state


async def _require_same_surroundings(state: TargetState, held: Held) -> None:
    if state.element is None:
        return
    if held.surroundings is None:
        raise APPROVAL_VOID("It was held before an upgrade, so we cannot tell whether its page has changed since.")
    if change := (await read_surroundings(state.tab, state.element)).change_since(held.surroundings):
        raise APPROVAL_VOID(change)


async def _state_of(interaction: Interaction, action: Action) -> TargetState:
    target = action.targets[0]
    if isinstance(action, actions.MouseButton) and not action.has_target:
        return await state_at(interaction.tab, await locate_spot(interaction.tab, interaction.input.spot), "click")
    found = await interaction.locate(target, Needs())
    with suppress(RefusalError):  # Brings it on screen for the picture. A file input or a select may be hidden.
        found = await interaction.locate(target, Needs(point=True))
    if isinstance(action, actions.Click) and found.spots:
        found = await locate_spot(interaction.tab, found.spot)
    state = await state_at(interaction.tab, found, "other")
    if isinstance(action, actions.Drag) and state.target:
        state.target["destination"] = (await interaction.locate(action.to, Needs())).description
    return state


async def _destination(interaction: Interaction, action: actions.History) -> list[str]:
    """Going there again repeats its request."""
    history = await interaction.tab.session.send("Page.getNavigationHistory")
    index = history["currentIndex"] + {"back": -1, "reload": 0, "forward": 1}[action.type]
    return [interaction.tab.redactor.text(entry["url"]) for entry in history["entries"][max(index, 0) : index + 1]]


class PostponedError(Exception):
    """An action that has not yet touched the page must wait and start again, and then has until `deadline`."""

    def __init__(self, wait_s: float, deadline: float) -> None:
        self.wait_s = wait_s
        self.deadline = deadline
