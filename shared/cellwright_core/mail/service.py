"""Sends plain-text mail by SMTP. With no server set, it prints the message for the operator to pass on."""

import asyncio
import smtplib
import ssl
import sys
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr
from functools import cache
from typing import Literal

from pydantic import SecretStr

from cellwright_core.settings import EnvSettings

_TIMEOUT_S = 20
_PORTS = {"starttls": 587, "tls": 465, "none": 25}


class MailSettings(EnvSettings):
    smtp_host: str | None = None
    smtp_port: int | None = None
    smtp_security: Literal["starttls", "tls", "none"] = "starttls"
    smtp_username: str | None = None
    smtp_password: SecretStr = SecretStr("")
    mail_from: str = "Cellwright <cellwright@localhost>"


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
    await asyncio.to_thread(_submit, settings, settings.smtp_host, message)


def _submit(settings: MailSettings, host: str, message: EmailMessage) -> None:
    port, context = settings.smtp_port or _PORTS[settings.smtp_security], ssl.create_default_context()
    with (
        smtplib.SMTP_SSL(host, port, timeout=_TIMEOUT_S, context=context)
        if settings.smtp_security == "tls"
        else smtplib.SMTP(host, port, timeout=_TIMEOUT_S)
    ) as server:
        if settings.smtp_security == "starttls":
            server.starttls(context=context)
        if settings.smtp_username:
            server.login(settings.smtp_username, settings.smtp_password.get_secret_value())
        server.send_message(message)
