from contextlib import closing

import pytest

from tests.harness.stack import Stack


@pytest.fixture(scope="package")
def fragile(tmp_path_factory, postgres):
    """A stack for tests that break one part and wait for it to mend."""
    env = {
        "CELLWRIGHT_DATABASE_URL": postgres.new_database(),
        "CELLWRIGHT_HEARTBEAT_INTERVAL_S": "0.5",
        "CELLWRIGHT_CREATE_WAIT_S": "1",
    }
    with closing(Stack(tmp_path_factory.mktemp("fragile"), replicas=2, env=env)) as stack:
        yield stack
