"""Alembic's entry point. The caller owns the connection and its transaction."""

from typing import Any, Literal

from alembic import context

from cellwright_core.infra.database.migrate import all_tables
from cellwright_core.infra.database.schema import Moment


def render_item(kind: str, item: Any, _context: Any) -> str | Literal[False]:
    return "sa.DateTime(timezone=True)" if kind == "type" and isinstance(item, Moment) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=all_tables(),
    render_as_batch=True,
    render_item=render_item,
    transactional_ddl=True,
)
context.run_migrations()
