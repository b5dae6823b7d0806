"""What the Python SDK makes of the slips that people make."""

import pytest

from cellwright import AuthenticationError, Cellwright, CellwrightError, InvalidRequestError
from cellwright.config import Local, load_config
from cellwright_cli.embedded.client_settings import save_local


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("localhost:8700", "http://localhost:8700"),
        (" cw.test/ ", "https://cw.test"),
        ("https://cw.test/v1/", "https://cw.test"),
        ("https://cw.test/team/mcp", "https://cw.test/team"),
        ("http://127.0.0.1:8700/console/sessions", "http://127.0.0.1:8700"),
        ("http://console", "http://console"),
    ],
)
def test_the_servers_url(typed, meant):
    assert load_config(typed, "cw_key").url == meant


def test_the_saved_key_goes_only_to_the_saved_server(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.delenv("CELLWRIGHT_API_KEY", raising=False)
    save_local(Local("http://127.0.0.1:8700", "cw_saved", str(tmp_path)))
    assert load_config("localhost:8700").api_key == "cw_saved"
    with pytest.raises(AuthenticationError, match="no API key for http://localhost:8701"):
        load_config("localhost:8701")


def test_a_key_that_was_copied_cut_short():
    with pytest.raises(AuthenticationError, match="Copy it again"):
        load_config("cw.test", "cw_abc…")


def test_a_url_that_is_some_other_site(site):
    site.page("<h1>A shop</h1>", "/v1/*")
    with Cellwright(site.origin, "cw_key") as client, pytest.raises(CellwrightError, match="Check the server's URL"):
        client.sessions.create()


@pytest.mark.parametrize("name", ["", ".", ".."])
def test_an_id_cannot_name_another_route(site, name):
    with Cellwright(site.origin, "cw_key") as client, pytest.raises(InvalidRequestError):
        client.webhooks.delete(name)
    assert site.requests == []


def test_a_profile_by_its_name_alone(client):
    with client.sessions.create(profile="shop", tier="shared") as session:
        assert (session.info.profile.name, session.info.profile.save) == ("shop", True)


def test_a_role_in_capitals_is_found(client, site):
    steps = [
        {"type": "navigate", "url": site.page("<input aria-label=Name>")},
        {"type": "fill", "target": {"role": "TextBox", "name": "Name"}, "text": "Ada"},
    ]
    client.routines.create("Fill", steps=steps)
    assert client.routines.run("Fill", session={"tier": "shared"}).steps[1].healed == []
