"""A placement is one stay of a session on a node, with a browser of its own. A session that sleeps has none."""
