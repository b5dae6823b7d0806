"""The `cellwright` command."""
