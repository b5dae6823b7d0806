"""What a session has been trusted with, and what it may therefore no longer do. All of it outlasts a restart."""

import base64

from pydantic import TypeAdapter

from cellwright_node.journal import Journal
from cellwright_node.vault.redacting import Redactor
from cellwright_wire.credentials import HOLDS, RAN_SCRIPTS, SCRIPTS_CONFLICT, USED_VAULT
from cellwright_wire.holds import Grant, Secret
from cellwright_wire.sealing import seal, unseal

_SECRETS = TypeAdapter(list[Secret])


class Custody:
    def __init__(self, journal: Journal, redactor: Redactor, key: bytes, inherited: list[Secret]) -> None:
        self._journal = journal
        self._redactor = redactor
        self._key = key
        sealed = journal.state.get("secrets")
        filled = _SECRETS.validate_json(unseal(key, "secrets", base64.b64decode(sealed))) if sealed else []
        for secret in [*inherited, *filled]:
            redactor.learn(secret)

    @property
    def ran_scripts(self) -> bool:
        return RAN_SCRIPTS in self._restrictions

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
        sealed = seal(self._key, "secrets", _SECRETS.dump_json(self._redactor.secrets))
        self._journal.set("secrets", base64.b64encode(sealed).decode())

    @property
    def _restrictions(self) -> list[str]:
        restrictions: list[str] = self._journal.state.get("restrictions", [])
        return restrictions

    def _restrict(self, restriction: str) -> None:
        self._journal.set("restrictions", sorted({*self._restrictions, restriction}))
