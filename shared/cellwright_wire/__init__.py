"""The public API and the node protocol, defined once, with the few helpers that every part needs."""
