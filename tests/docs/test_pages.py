"""The snippets and links of the manual and the README agree with the code. Nothing here needs a server."""

import ast
import inspect
import json
import re
import shlex
import typing
from pathlib import Path

import pytest

import cellwright
from cellwright._sync.session import Session
from cellwright._sync.tools import Toolbox
from cellwright.cli.table import COMMANDS
from cellwright_cli.main import create_app
from tests.harness.snippets import snippets

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SHELL_OPERATORS = {"|", ">", "<", "&&", ";"}


def blocks(*languages):
    return [
        pytest.param(code, id=f"{page.relative_to(ROOT)}:{number}")
        for page in PAGES
        for number, (_, language, code) in enumerate(snippets(page))
        if language in languages
    ]


def command_lines():
    """Those in blocks, and those in the text that have an option. The others there only name a command."""
    in_blocks = re.compile(r"^(?:\$ |docker compose exec \w+ )?cellwright (.*)", re.MULTILINE)
    lines = [line for block in blocks("sh", "console") for line in in_blocks.findall(block.values[0])]
    lines += [line for page in PAGES for line in re.findall(r"`cellwright ([a-z][^`]* --[^`]*)`", page.read_text())]
    return sorted(set(lines))


@pytest.fixture(scope="module")
def names():
    """What the docs' usual variables hold."""
    with cellwright.Cellwright("http://127.0.0.1:8700", "cw_unused") as client:
        clients = dict.fromkeys(["client", "admin", "agent", "reviewer", "app"], client)
        yield clients | {"session": Session, "retry": Session, "tools": Toolbox, "Cellwright": cellwright.Cellwright}


def resolve(node, names):
    """The SDK's object that an expression stands for, or None if it is someone else's."""
    match node:
        case ast.Name(id=name):
            return names.get(name)
        case ast.Call(func=ast.Name(id="Cellwright" | "AsyncCellwright")):
            return names["client"]
        case ast.Call(func=function) if callable(method := resolve(function, names)):
            returned = inspect.signature(method).return_annotation
            return Session if returned in (Session, "Session") else None
        case ast.Attribute(value=value, attr=name) if (owner := resolve(value, names)) is not None:
            if inspect.isclass(owner) and re.search(rf"self\.{name}\b[^=\n]* = ", class_source(owner)):
                return None
            found = getattr(owner, name)
            return None if isinstance(found, property) else found
    return None


def class_source(cls):
    return "".join(inspect.getsource(base) for base in cls.__mro__ if base.__module__.startswith("cellwright"))


def keywords_of(function):
    """None if it takes any keyword."""
    taken = set()
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is not parameter.VAR_KEYWORD:
            taken.add(name)
        elif typing.get_origin(parameter.annotation) is typing.Unpack:
            taken |= set(typing.get_args(parameter.annotation)[0].__annotations__)
        else:
            return None
    return taken


def check_python(code, names):
    if "Agent(" in code or "create_agent(" in code:  # There, `agent` is the framework's.
        names = names | {"agent": None}
    for node in ast.walk(ast.parse(code)):
        resolve(node, names)
        if isinstance(node, ast.ImportFrom) and node.module == "cellwright":
            assert {alias.name for alias in node.names} <= set(dir(cellwright)) | set(cellwright.__all__)
        if isinstance(node, ast.Call) and callable(function := resolve(node.func, names)):
            taken = keywords_of(function)
            assert taken is None or {keyword.arg for keyword in node.keywords if keyword.arg} <= taken


@pytest.mark.parametrize("code", blocks("python"))
def test_python_uses_only_what_the_sdk_has(code, names):
    check_python(code, names)


@pytest.mark.parametrize(
    "code", ["session.tap('e1')", "client.sessions.create(colour='red')", "Cellwright().sessions.get('x').tap()"]
)
def test_a_mistake_in_python_is_noticed(code, names):
    with pytest.raises((AssertionError, AttributeError)):
        check_python(code, names)


@pytest.mark.parametrize("line", command_lines())
def test_the_command_line_is_accepted(line):
    name, *words = shlex.split(line, comments=True)
    words = [word for word in words if word != "--help"]  # It would exit.
    words = words[: next((place for place, word in enumerate(words) if word in SHELL_OPERATORS), None)]
    if name in COMMANDS:
        COMMANDS[name].parse(name, words)
    else:
        create_app().parse_args([name, *words], exit_on_error=False, print_error=False)


@pytest.mark.parametrize("code", blocks("json"))
def test_json_parses(code):
    json.loads(code)


@pytest.mark.parametrize("name", ["README.md", "CHANGELOG.md", "examples/README.md"])
def test_relative_links_resolve(name):
    """The site's build checks the links inside docs/."""
    page = ROOT / name
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []
