from typing import Any

from litestar.openapi.spec import OpenAPIType, Schema
from litestar.plugins import OpenAPISchemaPlugin
from litestar.typing import FieldDefinition


class DictSchemas(OpenAPISchemaPlugin):
    """Litestar alone describes a dict that has a `max_length` as an array of its keys and values."""

    def is_plugin_supported_field(self, field_definition: FieldDefinition) -> bool:
        return field_definition.origin is dict and len(field_definition.inner_types) == 2

    def to_openapi_schema(self, field_definition: FieldDefinition, schema_creator: Any) -> Schema:
        keys, values = map(schema_creator.for_field_definition, field_definition.inner_types)
        limit = getattr(field_definition.kwarg_definition, "max_length", None)
        return Schema(type=OpenAPIType.OBJECT, property_names=keys, additional_properties=values, max_properties=limit)
