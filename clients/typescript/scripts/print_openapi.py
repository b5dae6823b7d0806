"""Prints the OpenAPI document. No service needs to be running."""

import json

from cellwright_api.app import create_app
from cellwright_api.web.settings import ApiSettings

print(json.dumps(create_app(ApiSettings.model_construct()).openapi_schema.to_schema()))
