"""`cellwright doctor` tries the mail server, and sends nothing."""

from tests.harness.cluster import run_command
from tests.harness.ports import free_ports


def mail_line(stack, port):
    smtp = {"CELLWRIGHT_SMTP_HOST": "127.0.0.1", "CELLWRIGHT_SMTP_PORT": str(port), "CELLWRIGHT_SMTP_SECURITY": "none"}
    result = run_command(stack.plane_environment | smtp, "doctor")
    assert "each loaded a page" in result.stdout
    return next(line for line in result.stdout.splitlines() if " mail: " in line)


def test_a_server_that_takes_mail_and_one_that_cannot_be_reached(stack, inbox):
    assert mail_line(stack, inbox.port).startswith(f"ok    mail: 127.0.0.1:{inbox.port} takes mail")
    closed = free_ports()
    assert mail_line(stack, closed).startswith(f"FAIL  mail: 127.0.0.1:{closed} takes no mail from here")
