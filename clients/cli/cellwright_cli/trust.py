"""Commands for the vault and for approvals."""

import getpass
import sys

from cyclopts import App

from cellwright import Cellwright
from cellwright.rendering import quoted, render_approval, render_credential
from cellwright_cli.current import printable
from cellwright_wire.approvals import ApprovalStatus

credentials = App(name="credentials", help="The vault's logins. Adding and deleting need an admin's key.")
approvals = App(name="approvals", help="Actions that wait for a person. Deciding needs a reviewer's key.")


@credentials.default
def list_credentials() -> None:
    for credential in Cellwright().credentials.list():
        print(printable(render_credential(credential)))


@credentials.command
def add(
    name: str,
    *origins: str,
    field: tuple[str, ...] = ("username", "password"),
    require_approval: bool = False,
    allow_scripts: bool = False,
) -> None:
    """Ask for each field's value, or read them from standard input, one a line. No value is ever an argument."""
    values = {one: getpass.getpass(f"{one}: ") if sys.stdin.isatty() else sys.stdin.readline() for one in field}
    made = Cellwright().credentials.create(
        name, origins=origins, fields=values, require_approval=require_approval, allow_scripts=allow_scripts
    )
    print(printable(render_credential(made)))


@credentials.command
def delete(name: str) -> None:
    print(printable(f"Deleted {Cellwright().credentials.delete(name).name}."))


@approvals.default
def list_approvals(*, status: ApprovalStatus = "pending") -> None:
    for approval in Cellwright().approvals.list(status=status):
        print(printable(f"{approval.id}  {approval.summary}  {quoted(approval.url)}"))


@approvals.command
def wait(approval_id: str) -> None:
    """Wait for the decision, and print what the action did. Exits 1 unless it ran and worked."""
    approval = Cellwright().approvals.wait(approval_id)
    print(printable(render_approval(approval)))
    sys.exit(not (approval.step and approval.step.ok))


@approvals.command
def approve(approval_id: str, *, note: str | None = None) -> None:
    print(printable(render_approval(Cellwright().approvals.approve(approval_id, note))))


@approvals.command
def deny(approval_id: str, *, note: str | None = None) -> None:
    print(printable(render_approval(Cellwright().approvals.deny(approval_id, note))))
