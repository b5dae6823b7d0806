"""Lets a wire model stand for a route's query string, so that its fields are declared once."""

import inspect
from typing import Annotated, Any

from litestar.di import Provide
from litestar.params import QueryParameter
from pydantic import BaseModel, ValidationError

from cellwright_api.web.access import AnyRequest
from cellwright_wire.problems import invalid_request


def query_of(model: type[BaseModel]) -> Provide:
    """A dependency that gives the validated model, and shows its fields in the OpenAPI document."""

    async def provide(request: AnyRequest, **_declared: Any) -> BaseModel:
        try:  # The console names its workspace in the query where it cannot send a header.
            return model.model_validate(
                {name: value for name, value in request.query_params.items() if name != "workspace"}
            )
        except ValidationError as error:
            raise invalid_request(error) from None

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter("request", keyword, annotation=AnyRequest)]
    for name, field in model.model_fields.items():
        bounds = {kind: getattr(rule, kind) for rule in field.metadata for kind in ("ge", "le") if hasattr(rule, kind)}
        described = QueryParameter(name=field.alias or name, description=field.description, **bounds)
        declared = Annotated[field.annotation, described]  # type: ignore[name-defined]
        parameters.append(inspect.Parameter(name, keyword, default=field.default, annotation=declared))
    provide.__signature__ = inspect.Signature(parameters, return_annotation=model)  # type: ignore[attr-defined]
    provide.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters} | {"return": model}
    return Provide(provide)
