"""What happens in a session, announced at one point that the recorder and every other listener shares."""

from collections.abc import Callable
from typing import Any

from cellwright_node.events.redactor import Redactor
from cellwright_node.events.typed_passwords import TypedPasswords

Listener = Callable[[str, dict[str, Any]], object]


class Events:
    def __init__(self) -> None:
        self.redactor = Redactor()
        self.passwords = TypedPasswords()
        self._listeners: list[Listener] = []

    def listen(self, listener: Listener) -> Callable[[], None]:
        """Listeners run on the reply path, so they must only note the event. Returns the function that removes it."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def emit(self, kind: str, data: dict[str, Any]) -> None:
        """`data` is plain JSON. Listeners get it without hidden values and typed passwords."""
        data = self.passwords.json(self.redactor.json(data))
        for listener in list(self._listeners):
            listener(kind, data)
