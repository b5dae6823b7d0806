"""Sends plain-text mail by SMTP. With no server set, it prints the message for the operator to pass on."""

import asyncio
import smtplib
import ssl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr
from functools import cache
from typing import Literal

from pydantic import Field, SecretStr

from cellwright_core.infra.settings import EnvSettings

_TIMEOUT_S = 20
USUAL_PORTS = {"starttls": 587, "tls": 465, "none": 25}


class MailSettings(EnvSettings):
    smtp_host: str | None = Field(
        None,
        description="The mail server. Without one, each mail is printed with its link: a password reset by the jobs "
        "worker, and the others by the replica. Both therefore need the mail settings. `cellwright "
        "doctor` tries the server.",
    )
    smtp_port: int | None = Field(
        None,
        description="The mail server's port. Default: 587 for `starttls`, 465 for `tls` and 25 for `none`. The "
        "Terraform deployment has other defaults.",
    )
    smtp_security: Literal["starttls", "tls", "none"] = Field(
        "starttls", description="How the connection to the mail server is encrypted."
    )
    smtp_username: str | None = Field(None, description="The user name for the mail server.")
    smtp_password: SecretStr = Field(SecretStr(""), description="The password for the mail server.")
    mail_from: str = Field("Cellwright <cellwright@localhost>", description="The sender of every mail.")

    @property
    def port(self) -> int:
        return self.smtp_port or USUAL_PORTS[self.smtp_security]


@cache
def mail_settings() -> MailSettings:
    return MailSettings()


async def send_mail(to: str, subject: str, body: str) -> None:
    settings = mail_settings()
    if settings.smtp_host is None:
        print(f"\nMail for {to} (no SMTP server is set): {subject}\n\n{body}\n", file=sys.stderr, flush=True)
        return
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = settings.mail_from, to, subject
    message["Date"] = formatdate()
    message["Message-ID"] = make_msgid(domain=parseaddr(settings.mail_from)[1].rpartition("@")[2])
    message.set_content(body)

    def submit() -> None:
        with _signed_in(settings) as server:
            server.send_message(message)

    await asyncio.to_thread(submit)


async def try_mail_server(to: str | None = None) -> None:
    """Goes as far as naming the sender and any recipient, and sends nothing. Raises `OSError`."""
    settings = mail_settings()

    def greet() -> None:
        with _signed_in(settings) as server:
            server.ehlo_or_helo_if_needed()
            code, reply = server.mail(settings.mail_from)
            if code != 250:
                raise smtplib.SMTPSenderRefused(code, reply, settings.mail_from)
            if to and to.isascii() and (answer := server.rcpt(to))[0] >= 400:
                raise smtplib.SMTPRecipientsRefused({to: answer})

    await asyncio.to_thread(greet)


@contextmanager
def _signed_in(settings: MailSettings) -> Iterator[smtplib.SMTP]:
    assert settings.smtp_host
    context = ssl.create_default_context()
    with (
        smtplib.SMTP_SSL(settings.smtp_host, settings.port, timeout=_TIMEOUT_S, context=context)
        if settings.smtp_security == "tls"
        else smtplib.SMTP(settings.smtp_host, settings.port, timeout=_TIMEOUT_S)
    ) as server:
        if settings.smtp_security == "starttls":
            server.starttls(context=context)
        if settings.smtp_username:
            server.login(settings.smtp_username, settings.smtp_password.get_secret_value())
        yield server
