"""A request for help as the short text that a model or a terminal reads."""

from cellwright.text import quoted
from cellwright_wire.help import HelpRequest, HelpStatus

_OUTCOMES: dict[HelpStatus, str] = {
    "pending": "Nobody has answered yet.",
    "done": "A person has helped. Take a snapshot to see the page.",
    "declined": "A person declined to help.",
    "replaced": "A later request took its place.",
    "expired": "Nobody answered in time.",
    "session_closed": "The session ended before anyone answered.",
}


def render_help(request: HelpRequest) -> str:
    return _OUTCOMES[request.status] + (f" Note: {quoted(request.note, 1000)}" if request.note else "")
