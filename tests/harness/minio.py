import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import httpx

from tests.harness.ports import free_ports
from tests.harness.services import require
from tests.harness.waiting import eventually


class Minio:
    """A private S3 server, which stands in for R2."""

    def __init__(self, folder):
        self.url = f"http://127.0.0.1:{free_ports()}"
        self._secret = secrets.token_hex(16)
        env = {"MINIO_ROOT_USER": "cellwright", "MINIO_ROOT_PASSWORD": self._secret, "HOME": str(folder)}
        env |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off", "PATH": os.environ["PATH"]}
        command = ["minio", "server", "--quiet", "--address", self.url.removeprefix("http://"), folder / "data"]
        self.process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def connect(self):
        import boto3

        def ready():
            with suppress(httpx.TransportError):
                return httpx.get(f"{self.url}/minio/health/cluster", verify=False, trust_env=False).is_success

        eventually(ready)
        login = {"aws_access_key_id": "cellwright", "aws_secret_access_key": self._secret}
        self.client = boto3.client("s3", endpoint_url=self.url, region_name="us-east-1", **login)

    def new_bucket(self):
        """The settings that name it."""
        name = f"test-{secrets.token_hex(4)}"
        self.client.create_bucket(Bucket=name)
        return {
            "AWS_EC2_METADATA_DISABLED": "true",
            "CELLWRIGHT_R2_ENDPOINT": self.url,
            "CELLWRIGHT_R2_BUCKET": name,
            "CELLWRIGHT_R2_ACCESS_KEY_ID": "cellwright",
            "CELLWRIGHT_R2_SECRET_ACCESS_KEY": self._secret,
        }


@contextmanager
def running_minio():
    require(shutil.which("minio"), "MinIO")
    with tempfile.TemporaryDirectory() as folder:
        server = Minio(Path(folder))
        with server.process, mock.patch.dict(os.environ, {"AWS_EC2_METADATA_DISABLED": "true"}):
            try:
                server.connect()
                yield server
            finally:
                server.process.kill()
