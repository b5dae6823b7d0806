import pytest

from tests.vault.bank import PASSWORD, SEED, USER


@pytest.fixture
def boss(stack, workspace):
    """An admin, on the other replica."""
    return stack.sdk(workspace.admin_key, replica=1)


@pytest.fixture
def credential(boss, site):
    totp = f"otpauth://totp/Bank:ada?secret={SEED}&issuer=The%20Bank"
    fields = {"username": USER, "password": PASSWORD, "totp": totp, "api_token": "tok_9f8e7d6c5b4a"}
    return boss.credentials.create("Bank", origins=[site.origin], fields=fields)


@pytest.fixture
def start(client, site):
    """Opens some HTML in a new session, which the workspace closes."""

    def open_page(html, *, other=False, **options):
        return client.sessions.create(site.page(html, other=other), **{"tier": "shared", "record": False} | options)

    return open_page
