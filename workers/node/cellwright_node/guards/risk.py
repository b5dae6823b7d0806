"""Judges by a page's own words whether an action would pay, buy, send, delete or transfer. It is a heuristic."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote_plus

from cellwright_node.events.redactor import MARK
from cellwright_node.page.read.find import url_matches
from cellwright_wire.policy import Policy

# English, German, French, Spanish, Portuguese, Italian, Dutch and Russian, then Chinese, Japanese and Korean.
_WORDS = {
    "pay": "pay|(make|submit|confirm|complete|authori[sz]e) (a |the )?payment|donate|charge|refund|(be)?zahlen"
    "|zahlungspflichtig|payer|pagar|paga|pagare|betalen|оплатить",
    "buy": "buy|purchase|check ?out|(place|submit|confirm|complete) (\\w+ )?(order|booking|bid|trade)|^order$"
    "|(order|book|reserve|upgrade) now|subscribe|sell|kaufen|bestellen|acheter|commander|comprar|acquista|kopen"
    "|купить|заказать",
    "send": "send|resend|publish|^(post|reply|tweet|invite)( all| now| comment)?$|(ab)?senden|envoyer|enviar|invia"
    "|ver(zenden|sturen)|отправить",
    "delete": "delete|remove|erase|destroy|discard|trash|wipe|purge|revoke|terminate|deactivate|unsubscribe"
    "|(close|cancel) (\\w+ )?(account|subscription|order|plan|booking|membership)|loschen|entfernen|supprimer"
    "|eliminar|borrar|excluir|apagar|elimina|verwijderen|удалить",
    "transfer": "transfer|withdraw|wire|uberweisen|virement|transferir|bonifico|overmaken|перевести",
}
_UNSPACED = {
    "pay": "支付|付款|支払|결제",
    "buy": "购买|購買|購入|下单|注文|구매",
    "send": "发送|發送|送信|보내기|전송",
    "delete": "删除|刪除|削除|삭제",
    "transfer": "转账|轉帳|振込|送金|송금|이체",
}
_ASSENT = re.compile(r"^(yes|ok|okay|confirm|continue|proceed|submit|accept|agree|do it|i m sure|ja|oui|si|sim|да)\b")


def _plain(text: str) -> str:
    """Without case, accents, invisible characters or punctuation."""
    signs = unicodedata.normalize("NFKD", text.casefold())
    kept = "".join(sign for sign in signs if unicodedata.category(sign) not in ("Mn", "Cf"))
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", kept)))


_KINDS = {kind: re.compile(rf"\b(?:{words})\b|{_UNSPACED[kind]}") for kind, words in _WORDS.items()}


@dataclass(frozen=True)
class Consequences:
    words: Sequence[str] = ()
    """On whatever would be pressed."""
    urls: Sequence[str] = ()
    question: str = ""
    """What a mere "Yes" would be the answer to."""

    @property
    def partly_hidden(self) -> bool:
        return any(MARK in text for text in (*self.words, *self.urls, self.question))


def reason_to_hold(policy: Policy, consequences: Consequences) -> str | None:
    urls = [unquote_plus(url) for url in consequences.urls]
    assents = any(_ASSENT.match(_plain(word)) for word in consequences.words)
    words = [*consequences.words, *[consequences.question] * assents]
    for pattern in policy.approval_patterns:
        if any(_matches(pattern, text) for text in [*words, *urls]):
            return f"It matches the approval pattern {pattern!r}."
    if policy.approvals == "none":
        return None
    for text in [*words, *(part for url in urls for part in _verbs_in(url))]:
        readings = {_plain(text), _plain(re.sub(r"\b([a-z]+)(?=[A-Z])", r"\1 ", text))}
        for kind, pattern_of_kind in _KINDS.items():
            if any(pattern_of_kind.search(reading) for reading in readings):
                return f"It looks as if it would {kind} something: {text[:100]!r}."
    return None


def _matches(pattern: str, text: str) -> bool:
    """`*` is any text, and `|` separates choices. A pattern with no letter or digit is taken as it is written."""
    for choice in filter(str.strip, pattern.split("|")):
        wanted = "*".join(map(_plain, choice.split("*")))
        if url_matches(wanted, _plain(text)) if wanted.strip("*") else url_matches(choice, text):
            return True
    return False


def _verbs_in(url: str) -> list[str]:
    """The parts of an address that could name an action. A host, a slug or a search is about something."""
    rest = re.sub(r"^(\w+:)?//[^/?#]*|(?<=[?&])(q|query|search)=[^&]*", "", url)
    parts = re.split(r"[/?&=#.]", rest)
    return [part for part in parts if len(re.findall(r"[^\W_]+", part)) <= 2 and part not in ("post", "order", "reply")]
