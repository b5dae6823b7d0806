"""`find`: the lines that match, with enough around each to tell it from the others."""

import re
import unicodedata

from cellwright_node.page.read.lines import Line

_MAX_INSIDE = 10
_ESCAPED_SPACE = re.compile(r"\\([nt\\])")


def loose(text: str) -> str:
    """Without case, accents, or the difference between kinds of quote and of space."""
    text = _ESCAPED_SPACE.sub(lambda escape: "\\" if escape[1] == "\\" else " ", text).replace('\\"', '"').casefold()
    if not text.isascii():
        text = "".join(sign for sign in unicodedata.normalize("NFKD", text) if not unicodedata.combining(sign))
        text = text.translate(str.maketrans("‘’“”–—", "''\"\"--"))
    return " ".join(text.split())


def words_of(query: str) -> list[str]:
    """What any match must hold, for `injected/read/filter.ts`. The longest, and so the rarest, is first."""
    return sorted(set(re.findall("[a-z0-9]+", loose(query))), key=len, reverse=True)[:10]


def find_lines(lines: list[Line], query: str) -> tuple[list[Line], int]:
    """The lines to show, in the page's order, and how many matched."""
    wanted = loose(query)
    whole = [loose(line.tail[2:] if line.head == "text" else f"{line.head} {line.tail[2:]}") for line in lines]
    matches = [n for n, text in enumerate(whole) if wanted in text]
    if not matches and len(words := set(wanted.split())) > 1:
        # A phrase may run through a link, and so over several lines.
        near = (" ".join(whole[n : n + 3]) for n in range(len(whole)))
        first = wanted.split()[0]
        matches = [n for n, text in enumerate(near) if first in whole[n] and all(word in text for word in words)]
    parents, headings = _outline(lines)
    shown: set[int] = set()
    for match in matches:
        parent = parents[match]
        beside = (n for n in range(max(0, match - 1), min(len(lines), match + 3)) if parents[n] == parent)
        # All of a row, since its other cells and buttons are what the match is wanted for.
        row = next(
            (n for n in (parent, parents[parent]) if n >= 0 and lines[n].head.startswith(("row", "listitem"))), match
        )
        for n in {match, headings[match], *beside, *_inside(lines, match), *_inside(lines, row)}:
            while n >= 0 and n not in shown:
                shown.add(n)
                n = parents[n]
    return [lines[n] for n in sorted(shown)], len(matches)


def _inside(lines: list[Line], outer: int) -> range:
    end = outer + 1
    while end < len(lines) and end - outer <= _MAX_INSIDE and lines[end].depth > lines[outer].depth:
        end += 1
    return range(outer + 1, end)


def _outline(lines: list[Line]) -> tuple[list[int], list[int]]:
    """Each line's parent, and the last heading before it. -1 for none."""
    parents, headings, stack, heading = [], [], [-1], -1
    for n, line in enumerate(lines):
        while stack[-1] >= 0 and lines[stack[-1]].depth >= line.depth:
            stack.pop()
        heading = n if line.head.startswith("heading") else heading
        parents.append(stack[-1])
        headings.append(heading)
        stack.append(n)
    return parents, headings


def url_matches(pattern: str, url: str) -> bool:
    """Each part between the stars must be in the URL, in order."""
    position = 0
    for part in re.split(r"\*+", pattern.strip()):
        position = url.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return True
