"""The replica: a Litestar app with no state of its own."""
