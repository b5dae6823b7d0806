"""The key service: the only holder of the root key."""
