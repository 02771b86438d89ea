"""The bucket on S3."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from typing import TYPE_CHECKING

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from ropagate.service.ports import StoredObject

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

_ALREADY_THERE = ("PreconditionFailed", "ConditionalRequestConflict")
_LINK_SECONDS = 300


def s3_client(config: Config) -> S3Client:
    """Left to itself, botocore makes links to S3's global host, which does not serve regions opened since 2019."""
    is_emulated = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    links = Config(signature_version="s3v4", s3={"addressing_style": "path" if is_emulated else "virtual"})
    return boto3.client("s3", config=config.merge(links))


@dataclass(frozen=True, slots=True)
class S3Bucket:
    client: S3Client
    name: str

    def get(self, key: str) -> bytes | None:
        try:
            return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()
        except self.client.exceptions.NoSuchKey:
            return None

    def put(self, key: str, value: bytes) -> None:
        self.client.put_object(Bucket=self.name, Key=key, Body=value)

    def put_new(self, key: str, value: bytes) -> None:
        try:
            self.client.put_object(Bucket=self.name, Key=key, Body=value, IfNoneMatch="*")
        except ClientError as error:
            if error.response["Error"].get("Code") not in _ALREADY_THERE:
                raise

    def delete(self, key: str) -> None:
        self.client.delete_object(Bucket=self.name, Key=key)

    def list(self, prefix: str) -> Iterator[StoredObject]:
        for page in self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=prefix):
            for each in page.get("Contents", ()):
                yield StoredObject(each["Key"], each["Size"], each["LastModified"].astimezone(UTC), each["ETag"])

    def share(self, value: bytes, content_type: str, disposition: str) -> str:
        """A link that works for a few minutes."""
        key = f"exports/{uuid.uuid4().hex}"
        self.client.put_object(
            Bucket=self.name, Key=key, Body=value, ContentType=content_type, ContentDisposition=disposition
        )
        return self.link(key)

    def link(self, key: str, content_type: str = "", disposition: str = "") -> str:
        headers = (
            {"ResponseContentType": content_type, "ResponseContentDisposition": disposition} if content_type else {}
        )
        wanted = {"Bucket": self.name, "Key": key, **headers}
        return self.client.generate_presigned_url("get_object", wanted, _LINK_SECONDS)


@dataclass(frozen=True, slots=True)
class S3Cache:
    """One project's lineage cache. When it fails, the ingest is slower and no less right."""

    bucket: S3Bucket
    project: str

    def get(self, key: str) -> bytes | None:
        with suppress(BotoCoreError, ClientError):
            return self.bucket.get(f"cache/{self.project}/{key}")
        return None

    def put(self, key: str, value: bytes) -> None:
        with suppress(BotoCoreError, ClientError):
            self.bucket.put(f"cache/{self.project}/{key}", value)
