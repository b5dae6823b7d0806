"""The plane's logic and state, a folder per domain. Replicas and jobs workers both run it."""
