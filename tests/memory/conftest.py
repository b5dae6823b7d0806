import pytest

from tests.harness.minio import running_minio


@pytest.fixture(scope="package")
def minio():
    with running_minio() as server:
        yield server
