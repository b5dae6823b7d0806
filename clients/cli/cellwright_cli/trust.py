"""Commands for the vault, approvals, keys and the workspace's policy."""

import getpass
import sys

from cyclopts import App

from cellwright.cli.arguments import json_object
from cellwright.cli.failure import CommandError
from cellwright.text import quoted, render_approval, render_credential
from cellwright_cli.call import PLAIN, Call, when
from cellwright_wire.approvals import Approval, ApprovalStatus
from cellwright_wire.keys import ApiKey

credentials = App(name="credentials", help="The vault's logins. Adding and deleting need an admin's key.")
approvals = App(name="approvals", help="Actions that wait for a person. Deciding needs a reviewer's key.")
keys = App(name="keys", help="API keys. These need an admin's key.")


@credentials.default
@credentials.command(name="list")
def list_credentials(*, call: Call = PLAIN) -> None:
    """List the logins, without their values."""
    with call.client() as client:
        call.show_all(client.credentials.list(), render_credential, "The vault holds no login for this key.")


@credentials.command
def add(
    name: str,
    *origins: str,
    field: tuple[str, ...] = ("username", "password"),
    require_approval: bool = False,
    allow_scripts: bool = False,
    call: Call = PLAIN,
) -> None:
    """Ask for each field's value, or read them from standard input, one a line. No value is ever an argument.

    Parameters
    ----------
    origins
        The sites that it may be filled into, such as shop.example or localhost:3000.
    field
        A field to ask for, such as totp. Repeatable.
    require_approval
        Hold each fill for a person.
    allow_scripts
        Also fill it in sessions that run scripts, which can then read it.
    """
    if not origins:
        raise CommandError("Give the site that it is for, as in `cellwright credentials add shop shop.example`.")
    with call.client() as client:
        values = {one: getpass.getpass(f"{one}: ") if sys.stdin.isatty() else sys.stdin.readline() for one in field}
        made = client.credentials.create(
            name, origins=origins, fields=values, require_approval=require_approval, allow_scripts=allow_scripts
        )
    call.show(made, render_credential(made))


@credentials.command
def delete(name: str, *, call: Call = PLAIN) -> None:
    """Delete a login."""
    with call.client() as client:
        deleted = client.credentials.delete(name)
    call.show(deleted, f"Deleted {deleted.name}.")


@approvals.default
@approvals.command(name="list")
def list_approvals(*, status: ApprovalStatus = "pending", call: Call = PLAIN) -> None:
    """List held actions, each with the values of its form."""
    with call.client() as client:
        call.show_all(client.approvals.list(status=status), _approval_lines, f"No approval is {status}.")


@approvals.command
def wait(approval_id: str, *, call: Call = PLAIN) -> None:
    """Wait for the decision, and print what the action did. Exits 1 unless it ran and worked."""
    with call.client() as client:
        approval = client.approvals.wait(approval_id)
    call.show(approval, render_approval(approval))
    sys.exit(not (approval.step and approval.step.ok))


@approvals.command
def approve(approval_id: str, *, note: str | None = None, call: Call = PLAIN) -> None:
    """Run the held action, once."""
    with call.client() as client:
        approval = client.approvals.approve(approval_id, note)
    call.show(approval, render_approval(approval))


@approvals.command
def deny(approval_id: str, *, note: str | None = None, call: Call = PLAIN) -> None:
    """Refuse the held action. The agent is given the note."""
    with call.client() as client:
        approval = client.approvals.deny(approval_id, note)
    call.show(approval, render_approval(approval))


@keys.default
@keys.command(name="list")
def list_keys(*, call: Call = PLAIN) -> None:
    """List the keys."""
    with call.client() as client:
        call.show_all(client.keys.list(), _key_line, "There are no keys.")


@keys.command
def create(name: str, *, scope: list[str] | None = None, policy: str = "{}", call: Call = PLAIN) -> None:
    """Make a key, and print it this once. The key that makes it cannot decide its approvals.

    Parameters
    ----------
    scope
        Repeatable. Default: an agent's scopes.
    policy
        As JSON, such as '{"allow_domains": ["*.example.com"]}'.
    """
    with call.client() as client:
        made = client.keys.create(name, scopes=scope, policy=json_object(policy, "--policy"))
    call.show(made, made.key)


@keys.command
def revoke(key_id: str, *, call: Call = PLAIN) -> None:
    """Revoke a key, and every key made from it."""
    with call.client() as client:
        revoked = client.keys.revoke(key_id)
    call.show(revoked, _key_line(revoked))


def policy(changes: str | None = None, /, *, call: Call = PLAIN) -> None:
    """Print the workspace's policy, or change it for the sessions that start from now on.

    Parameters
    ----------
    changes
        As JSON, such as '{"approvals": "destructive"}'. Fields that are left out stay, and null resets one.
    """
    with call.client() as client:
        current = client.workspace.get().policy
        if changes is not None:
            merged = current.model_dump() | json_object(changes, "The policy")
            wanted = {name: value for name, value in merged.items() if value is not None}
            current = client.workspace.update(policy=wanted).policy
    call.show(current, current.model_dump_json(exclude_defaults=True))


def _approval_lines(approval: Approval) -> str:
    form = "".join(f"\n    {': '.join(map(quoted, field))}" for field in approval.form)
    return f"{approval.id}  {approval.summary}  {quoted(approval.url)}{form}"


def _key_line(key: ApiKey) -> str:
    return f"{key.id}  {when(key.created_at)}  {quoted(key.name)}{'  revoked' * bool(key.revoked_at)}"
