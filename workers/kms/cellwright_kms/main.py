"""The key service's settings and HTTP API."""

from pathlib import Path

from aiohttp import web
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from cellwright_kms.keyring import Keyring
from cellwright_plumbing.logs import configure_logs
from cellwright_plumbing.transport import guard, json_reply, listening, read_body, require_private, stop_signal
from cellwright_protocol.kms import PlainKey, SealedKeyring, WrappedKey


class KmsSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CELLWRIGHT_", hide_input_in_errors=True)

    kms_listen: str = Field("http://127.0.0.1:8702", description="The URL that the key service listens on.")
    kms_token: SecretStr = Field(
        min_length=32, description="The bearer token with which replicas and jobs workers call the key service."
    )
    kms_keyring: Path = Field(description="The file that holds the root keys.")
    kms_passphrase: SecretStr = Field(min_length=16, description="The passphrase that encrypts the keyring file.")
    tls_cert: Path | None = Field(None, description="The certificate file, for listening on https.")
    tls_key: Path | None = Field(None, description="The private key file of that certificate.")
    allow_insecure_transport: bool = Field(
        False, description="Allow plain HTTP between services off loopback, which is otherwise refused. It is logged."
    )
    log_level: str = Field("info", description="The lowest level that is logged.")


def create_app(keyring: Keyring, token: str) -> web.Application:
    routes = web.RouteTableDef()

    @routes.post("/wrap")
    async def wrap(request: web.Request) -> web.Response:
        return json_reply(keyring.wrap(await read_body(request, PlainKey)))

    @routes.post("/unwrap")
    async def unwrap(request: web.Request) -> web.Response:
        return json_reply(keyring.unwrap(await read_body(request, WrappedKey)))

    @routes.post("/rotate")
    async def rotate(_request: web.Request) -> web.Response:
        keyring.rotate()
        return json_reply(keyring.versions())

    @routes.get("/keyring")
    async def sealed_keyring(_request: web.Request) -> web.Response:
        """For backups. It opens only with the passphrase, which the plane never has."""
        return json_reply(SealedKeyring(file=keyring.path.read_text()))

    @routes.get("/versions")
    async def versions(_request: web.Request) -> web.Response:
        return json_reply(keyring.versions())

    app = web.Application(middlewares=[guard(token)])
    app.add_routes(routes)
    return app


async def serve(settings: KmsSettings) -> None:
    configure_logs("kms", settings.log_level)
    stop = stop_signal()
    require_private(settings.kms_listen, allow_insecure=settings.allow_insecure_transport)
    keyring = Keyring(settings.kms_keyring, settings.kms_passphrase.get_secret_value())
    app = create_app(keyring, settings.kms_token.get_secret_value())
    async with listening(app, settings.kms_listen, settings.tls_cert, settings.tls_key):
        await stop.wait()
