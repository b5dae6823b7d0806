"""`cellwright extensions`."""

from pathlib import Path

from cyclopts import App

from cellwright.text import quoted
from cellwright_cli.call import PLAIN, Call, when
from cellwright_wire.extensions import Extension

app = App(name="extensions", help="Browser extensions. `cellwright open --extension ID` starts a session with one.")


@app.default
@app.command(name="list")
def list_extensions(*, call: Call = PLAIN) -> None:
    """List the workspace's extensions."""
    with call.client() as client:
        call.show_all(client.extensions.list(), _line, "There are no extensions.")


@app.command
def upload(path: Path, *, call: Call = PLAIN) -> None:
    """Upload a zip, a .crx or an unpacked folder. It needs an admin's key."""
    with call.client() as client:
        extension = client.extensions.upload(path)
    call.show(extension, _line(extension))


@app.command
def delete(extension_id: str, *, call: Call = PLAIN) -> None:
    """Delete an extension. Sessions that have it keep it until they end. It needs an admin's key."""
    with call.client() as client:
        extension = client.extensions.get(extension_id)
        client.extensions.delete(extension.id)
    call.show(extension, f"Deleted {quoted(extension.name)}.")


def _line(extension: Extension) -> str:
    return f"{extension.id}  {when(extension.updated_at)}  {quoted(extension.name)} {extension.version}"
