"""Judges by its words and its address whether a crawl that is signed in may follow a link. It is a heuristic."""

import re
from urllib.parse import unquote, urlsplit

from cellwright_node.guards.risk import Consequences, reason_to_hold
from cellwright_wire.policy import Policy

_CAUTIOUS = Policy(approvals="destructive")
_SIGNS_OUT = re.compile(
    r"(log|sign)[ _-]?(out|off)|(end|close|kill|destroy)[ _-]?session|abmelden|ausloggen|d[ée]connex|d[ée]connecter"
    r"|cerrar[ _-]sesi|uitloggen|afmelden|\b(sair|salir|esci|выйти|выход|disconnect)\b|退出|登出|ログアウト|로그아웃",
    re.IGNORECASE,
)
_CHANGES = re.compile(
    r"(cancel|disable|enable|reset|clear|empty|leave|quit|exit|approve|reject|accept|decline|ban|block|suspend|kill"
    r"|drop|del|rm|toggle|(un)?follow|vote|upvote|downvote|mark|impersonate|restart|stop|shutdown|add[ _-]to[ _-]cart)"
    r"([ _-]\w+){0,2}",
    re.IGNORECASE,
)
_GUARDED = re.compile(r"[?&][^=&]*(csrf|xsrf|nonce|sesskey|authenticity)[^=&]*=", re.IGNORECASE)
_MAX_WORDS = 5
"""A longer text is a title, which may be about anything."""


def may_act(url: str, words: str) -> bool:
    said = [words] if words and len(words.split()) <= _MAX_WORDS else []
    parts = urlsplit(url)
    address = unquote(f"{parts.path}?{parts.query}#{parts.fragment}")
    return bool(
        any(_SIGNS_OUT.search(text) for text in (address, *said))
        or any(_CHANGES.fullmatch(text) for text in (*re.split(r"[/?&=#.]", address), *said))
        or _GUARDED.search(url)
        or reason_to_hold(_CAUTIOUS, Consequences(said, [url]))
    )
