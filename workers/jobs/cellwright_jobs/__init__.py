"""The jobs worker: RQ entry points, each a thin call into the core."""
