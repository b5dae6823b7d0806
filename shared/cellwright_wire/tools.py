"""The tools that MCP offers, for programs that call a model themselves."""

from typing import Any

from pydantic import Field

from cellwright_wire.base import Reply, Request


class ToolDefinition(Reply):
    name: str
    description: str
    parameters: dict[str, Any] = Field(description="A JSON Schema, the one that MCP lists.")
    strict_parameters: dict[str, Any] = Field(description="The same for OpenAI's strict mode.")
    read_only: bool


class ToolCall(Request):
    name: str = Field(max_length=1000)
    arguments: dict[str, Any] | str | None = Field(None, description="An object, or its JSON as the model wrote it.")


class ToolResult(Reply):
    text: str
    images: list[str] = Field([], description="JPEG pictures, in base64.")
    is_error: bool = False
    opened: list[str] = Field([], description="The sessions that this call started.")

    @property
    def image_urls(self) -> list[str]:
        return [f"data:image/jpeg;base64,{image}" for image in self.images]
