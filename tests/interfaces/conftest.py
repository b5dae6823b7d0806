import io
import sys

import pytest

from cellwright import Cellwright
from cellwright.cli.main import main
from cellwright.config import Local
from cellwright_cli.embedded.client_settings import save_local
from cellwright_cli.embedded.home import Home


@pytest.fixture
def run(stack, workspace, tmp_path, monkeypatch, capsys, request):
    def closed_later(client, *arguments, start=Cellwright.__init__, **options):
        """A command leaves its connections to the end of its process, which here goes on."""
        start(client, *arguments, **options)
        request.addfinalizer(client.close)

    monkeypatch.setattr(Cellwright, "__init__", closed_later)
    """As if `cellwright up` had made this workspace."""
    for name in ("CELLWRIGHT_URL", "CELLWRIGHT_API_KEY", "CELLWRIGHT_SESSION"):
        monkeypatch.delenv(name, raising=False)
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.chdir(tmp_path)
    home = Home(tmp_path / "data")
    home.saved.admin_key = workspace.admin_key
    home.save()
    save_local(Local(stack.url, workspace.api_key, str(home.folder)))

    def command(*arguments, fails=False, typed=""):
        monkeypatch.setattr(sys, "argv", ["cellwright", *arguments])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        status = None
        try:
            main()
        except SystemExit as stop:
            status = stop.code
        printed = "".join(capsys.readouterr()) + (status if isinstance(status, str) else "")
        assert bool(status) == fails, printed
        return printed

    return command
