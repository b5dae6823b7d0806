"""Signed tokens: `payload.signature` in URL-safe base64. The purpose is signed too, so none can pass for another."""

import base64
import hmac
import json
from typing import Any


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def same_secret(given: str, expected: str) -> bool:
    """Constant-time equality that also takes text outside ASCII."""
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def read_unverified(token: str) -> Any:
    return json.loads(base64.urlsafe_b64decode(token.partition(".")[0] + "=="))


class Signer:
    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()

    def mac(self, purpose: str, text: str) -> str:
        return _encode(hmac.digest(self._secret, f"{purpose}\0{text}".encode(errors="replace"), "sha256"))

    def sign(self, purpose: str, claims: Any) -> str:
        payload = _encode(json.dumps(claims, separators=(",", ":")).encode())
        return f"{payload}.{self.mac(purpose, payload)}"

    def verify(self, purpose: str, token: str) -> Any | None:
        """The claims, or None if we did not sign this token for this purpose."""
        payload, _, signature = token.partition(".")
        return read_unverified(token) if same_secret(signature, self.mac(purpose, payload)) else None
