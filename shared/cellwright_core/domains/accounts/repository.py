"""People. An account exists only once its address is proven, so nobody can take another's in advance."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from cellwright_core.domains.accounts.tables import users
from cellwright_core.domains.callers.identity import Actor
from cellwright_core.infra.database.schema import now, upsert
from cellwright_wire.accounts import User
from cellwright_wire.errors import CONFLICT
from cellwright_wire.ids import new_id


class UserRow(BaseModel):
    id: str
    email: str
    name: str
    password_hash: str | None = Field(repr=False)
    operator: bool
    created_at: datetime

    def described(self) -> User:
        return User(has_password=self.password_hash is not None, **self.model_dump(exclude={"password_hash"}))

    def acting_in(self, workspace_id: str) -> Actor:
        return Actor(workspace_id, self.id, self.email)


def create_user(
    conn: Connection, email: str, name: str | None, password_hash: str | None, *, operator: bool = False
) -> UserRow:
    user = UserRow(
        id=new_id("usr"),
        email=email,
        name=name or email.partition("@")[0],
        password_hash=password_hash,
        operator=operator,
        created_at=now(),
    )
    statement = upsert(conn, users).values(user.model_dump()).on_conflict_do_nothing()
    if conn.execute(statement.returning(users.c.id)).first() is None:
        raise CONFLICT("This address has an account already. Sign in to it.")
    return user


def find_user(conn: Connection, email: str, *, lock: bool = False) -> UserRow | None:
    query = select(users).where(users.c.email == email)
    row = conn.execute(query.with_for_update(key_share=True) if lock else query).mappings().first()
    return None if row is None else UserRow.model_validate(row)


def change_user(conn: Connection, user: UserRow, /, **values: Any) -> UserRow:
    conn.execute(users.update().where(users.c.id == user.id).values(values))
    return user.model_copy(update=values)
