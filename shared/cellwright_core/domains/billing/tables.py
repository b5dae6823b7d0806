from sqlalchemy import Column, Integer, String, Table

from cellwright_core.infra.database.schema import Moment, metadata, workspace_column

customers = Table(
    "customers",
    metadata,
    workspace_column(primary_key=True),
    Column("customer_id", String, nullable=False, unique=True),
    Column("subscription_id", String),
    Column("status", String),
    Column("period_end", Moment),
    Column("cancel_at", Moment),
    # Fetches from Stripe are numbered as they start, so that a slow one cannot overwrite a later one.
    Column("fetches_started", Integer, nullable=False, default=0),
    Column("fetch_applied", Integer, nullable=False, default=0),
)

stripe_events = Table(
    "stripe_events",
    metadata,
    Column("id", String, primary_key=True),
    Column("received_at", Moment, nullable=False, index=True),
)
