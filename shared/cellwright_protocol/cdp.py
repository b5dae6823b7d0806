"""What the replica and the node agree on about raw CDP."""

MAX_MESSAGE_BYTES = 256 * 2**20

KEEPALIVE_EVENT = '{"method":"Cellwright.keepalive","params":{}}'
"""CDP clients ignore an event that they do not know. It stands in for the ping that Granian cannot send."""
UPLOADS = "/tmp/.uploads"
"""Where a CDP client finds an upload by its name, as at Browserbase. The node rewrites it to the real folder."""

UNSEALED_REFUSAL = (
    "Raw CDP could read the files of this session's host, because its browser is not sealed. "
    "The operator can allow that with --trust-cdp."
)
