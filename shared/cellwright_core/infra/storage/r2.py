"""Objects in R2, or behind any other S3 API."""

import asyncio
import threading
from collections.abc import AsyncIterable, AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any, TypeVar

import structlog

from cellwright_core.infra.storage.base import CHUNK_BYTES, MissingObjectError, Storage, StoredObject
from cellwright_core.infra.storage.settings import StorageSettings
from cellwright_wire.errors import UNAVAILABLE, UnavailableError

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client

log = structlog.get_logger()
T = TypeVar("T")

_PART_BYTES = 5 * 2**20  # The least that S3 takes. R2 wants every part but the last to be the same size.
_LINK_S = 3600
_CONNECTIONS = 32


class R2Storage(Storage):
    def __init__(self, settings: StorageSettings) -> None:
        self._settings = settings
        self._bucket = settings.r2_bucket or ""
        self._client: S3Client | None = None
        self._threads = ThreadPoolExecutor(_CONNECTIONS, "r2")  # A slow store must not use up the loop's own.
        self._connecting = threading.Lock()

    async def put(self, key: str, chunks: AsyncIterable[bytes]) -> None:
        parts = _parts(chunks)
        part = await anext(parts)
        if len(part) < _PART_BYTES:
            await self._call(lambda s3: s3.put_object(Bucket=self._bucket, Key=key, Body=part))
            return
        started = await self._call(lambda s3: s3.create_multipart_upload(Bucket=self._bucket, Key=key))
        upload: dict[str, Any] = {"Bucket": self._bucket, "Key": key, "UploadId": started["UploadId"]}
        sent: list[Any] = []

        async def send(part: bytes) -> None:
            reply = await self._call(lambda s3: s3.upload_part(**upload, PartNumber=len(sent) + 1, Body=part))
            sent.append({"PartNumber": len(sent) + 1, "ETag": reply["ETag"]})

        try:
            await send(part)
            async for part in parts:
                if part:
                    await send(part)
            await self._call(lambda s3: s3.complete_multipart_upload(**upload, MultipartUpload={"Parts": sent}))
        except Exception:
            with suppress(UnavailableError):
                await self._call(lambda s3: s3.abort_multipart_upload(**upload))
            raise
        with suppress(UnavailableError):
            await self._call(lambda s3: self._abort_abandoned(s3, key))

    async def stream(self, key: str, offset: int, length: int) -> AsyncIterator[bytes]:
        if length == 0:
            return
        wanted = f"bytes={offset}-{offset + length - 1}"
        reply = await self._call(lambda s3: s3.get_object(Bucket=self._bucket, Key=key, Range=wanted))
        with closing(reply["Body"]) as body:
            while chunk := await self._call(lambda _: body.read(CHUNK_BYTES)):
                yield chunk

    async def size(self, key: str) -> int | None:
        # A HEAD could not tell a missing object from a missing bucket.
        reply = await self._call(lambda s3: s3.list_objects_v2(Bucket=self._bucket, Prefix=key, MaxKeys=1))
        return next((found["Size"] for found in reply.get("Contents", ()) if found["Key"] == key), None)

    async def delete(self, key: str) -> None:
        await self._call(lambda s3: s3.delete_object(Bucket=self._bucket, Key=key))

    async def objects(self, prefix: str) -> list[StoredObject]:
        def walk(s3: "S3Client") -> list[StoredObject]:
            pages = s3.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=prefix)
            found = (entry for page in pages for entry in page.get("Contents", ()))
            return [StoredObject(entry["Key"], entry["Size"], entry["LastModified"]) for entry in found]

        return await self._call(walk)

    async def link(self, key: str, filename: str, media_type: str) -> str:
        wanted = {
            "Bucket": self._bucket,
            "Key": key,
            "ResponseContentType": media_type,
            "ResponseContentDisposition": f'attachment; filename="{filename}"',
        }
        return await self._call(lambda s3: s3.generate_presigned_url("get_object", wanted, ExpiresIn=_LINK_S))

    def _abort_abandoned(self, s3: "S3Client", key: str) -> None:
        """The parts that a killed worker sent are billed until their upload is aborted."""
        for upload in s3.list_multipart_uploads(Bucket=self._bucket, Prefix=key).get("Uploads", ()):
            if upload["Key"] == key:
                s3.abort_multipart_upload(Bucket=self._bucket, Key=key, UploadId=upload["UploadId"])

    async def _call(self, request: Callable[["S3Client"], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, self._run, request)

    def _run(self, request: Callable[["S3Client"], T]) -> T:
        s3 = self._connect()
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            return request(s3)
        except s3.exceptions.NoSuchKey:
            raise MissingObjectError from None
        except (BotoCoreError, ClientError) as error:
            log.warning("R2 is unavailable", error=str(error))
            raise UNAVAILABLE("Storage is unavailable. Try again shortly.") from None

    def _connect(self) -> "S3Client":
        """On first use and off the loop, since importing boto3 takes most of a second."""
        with self._connecting:
            if self._client is None:
                import boto3
                from botocore.config import Config

                settings = self._settings
                assert settings.r2_secret_access_key
                self._client = boto3.Session().client(
                    "s3",
                    endpoint_url=settings.r2_endpoint,
                    region_name=settings.r2_region,
                    aws_access_key_id=settings.r2_access_key_id,
                    aws_secret_access_key=settings.r2_secret_access_key.get_secret_value(),
                    config=Config(
                        signature_version="s3v4",
                        # R2 lacks the checksums that boto3 sends by default.
                        request_checksum_calculation="when_required",
                        response_checksum_validation="when_required",
                        connect_timeout=5,
                        retries={"mode": "standard", "total_max_attempts": 3},
                        max_pool_connections=_CONNECTIONS,
                    ),
                )
            return self._client


async def _parts(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """Full parts, then one that is shorter, and may be empty."""
    held = bytearray()
    async for chunk in chunks:
        held += chunk
        while len(held) >= _PART_BYTES:
            yield bytes(memoryview(held)[:_PART_BYTES])
            del held[:_PART_BYTES]
    yield bytes(held)
