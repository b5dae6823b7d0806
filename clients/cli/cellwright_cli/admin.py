"""`cellwright admin`: what the operator does directly on the stores, with no API key."""

import json as jsonlib
import os
from pathlib import Path

import uvloop
from cyclopts import App
from pydantic import SecretStr, TypeAdapter
from sqlalchemy import Connection

from cellwright.cli.failure import CommandError
from cellwright.config import Local, load_local
from cellwright_cli.embedded import first_run
from cellwright_cli.embedded.client_settings import save_local
from cellwright_cli.embedded.first_run import (
    ADMIN_KEY,
    AGENT_KEY,
    EVERY_ACCESS,
    Access,
    how_to_restore,
    lost_access,
    operator_key,
)
from cellwright_cli.embedded.home import Home
from cellwright_cli.operator import DataDir, on_plane
from cellwright_core.domains.accounts.links import link_url
from cellwright_core.domains.billing.catalog import set_up_catalog
from cellwright_core.domains.billing.repository import grant_plan
from cellwright_core.domains.billing.stripe_client import with_stripe
from cellwright_core.domains.callers.identity import the_operator
from cellwright_core.domains.teams.invitations import add_invitation
from cellwright_core.infra.nodes.records import issue_node_credential
from cellwright_core.infra.settings import EnvSettings
from cellwright_core.plane import Plane
from cellwright_core.workflows.accounts import operators
from cellwright_plumbing.tokens import Signer
from cellwright_protocol.nodes import NodeBinding
from cellwright_wire.accounts import EmailRequest
from cellwright_wire.base import Name
from cellwright_wire.billing import PlanChoice
from cellwright_wire.fleet import Mode
from cellwright_wire.scopes import Role
from cellwright_wire.teams import InvitationOptions

app = App(
    name="admin", help="The operator's commands. They use --data-dir, or else the plane's CELLWRIGHT_* variables."
)


_RESTORED: dict[Access, str] = {
    "owner": f"{operators.LOCAL_OWNER} is an owner again. `cellwright admin sign-in-link` prints its link.",
    "admin-key": "Made a new admin's key, which --admin uses and `cellwright admin key` prints.",
    "agent-key": "Made a new agent's key, which the CLI, the SDK and MCP find by themselves.",
}


class SigningSettings(EnvSettings):
    secret: SecretStr


@app.command
def create_workspace(
    name: str, *, data_dir: DataDir = None, max_sessions: int | None = None, json: bool = False
) -> None:
    """Make a workspace, with a key for agents and a key that has every scope.

    Parameters
    ----------
    max_sessions
        The most sessions that it may run at once.
    """
    name = TypeAdapter(Name).validate_python(name)

    def create(conn: Connection) -> dict[str, str]:
        workspace = operators.create_operator_workspace(conn, name, max_sessions)
        agent, admin = (operator_key(conn, workspace.id, options) for options in (AGENT_KEY, ADMIN_KEY))
        return {"id": workspace.id, "api_key": agent, "admin_key": admin}

    made = on_plane(data_dir, lambda plane: plane.db.write(create), found=True)
    print(jsonlib.dumps(made) if json else "\n".join(f"{label:10} {value}" for label, value in made.items()))


@app.command
def invite(email: str, *, workspace: str, role: Role = "owner", data_dir: DataDir = None) -> None:
    """Print a link that lets someone join a workspace, as its first owner for example.

    Parameters
    ----------
    workspace
        Its id, as create-workspace printed it.
    """
    options = InvitationOptions(email=email, role=role)

    async def work(plane: Plane) -> str:
        return link_url(
            plane.signer,
            plane.settings,
            await plane.db.write(add_invitation, the_operator(workspace), options, mail=False),
        )

    _link_to_running_stack(data_dir)
    print(on_plane(data_dir, work))


@app.command
def sign_in_link(email: str = operators.LOCAL_OWNER, *, data_dir: DataDir = None) -> None:
    """Print a link that signs in to an account once. By default, to the account that `up` made."""
    email = EmailRequest(email=email).email

    async def work(plane: Plane) -> str:
        return link_url(plane.signer, plane.settings, await plane.db.write(operators.sign_in_link, email))

    _link_to_running_stack(data_dir)
    print(on_plane(data_dir, work))


@app.command
def key(*, data_dir: DataDir = None) -> None:
    """Print the admin's key that `up` made. It has every scope, so keep it from agents."""
    home = Home.existing(data_dir)
    if not home.saved.admin_key:
        raise CommandError("This installation has no admin's key yet. Run `cellwright up`.")
    if "admin-key" in on_plane(home.folder, lambda plane: plane.db.read(lost_access, home.saved)):
        raise CommandError(how_to_restore("admin-key"))
    print(home.saved.admin_key)


@app.command
def restore_access(*what: Access, data_dir: DataDir = None) -> None:
    """Make anew what `up` made and has since been removed, and say so in the audit log.

    Old keys stay revoked, and old sign-ins stay ended. A deleted default workspace is replaced by an empty one.

    Parameters
    ----------
    what
        Default: all three.
    """
    home = Home.existing(data_dir)
    before = home.saved.workspace_id
    restored = on_plane(
        home.folder, lambda plane: plane.db.write(first_run.restore_access, home.saved, what or EVERY_ACCESS)
    )
    home.save()
    if (local := load_local()) and Path(local.data_dir) == home.folder:
        save_local(Local(local.url, home.saved.api_key or "", local.data_dir))
    if home.saved.workspace_id != before:
        print(f"Made a new default workspace, {home.saved.workspace_id}.")
    print("\n".join(_RESTORED[access] for access in restored) or "Nothing had been removed, so nothing has changed.")


@app.command
def set_operator(email: str, *, off: bool = False, data_dir: DataDir = None) -> None:
    """Let an account see the fleet, and make workspaces that may use self-mode nodes."""
    email = EmailRequest(email=email).email
    on_plane(data_dir, lambda plane: plane.db.write(operators.set_operator, email, operator=not off))
    print(f"{email} is {'not ' * off}an operator.")


@app.command
def set_plan(workspace: str, plan: str, *, data_dir: DataDir = None) -> None:
    """Put a workspace on one of CELLWRIGHT_PLANS for free. A plan that it pays for still wins."""
    plan = PlanChoice(plan=plan).plan
    on_plane(data_dir, lambda plane: plane.db.write(grant_plan, workspace, plan))
    print(f"{workspace} is on the {plan} plan.")


@app.command
def stripe_setup() -> None:
    """Create the products, prices, meter and billing portal of CELLWRIGHT_PLANS in Stripe. Safe to repeat."""
    made = uvloop.run(with_stripe(set_up_catalog))
    print(f"Created {', '.join(made)}." if made else "Stripe's prices are up to date.")


@app.command
def node_credential(
    node_id: str,
    *,
    endpoint: str,
    fingerprint: str | None = None,
    mode: Mode = "hosted",
    region: str = "default",
    warm: int = 2,
    capacity: int | None = None,
) -> None:
    """Print the credential that binds a node to these values. It needs only CELLWRIGHT_SECRET.

    Parameters
    ----------
    endpoint
        Where the plane reaches the node, such as https://10.0.0.5:8701.
    fingerprint
        The SHA-256 of the node's certificate.
    region
        The name by which sessions ask for this node's place.
    warm
        How many browsers the node keeps ready.
    capacity
        How many isolated sessions it takes. Default: as many as its cores and memory allow.
    """
    binding = NodeBinding(
        id=node_id,
        endpoint=endpoint,
        fingerprint=fingerprint and fingerprint.strip().replace(":", "").lower(),
        mode=mode,
        region=region,
        warm=warm,
        capacity=capacity,
    )
    print(issue_node_credential(Signer(SigningSettings().secret.get_secret_value()), binding))


@app.command
def rotate_root_key(*, data_dir: DataDir = None) -> None:
    """Make a new root key, and wrap every workspace's data key with it. Nothing has to stop."""
    version, count = on_plane(data_dir, lambda plane: plane.secrets.rotate_root_key())
    print(f"Root key {version} now wraps {count} data keys.")


def _link_to_running_stack(data_dir: Path | None) -> None:
    """`up` chooses its port as it starts, so links take their origin from what it noted."""
    if data_dir is not None or "CELLWRIGHT_SECRET" not in os.environ:
        running = Home(data_dir).folder / "up.json"
        if not running.exists():
            raise CommandError("Cellwright is not running from this data folder. Start it with `cellwright up`.")
        os.environ["CELLWRIGHT_SELF_URL"] = jsonlib.loads(running.read_text())["url"]
