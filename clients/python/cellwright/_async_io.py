"""The few things that asynchronous code does differently. `_sync_io` has the same names."""

from asyncio import sleep

__all__ = ["sleep"]
