"""The plane's logic and state. Replicas and jobs workers both run it."""
