"""The render node: it hosts browsers, drives their pages, and is their only way to the network."""
