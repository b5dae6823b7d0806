"""The MkDocs hooks that write the generated parts of the manual. `scripts/docs` runs them."""
