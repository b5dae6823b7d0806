"""What a real SMTP server on loopback has received."""

import email
import email.policy
import re

from tests.harness.ports import free_ports
from tests.harness.waiting import eventually


class Inbox:
    def __init__(self):
        self.port = free_ports()
        self.messages = []

    async def handle_DATA(self, _server, _session, envelope):
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def token(self, address, page):
        """Takes the next message for this address, which must link to that page."""
        message = eventually(lambda: next((each for each in self.messages if each["To"] == address), None))
        self.messages.remove(message)
        return re.search(rf"http://127\.0\.0\.1:\d+/console/{page}#token=(\S+)", message.get_content())[1]
