"""What a session has been trusted with, and what it may therefore no longer do. All of it outlasts a restart."""

import base64
import hmac
from collections.abc import Iterable
from typing import Literal, Protocol

from pydantic import BaseModel, TypeAdapter

from cellwright_node.disk.journal_fields import Collection, Value
from cellwright_node.events.redactor import Redactor
from cellwright_node.events.typed_passwords import Typed, TypedPasswords
from cellwright_plumbing.sealing import seal, unseal
from cellwright_protocol.holds import Grant, Secret
from cellwright_wire.actions import Action
from cellwright_wire.credentials import HOLDS, RAN_SCRIPTS, SCRIPTS_CONFLICT, USED_VAULT
from cellwright_wire.errors import TOO_LARGE

_SECRETS = TypeAdapter(list[Secret])
_MAX_PARAMETER_CHARS = 100_000
_Sealed = Literal["secrets", "passwords"]


class VaultJournal(Protocol):
    restrictions: Value[list[str]]
    sealed_secrets: Collection[str]
    sealed_secrets_of_format_1: Value[str]
    sealed_passwords: Collection[str]

    def flush(self) -> None: ...


class VaultGuard:
    def __init__(
        self, journal: VaultJournal, redactor: Redactor, passwords: TypedPasswords, key: bytes, inherited: list[Secret]
    ) -> None:
        self._journal = journal
        self._sealed = {"secrets": journal.sealed_secrets, "passwords": journal.sealed_passwords}
        self._redactor = redactor
        self._key = key
        self._hidden: dict[tuple[str, str], Secret] = {}
        self.revision = 0
        """Grows whenever `hidden` changes."""
        whole = journal.sealed_secrets_of_format_1.get()
        earlier = _SECRETS.validate_json(self._unseal("secrets", whole)) if whole else []
        self._learn([*earlier, *map(Secret.model_validate_json, self._load("secrets")), *inherited])
        self._parameter_room = _MAX_PARAMETER_CHARS
        typed = map(Typed.model_validate_json, self._load("passwords"))
        passwords.all = {each.value: each for each in typed} | passwords.all
        passwords.on_change = lambda value, each: self._save("passwords", value, each)

    @property
    def hidden(self) -> list[Secret]:
        """The vault's values and runs' parameters, with the most lately used last."""
        return list(self._hidden.values())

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
        self._learn([grant.secret])
        self._journal.flush()

    def hide(self, values: list[str]) -> None:
        """A run's sensitive parameters. No page is told of one until an action takes it there."""
        more = sum(len(value) for value in set(values) if ("parameter", value) not in self._hidden)
        if more > self._parameter_room:
            raise TOO_LARGE("This session has been given too many sensitive parameters to hide. Use a new session.")
        self._parameter_room -= more
        self._learn(Secret(value=value, origins=[], kind="parameter") for value in values)
        self._journal.flush()

    def sent_to(self, action: Action, origin: str) -> None:
        """Before an action takes a parameter to this origin, whose pages must from then on keep it off the screen."""
        if self._redactor.parameters:
            texts = "\0".join(str(value) for value in action.model_dump().values())
            self._learn(self._redactor.sent_to(texts, origin))

    def _learn(self, secrets: Iterable[Secret]) -> None:
        """A value that is known already gains the new one's origins."""
        learnt = []
        for secret in (secret for secret in secrets if secret.kind != "plain"):
            identity = (secret.kind, secret.value)
            known = self._hidden[identity] = self._hidden.pop(identity, secret)
            known.origins = list(dict.fromkeys([*known.origins, *secret.origins]))
            self._save("secrets", " ".join(identity), known)
            self.revision += 1
            learnt += [known] * (known is secret)
        self._redactor.learn(*learnt)

    def _save(self, collection: _Sealed, identity: str, item: BaseModel | None) -> None:
        item_id = hmac.new(self._key, f"{collection} {identity}".encode(), "sha256").hexdigest()[:32]
        sealed = (
            base64.b64encode(seal(self._key, collection, item.model_dump_json().encode())).decode() if item else None
        )
        self._sealed[collection].put(item_id, sealed)

    def _load(self, collection: _Sealed) -> list[bytes]:
        return [self._unseal(collection, sealed) for sealed in self._sealed[collection].read().values()]

    def _unseal(self, purpose: str, sealed: str) -> bytes:
        return unseal(self._key, purpose, base64.b64decode(sealed))

    @property
    def _restrictions(self) -> list[str]:
        return self._journal.restrictions.get()

    def _restrict(self, restriction: str) -> None:
        self._journal.restrictions.commit(sorted({*self._restrictions, restriction}))
