from functools import partial

import pytest

from tests.harness.planes import bare_plane
from tests.harness.services import private_redis


@pytest.fixture
def open_bare(database_url, tmp_path):
    """Opens a plane, as often as it is called, on the same database, Redis and storage."""
    with private_redis() as redis_url:
        yield partial(bare_plane, database_url, redis_url, tmp_path)
