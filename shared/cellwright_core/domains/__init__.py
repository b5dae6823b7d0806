"""One subject a folder: its `tables.py`, its SQL in `repository.py`, and its rules in `service.py`."""
