"""Limits on guessing passwords and on having mail sent, shared by all replicas."""

from collections.abc import Mapping
from ipaddress import IPv6Address, IPv6Network, ip_address

from redis.asyncio import Redis

from cellwright_plumbing.tokens import Signer
from cellwright_wire.errors import RATE_LIMITED

_WINDOW_S = 900

_SPEND = """
for n, key in ipairs(KEYS) do
  if tonumber(redis.call('GET', key) or 0) >= tonumber(ARGV[n + 1]) then return math.max(redis.call('TTL', key), 1) end
end
for _, key in ipairs(KEYS) do
  redis.call('INCR', key)
  redis.call('EXPIRE', key, ARGV[1], 'NX')
end
return 0
"""
_REFUND = """
for _, key in ipairs(KEYS) do
  if redis.call('EXISTS', key) == 1 then redis.call('DECR', key) end
end
"""

Budgets = Mapping[str, int]
"""How many tries each subject has in a window."""


def guesses(email: str, address: str) -> Budgets:
    """One address runs out first, so that it cannot lock a person out everywhere."""
    visitor = visitor_at(address)
    return {f"guess {email} {visitor}": 10, f"guess {email}": 50, f"guess {visitor}": 200}


def mails(email: str, sender: str) -> Budgets:
    return {f"mail to {email}": 5, f"mail from {visitor_at(sender)}": 200}


def visitor_at(address: str) -> str:
    """What one visitor cannot change at will: not the port that some proxies add, nor their part of an IPv6 address."""
    host = address[1:].partition("]")[0] if address.startswith("[") else address
    try:
        found = ip_address(host.partition(":")[0] if host.count(":") == 1 else host)
    except ValueError:
        return address
    if isinstance(found, IPv6Address):
        return str(found.ipv4_mapped or IPv6Network((int(found), 64), strict=False))
    return str(found)


async def spend(redis: Redis, signer: Signer, budgets: Budgets) -> None:
    """Before the try, so that many at once cannot get past the count."""
    if wait_s := await redis.eval(_SPEND, len(budgets), *_keys(signer, budgets), _WINDOW_S, *budgets.values()):
        raise RATE_LIMITED(f"Too many tries. Try again in {-(-wait_s // 60)} minutes.", retry_after=wait_s)


async def refund(redis: Redis, signer: Signer, budgets: Budgets) -> None:
    await redis.eval(_REFUND, len(budgets), *_keys(signer, budgets))


def _keys(signer: Signer, budgets: Budgets) -> list[str]:
    return [f"cw:tries:{signer.mac('tries', subject)}" for subject in budgets]
