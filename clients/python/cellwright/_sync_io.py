"""The few things that synchronous code does differently. `_async_io` has the same names."""

from time import sleep

__all__ = ["sleep"]
