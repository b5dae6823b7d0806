"""Key names as people and models write them, and the events of a US keyboard."""

import re
import string
from dataclasses import dataclass

from cellwright_wire.results import INVALID_VALUE

MODIFIER_BITS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}


@dataclass(frozen=True)
class KeyCap:
    key: str
    code: str = ""
    number: int = 0
    text: str = ""
    shifted: bool = False


_NAMED = {
    "Backspace": 8,
    "Tab": 9,
    "Enter": 13,
    "Shift": 16,
    "Control": 17,
    "Alt": 18,
    "Pause": 19,
    "CapsLock": 20,
    "Escape": 27,
    "PageUp": 33,
    "PageDown": 34,
    "End": 35,
    "Home": 36,
    "PrintScreen": 44,
    "Insert": 45,
    "ArrowLeft": 37,
    "ArrowUp": 38,
    "ArrowRight": 39,
    "ArrowDown": 40,
    "Delete": 46,
    "Meta": 91,
    "ContextMenu": 93,
    **{f"F{n}": 111 + n for n in range(1, 25)},
}
_SIGNS = [
    *(("Backquote", 192, "`~"), ("Minus", 189, "-_"), ("Equal", 187, "=+"), ("BracketLeft", 219, "[{")),
    *(("BracketRight", 221, "]}"), ("Backslash", 220, "\\|"), ("Semicolon", 186, ";:"), ("Quote", 222, "'\"")),
    *(("Comma", 188, ",<"), ("Period", 190, ".>"), ("Slash", 191, "/?")),
    *((f"Digit{digit}", ord(digit), digit + sign) for digit, sign in zip(string.digits, ")!@#$%^&*(", strict=True)),
    *((f"Key{letter}", ord(letter), letter.lower() + letter) for letter in string.ascii_uppercase),
]
_ALIASES = {
    "Enter": "return kpenter numpadenter",
    "Escape": "esc",
    "Control": "ctrl ctl controlleft controlright controll controlr controlormeta mod",
    "Meta": "cmd command super win windows metaleft metaright superl",
    "Alt": "option opt altleft altright altl altr",
    "Shift": "shiftleft shiftright shiftl shiftr",
    "Delete": "del",
    "Insert": "ins",
    "PageUp": "pgup prior",
    "PageDown": "pgdn pgdown next",
    "ContextMenu": "menu",
    " ": "space spacebar",
    "+": "plus",
    **{f"Arrow{way}": f"{way} {way}arrow".lower() for way in ("Left", "Right", "Up", "Down")},
}

_CAPS = {
    **{
        name: KeyCap(name, f"{name}Left" if name in MODIFIER_BITS else name, number, "\r" if name == "Enter" else "")
        for name, number in _NAMED.items()
    },
    **{sign: KeyCap(sign, code, number, sign, bool(n)) for code, number, pair in _SIGNS for n, sign in enumerate(pair)},
    " ": KeyCap(" ", "Space", 32, " "),
}
_SHIFTED = {pair[0]: _CAPS[pair[1]] for _, _, pair in _SIGNS}
_BY_NAME = {
    **{name.lower(): _CAPS[name] for name in _NAMED},
    **{code.lower(): _CAPS[pair[0]] for code, _, pair in _SIGNS},
    **{alias: _CAPS[name] for name, aliases in _ALIASES.items() for alias in aliases.split()},
}


def for_character(character: str) -> KeyCap:
    name = {"\n": "Enter", "\r": "Enter", "\t": "Tab"}.get(character, character)
    return _CAPS.get(name) or KeyCap(character, text=character)


def with_shift(cap: KeyCap) -> KeyCap:
    return _SHIFTED.get(cap.key, cap)


def parse_key(name: str) -> KeyCap:
    if len(name) == 1:
        return for_character(name)
    if cap := _BY_NAME.get(re.sub(r"[\s_-]", "", name).lower()):
        return cap
    raise INVALID_VALUE("That is not a key. Keys look like Enter, ArrowDown, a or Control+a. For text, use type.")


def parse_chord(text: str) -> list[KeyCap]:
    """`Control+Shift+t` is three keys, in the order in which they go down."""
    text = text.strip() or text[0]
    # A plus that follows a plus is the key itself. Some write `ctrl-a`.
    names = re.findall(
        r"(.[^+]*)\+?", re.sub(r"(?i)\b(ctrl|control|alt|shift|cmd|meta)-(?=.)", r"\1+", text), re.DOTALL
    )
    caps = [parse_key(name.strip() or name) for name in names]
    held = {cap.key for cap in caps[:-1]}
    # `Control+A` means the key marked A, and not Shift as well.
    if held and "Shift" not in held and caps[-1].key in string.ascii_uppercase:
        caps[-1] = _CAPS[caps[-1].key.lower()]
    return caps


def parse_modifiers(names: list[str]) -> int:
    keys = {parse_key(name).key for name in names}
    if not keys <= MODIFIER_BITS.keys():
        raise INVALID_VALUE("The modifiers are Alt, Control, Meta and Shift.")
    return sum(MODIFIER_BITS[key] for key in keys)
