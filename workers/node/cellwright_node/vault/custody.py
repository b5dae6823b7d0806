"""What a session has been trusted with, and what it may therefore no longer do. All of it outlasts a restart."""

import base64

from pydantic import TypeAdapter

from cellwright_node.journal import Journal
from cellwright_node.vault.redacting import Redactor
from cellwright_wire.actions import Action
from cellwright_wire.credentials import HOLDS, RAN_SCRIPTS, SCRIPTS_CONFLICT, USED_VAULT
from cellwright_wire.errors import TOO_LARGE
from cellwright_wire.holds import Grant, Secret
from cellwright_wire.sealing import seal, unseal

_SECRETS = TypeAdapter(list[Secret])
_MAX_PARAMETER_CHARS = 100_000


class Custody:
    def __init__(self, journal: Journal, redactor: Redactor, key: bytes, inherited: list[Secret]) -> None:
        self._journal = journal
        self._redactor = redactor
        self._key = key
        sealed = journal.state.get("secrets")
        filled = _SECRETS.validate_json(unseal(key, "secrets", base64.b64decode(sealed))) if sealed else []
        redactor.learn(*inherited, *filled)

    @property
    def ran_scripts(self) -> bool:
        return RAN_SCRIPTS in self._restrictions

    @property
    def hides_parameters(self) -> bool:
        return bool(self._redactor.parameters)

    def require_scripts_allowed(self) -> None:
        if USED_VAULT in self._restrictions:
            raise SCRIPTS_CONFLICT(
                "This session, or the profile or session that it came from, has had a vault fill, which a script "
                "could read. Use another session for evaluate and raw CDP, or give the credential allow_scripts."
            )

    def allow_script(self) -> None:
        self.require_scripts_allowed()
        self._restrict(RAN_SCRIPTS)

    def accept(self, grant: Grant) -> None:
        """Before the value goes to the page."""
        if not grant.allow_scripts:
            if self.ran_scripts:
                raise SCRIPTS_CONFLICT("A raw CDP client connected while this fill was under way.")
            self._restrict(USED_VAULT)
        self._restrict(HOLDS + grant.credential_id)
        self._redactor.learn(grant.secret)
        self._save()

    def hide(self, values: list[str]) -> None:
        """A run's sensitive parameters. No page is told of one until an action `entrust`s it."""
        known = {secret.value for secret in self._redactor.parameters}
        if sum(map(len, known.union(values))) > _MAX_PARAMETER_CHARS:
            raise TOO_LARGE("This session has been given too many sensitive parameters to hide. Use a new session.")
        self._redactor.learn(*(Secret(value=new, origins=[], kind="parameter") for new in values if new not in known))
        self._save()

    def entrust(self, action: Action, origin: str) -> None:
        """Before an action takes a parameter to this origin, whose pages must from then on keep it off the screen."""
        if self._redactor.parameters:
            texts = "\0".join(str(value) for value in action.model_dump().values())
            if self._redactor.entrust(texts, origin):
                self._save()

    def _save(self) -> None:
        sealed = seal(self._key, "secrets", _SECRETS.dump_json(self._redactor.secrets))
        self._journal.set("secrets", base64.b64encode(sealed).decode())

    @property
    def _restrictions(self) -> list[str]:
        restrictions: list[str] = self._journal.state.get("restrictions", [])
        return restrictions

    def _restrict(self, restriction: str) -> None:
        self._journal.set("restrictions", sorted({*self._restrictions, restriction}))
