import random
import socket
from contextlib import ExitStack, suppress

_random = random.SystemRandom()


def free_ports(count=1):
    """The first of `count` consecutive free ports, below the range that the kernel hands out by itself."""
    while True:
        first = _random.randrange(10_000, 32_000)
        with suppress(OSError), ExitStack() as held:
            for port in range(first, first + count):
                held.enter_context(socket.create_server(("127.0.0.1", port)))
            return first
