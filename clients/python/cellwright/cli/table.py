"""The browsing commands, and their arguments.

Those that run one action name its type, and their arguments are its fields. The server checks them against its model.
"""

from cellwright.cli.parser import Argument, Command

_JSON = Argument("--json", action="store_true", help="Print the API's reply as JSON.")
_SESSION = Argument(
    "--session", "-s", help="Default: CELLWRIGHT_SESSION, or the session last opened from this folder or one above it."
)
_TARGET = """A ref from a snapshot, a role and name such as 'button "Edit" in "Tea"', or a CSS selector."""
_WHERE = Argument("where", help=_TARGET)
_MAYBE_WHERE = Argument("where", nargs="?", help=_TARGET)
_REF = Argument("--ref", help="Only this element and what is in it.")
_ENTER = Argument("--enter", action="store_true", help="Then press Enter.")
_CURSOR = Argument("--cursor", help="Continue from where the last reply stopped.")
_MAX_CHARS = Argument("--max-chars", type=int, help="The most characters to print. A cursor gives the rest.")
_MAIN_CONTENT = Argument("--main-content", action="store_true", help="Leave out navigation, banners and footers.")
_FULL_PAGE = Argument("--full-page", action="store_true", help="Capture the whole page, and not only the viewport.")
_FORMATS = ["markdown", "text", "html", "links", "screenshot", "pdf"]


def _on_session(summary: str, function: str, *arguments: Argument, **given: object) -> Command:
    return Command(summary, function, *arguments, _SESSION, _JSON, **given)


def _action(summary: str, kind: str, *arguments: Argument) -> Command:
    return _on_session(summary, "actions:run_action", *arguments, type=kind)


def _listing(summary: str) -> Command:
    status = Argument(
        "--status",
        choices=["open", "running", "sleeping", "closing", "closed", "all"],
        help="Default: the open ones. If another filter is given, all of them.",
    )
    return Command(
        summary,
        "session_commands:list_sessions",
        status,
        Argument("--failed", action="store_true", help="Only those in which a step or the browser failed."),
        Argument("--from", dest="start", help="Created on this date or since, such as 2026-03-01. It is in UTC."),
        Argument(
            "--to",
            dest="end",
            help="The end of the period. A date includes that whole day, and a time excludes that moment.",
        ),
        Argument("--limit", type=int, default=50, help="How many to list."),
        _JSON,
    )


COMMANDS = {
    "open": Command(
        "Start a session at a URL, and print its snapshot. Later commands in this folder use that session.",
        "session_commands:open_page",
        Argument("url", nargs="?", default="about:blank"),
        Argument("--profile", help="A saved login to use and update."),
        Argument("--extension", action="append", dest="extensions", help="An uploaded extension's id. Repeatable."),
        Argument("--browser", choices=["shell", "full"], help="Default: full with extensions, and else shell."),
        Argument("--viewport", help="Such as 1280x720."),
        Argument("--device", help="iphone, ipad, android or android_tablet."),
        Argument("--geolocation", help="Such as 59.91,10.75."),
        Argument("--color-scheme", choices=["light", "dark"]),
        Argument("--locale", help="A language tag, such as fr-FR."),
        Argument("--timezone", help="A time zone, such as Europe/Paris."),
        Argument("--idle-timeout-s", type=int, help="The seconds without a command after which it is idle."),
        Argument(
            "--on-idle",
            choices=["sleep", "close"],
            default="sleep",
            help="What happens when it is idle. If it sleeps, the next command wakes it.",
        ),
        Argument(
            "--durable",
            action="store_true",
            help="Keep a copy off its node, so that it survives the loss of that host.",
        ),
        Argument(
            "--policy", default="{}", help="A policy, as JSON. It can only tighten those of the key and the workspace."
        ),
        _JSON,
    ),
    "goto": _action("Go to a URL.", "navigate", Argument("url")),
    "ask": _on_session(
        "Ask a person for help, and wait for the answer.",
        "handoffs:ask",
        Argument("message", any_text=True, help="What the person should do."),
        Argument("--expires-in-s", type=int, help="How long to wait for an answer. Default: 900."),
    ),
    "back": _action("Go back a page.", "back"),
    "snapshot": _on_session(
        "Print the page as roles, names and refs.",
        "actions:snapshot",
        Argument("--find", help="Search the whole page for this text."),
        _REF,
        Argument("--full", action="store_true", help="Read from the top, with lists, paragraphs and addresses."),
        _CURSOR,
        _MAX_CHARS,
    ),
    "click": _action(
        "Click a ref or a selector.",
        "click",
        _WHERE,
        Argument("--count", type=int, default=1, help="Give 2 for a double click."),
    ),
    "fill": _action("Replace the text in a field.", "fill", _WHERE, Argument("text", any_text=True), _ENTER),
    "type": _action(
        "Type text, one key press at a time.", "type", Argument("text", any_text=True), _MAYBE_WHERE, _ENTER
    ),
    "insert-text": _action(
        "Insert text at the caret exactly as given, with no key presses.",
        "insert_text",
        Argument("text", any_text=True),
        _MAYBE_WHERE,
    ),
    "hover": _action("Move the mouse onto something.", "hover", _WHERE),
    "drag": _on_session("Drag one thing onto another.", "actions:drag", _WHERE, Argument("to", help=_TARGET)),
    "clipboard": _action(
        "Print the session's clipboard, or set it.", "clipboard", Argument("text", nargs="?", any_text=True)
    ),
    "authenticate": _action(
        "Answer an HTTP sign-in from the vault.", "authenticate", Argument("credential", help="Its name in the vault.")
    ),
    "fill-credential": _action(
        "Fill in a value from the vault, such as its username, password or totp.",
        "fill_credential",
        _WHERE,
        Argument("credential", help="Its name in the vault."),
        Argument("field"),
        _ENTER,
    ),
    "check": _action(
        "Tick a box, or clear it with --off.",
        "check",
        _WHERE,
        Argument("--off", action="store_false", dest="checked", help="Clear it."),
    ),
    "press": _action("Press a key, such as Enter or Control+a.", "press", Argument("key", any_text=True), _MAYBE_WHERE),
    "select": _action(
        "Choose options in a select.",
        "select",
        _WHERE,
        Argument("options", nargs="*", help="The label or the value of each option."),
    ),
    "scroll": _action(
        "Scroll the page, or a pane.",
        "scroll",
        Argument("dy", nargs="?", type=float, default=600, help="Pixels down. A negative number goes up."),
        _MAYBE_WHERE,
        Argument("--dx", type=float, default=0, help="Pixels to the right."),
    ),
    "upload": _on_session(
        "Give local files to a file input.", "session_commands:upload", _WHERE, Argument("paths", nargs="*")
    ),
    "wait": _action(
        "Wait for text, an element, a URL or a download.",
        "wait",
        Argument("text", nargs="?", any_text=True),
        Argument("--text-gone", help="Wait until this text has gone."),
        Argument("--selector", help="Wait for an element that matches this CSS selector."),
        Argument("--url", help="Wait until the page's URL has this text."),
        Argument("--download", action="store_true", default=None, help="Wait until a download is complete."),
    ),
    "evaluate": _on_session(
        "Run JavaScript in the page, and print its result as JSON.",
        "actions:evaluate",
        Argument("expression", any_text=True),
    ),
    "extract": _on_session(
        "Print an element's text, or a list's rows as JSON Lines or CSV. Exits 1 if it could not reach the end.",
        "extract:extract",
        _MAYBE_WHERE,
        Argument("--rows", action="store_true", help="Read a table, a grid or repeated cards, scrolling as needed."),
        Argument(
            "--field", action="append", help="NAME=SELECTOR within a row, or NAME=SELECTOR@ATTRIBUTE. Repeatable."
        ),
        Argument("--next", help="The ref or selector that leads to the next page."),
        Argument("--max-rows", type=int, default=10_000, help="Stop after this many rows."),
        _CURSOR,
        Argument("--format", "-f", choices=["jsonl", "csv"], help="Default: by the suffix of --out, or else jsonl."),
        Argument("--out", "-o", help="Write to this file."),
    ),
    "network": _on_session(
        "List the session's requests, or print the response body of the one with this id.",
        "extract:network",
        Argument("id", nargs="?", type=int),
    ),
    "act": _on_session(
        "Run any actions, given as JSON.",
        "actions:act",
        Argument("actions", any_text=True, help="One action, or a list of them. Use - for standard input."),
    ),
    "content": _on_session(
        "Print the page as Markdown, text or HTML.",
        "actions:content",
        Argument("--format", default="markdown", choices=_FORMATS[:3]),
        _REF,
        _MAIN_CONTENT,
        _CURSOR,
        _MAX_CHARS,
    ),
    "screenshot": _on_session(
        "Save a picture of the page as .png, .jpg or .webp, or print it to .pdf.",
        "session_commands:screenshot",
        Argument("path", nargs="?", default="screenshot.png"),
        _REF,
        Argument("--labels", action="store_true", help="Draw each ref on its element."),
        _FULL_PAGE,
    ),
    "download": _on_session(
        "List the session's files, or save the one with this id.",
        "session_commands:download",
        Argument("file", nargs="?"),
        Argument("path", nargs="?", default="."),
    ),
    "fork": _on_session(
        "Start a session in the state that this one has now, or had after a step. Later commands use the new one.",
        "session_commands:fork",
        Argument("seq", nargs="?", type=int, help="The step's number, as `cellwright recording` lists it."),
        Argument("--url", help="Open this in place of the original's tabs."),
    ),
    "list": _listing("List sessions."),
    "sessions": _listing("The same as `list`."),
    "sleep": _on_session(
        "Save a session and free its browser. The next command wakes it.",
        "actions:sleep",
        Argument("session_id", nargs="?", help="Default: the current session."),
    ),
    "warm": Command(
        "Have browsers started ahead of a burst of sessions.",
        "session_commands:warm",
        Argument("count", type=int, help="How many browsers to start."),
        Argument("--for-s", type=int, help="How long to keep them ready. Default: 300."),
        Argument("--region", help="The region to start them in."),
        _JSON,
    ),
    "close": _on_session(
        "End a session.", "actions:close", Argument("session_id", nargs="?", help="Default: the current session.")
    ),
    "scrape": Command(
        "Turn one URL, or thousands, into Markdown and more. Several print a line of JSON each. Exits 1 if any failed.",
        "scrape:scrape",
        Argument("urls", nargs="*"),
        Argument("--input", "-i", help="A UTF-8 file with one URL a line, or a CSV file with a `url` column, or -."),
        Argument("--format", "-f", action="append", choices=_FORMATS, help="Default: markdown. Repeatable."),
        Argument("--out", "-o", help="Write a file for each page and format into this folder."),
        _MAIN_CONTENT,
        _FULL_PAGE,
        Argument("--wait-for", help="A CSS selector to wait for."),
        Argument("--profile", help="Use this saved login."),
        Argument("--concurrency", type=int, default=8, help="How many pages to load at once."),
        Argument("--timeout-ms", type=int, help="The time limit for each page."),
        _JSON,
    ),
    "crawl": Command(
        "Save a whole site's pages into a folder. Run it again to resume. Exits 1 if the crawl failed.",
        "crawl:crawl",
        Argument("urls", nargs="+"),
        Argument("--out", "-o", help="The folder. Without it, each page is printed as a line of JSON."),
        Argument("--max-pages", type=int, help="Default: 1,000."),
        Argument("--max-depth", type=int, help="How many links away from the URLs to go."),
        Argument("--include", action="append", help="Crawl only addresses that match, such as /docs/*. Repeatable."),
        Argument("--exclude", action="append", help="Skip addresses that match this pattern. Repeatable."),
        Argument("--format", "-f", action="append", choices=_FORMATS, help="Default: markdown. Repeatable."),
        Argument("--links-only", action="store_true", help="Map the site: list its addresses, and keep no content."),
        _MAIN_CONTENT,
        Argument("--profile", help="Use this saved login."),
        Argument(
            "--ignore-robots", action="store_true", help="Ignore robots.txt. Use this only for a site of your own."
        ),
        Argument("--concurrency", type=int, help="How many pages to load at once."),
        Argument("--requests-per-s", type=float, help="Pages a second for each host. Default: 20."),
    ),
    "mcp": Command(
        "Serve the MCP tools over stdio. Its sessions outlast it, and sleep when they are idle.",
        "mcp:mcp",
        Argument(
            "--allow-path",
            action="append",
            help="A folder that uploads may come from and downloads go to, besides the working and temporary ones.",
        ),
    ),
}
