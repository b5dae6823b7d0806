"""The `cellwright` command, and those of its subcommands that drive a browser.

Coding agents run it for every step, so what an action needs is in `main.py`, `parser.py`, `table.py`, `actions.py` and
`request.py`, which import no library that is slow to load: not pydantic or httpx2, nor even `typing` or `pathlib`.
"""
