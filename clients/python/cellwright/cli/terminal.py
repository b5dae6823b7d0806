"""Text that is safe to print."""


def printable(text: str) -> str:
    """A page's text must not reach the terminal as its escape sequences."""
    return text.translate(dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)], "\ufffd"))
