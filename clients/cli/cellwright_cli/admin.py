"""`cellwright admin`: what the operator does directly on the stores, with no API key."""

import json as jsonlib
from pathlib import Path

from cyclopts import App
from pydantic import SecretStr, TypeAdapter
from sqlalchemy import Connection

from cellwright_cli.embedded.first_run import ADMIN_KEY, AGENT_KEY
from cellwright_cli.operator import on_plane
from cellwright_core.keys.service import issue_key
from cellwright_core.nodes.records import issue_node_credential
from cellwright_core.settings import EnvSettings
from cellwright_core.workspaces import service as workspaces
from cellwright_wire.base import Name
from cellwright_wire.nodes import Mode, NodeBinding
from cellwright_wire.tokens import Signer

app = App(help="The operator's commands. They use --data-dir, or else the plane's CELLWRIGHT_* variables.")


class SigningSettings(EnvSettings):
    secret: SecretStr


@app.command
def create_workspace(
    name: str, *, data_dir: Path | None = None, max_sessions: int | None = None, json: bool = False
) -> None:
    """Make a workspace, with a key for agents and a key that has every scope.

    Parameters
    ----------
    max_sessions
        The most sessions that it may run at once.
    """
    name = TypeAdapter(Name).validate_python(name)

    def create(conn: Connection) -> dict[str, str]:
        workspace = workspaces.create_workspace(conn, name, operator_made=True, max_sessions=max_sessions)
        agent, admin = (issue_key(conn, workspace.id, options).key for options in (AGENT_KEY, ADMIN_KEY))
        return {"id": workspace.id, "api_key": agent, "admin_key": admin}

    made = on_plane(data_dir, lambda plane: plane.db.write(create))
    print(jsonlib.dumps(made) if json else "\n".join(f"{label:10} {value}" for label, value in made.items()))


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
def rotate_root_key(*, data_dir: Path | None = None) -> None:
    """Make a new root key, and wrap every workspace's data key with it. Nothing has to stop."""
    version, count = on_plane(data_dir, lambda plane: plane.secrets.rotate_root_key())
    print(f"Root key {version} now wraps {count} data keys.")
