"""The reference for the settings, from the classes that read them."""

import json
from collections.abc import Iterator
from typing import Literal, get_args, get_origin

from pydantic import BaseModel, SecretStr
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from cellwright_api.web.settings import ApiSettings
from cellwright_core.domains.accounts.settings import AccountSettings
from cellwright_core.domains.billing.plans import BillingSettings
from cellwright_core.domains.keys.authentication import KeySettings
from cellwright_core.domains.oauth.settings import OAuthSettings
from cellwright_core.domains.webhooks.settings import WebhookSettings
from cellwright_core.infra.mail.service import MailSettings
from cellwright_core.infra.settings import EnvSettings, PlaneSettings
from cellwright_core.infra.storage.settings import StorageSettings
from cellwright_core.workflows.actions.holds import ApprovalSettings
from cellwright_core.workflows.retention.history import RetentionSettings
from cellwright_jobs.worker import JobsSettings
from cellwright_kms.main import KmsSettings
from cellwright_node.browsers.runtimes.settings import RuntimeSettings
from cellwright_node.server.settings import NodeSettings
from manual.markdown import choices, page, prose, table

_SECTIONS: dict[str, list[type[BaseModel]]] = {
    "## Replicas and jobs workers": [PlaneSettings, KeySettings, RetentionSettings],
    "### Replicas only": [ApiSettings],
    "### Jobs workers only": [JobsSettings],
    "### Storage": [StorageSettings],
    "### Accounts": [AccountSettings],
    "### Mail": [MailSettings],
    "### OAuth": [OAuthSettings],
    "### Approvals": [ApprovalSettings],
    "### Webhooks": [WebhookSettings],
    "### Billing": [BillingSettings],
    "## Nodes": [NodeSettings],
    "### Browsers and cells": [RuntimeSettings],
    "## Key service": [KmsSettings],
}


def reference() -> str:
    listed = {model for models in _SECTIONS.values() for model in models}
    for model in EnvSettings.__subclasses__():
        if model.__module__.startswith("cellwright_core.") and model not in listed:
            raise LookupError(f"Give {model.__name__} a section in {__file__}.")
    return page(
        f"{heading}\n\n{table(['Variable', 'Default', 'Meaning'], (row for model in models for row in _rows(model)))}"
        for heading, models in _SECTIONS.items()
    )


def _rows(model: type[BaseModel]) -> Iterator[list[str]]:
    """An inherited field is listed in its own class's section."""
    for name, field in model.model_fields.items():
        if name not in model.__annotations__:
            continue
        if not field.description:
            raise LookupError(f"Give {model.__name__}.{name} a description.")
        values = choices(get_args(field.annotation)) if get_origin(field.annotation) is Literal else ""
        yield [f"`CELLWRIGHT_{name.upper()}`", _default(field), f"{prose(field.description)} {values}"]


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default is None or isinstance(field.default, SecretStr):
        return "not set"
    value = to_jsonable_python(field.default, exclude_none=True)
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"
