"""Writes a build's folder, once."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from botocore.exceptions import ClientError

from ropagate.cli.client.api import Api
from ropagate.cli.client.aws import ONE_TRY, aws_session, call_aws, error_code, plain_errors
from ropagate.cli.client.settings import setting
from ropagate.cli.client.verdict import is_dead_end
from ropagate.service.marker import MARKER_NAME, BuildKey, Marker


def send_build(bucket: str, first: BuildKey, files: Mapping[str, bytes], marker: Marker) -> tuple[BuildKey, bool]:
    """The build's key, and whether it is new.

    Writing a marker again would make an old build the newest. So a repeat stands for the earlier build, unless that
    one can never pass; then it takes the next name, where the earlier verdict cannot be mistaken for its own.
    """
    key, numbers = first, itertools.count(2)
    while not _write_folder(bucket, key, files, marker):
        if not setting("ROPAGATE_API_URL") or not is_dead_end(Api.from_environment(), key):
            return key, False
        key = replace(first, build=f"{first.build}-{next(numbers)}")
    return key, True


def _write_folder(bucket: str, key: BuildKey, files: Mapping[str, bytes], marker: Marker) -> bool:
    """The marker goes last, because it starts the ingest. False if it was there already."""
    with plain_errors():
        put = partial(aws_session().client("s3", config=ONE_TRY).put_object, Bucket=bucket)

    def put_marker() -> bool:
        try:
            put(Key=key.folder + MARKER_NAME, Body=marker.model_dump_json(exclude_none=True).encode(), IfNoneMatch="*")
        except ClientError as error:
            if error_code(error) != "PreconditionFailed":
                raise
            return False
        return True

    remedy = f"Check ROPAGATE_BUCKET, and that this job's role may write {key.scope} builds of {key.project}."
    for name, data in files.items():
        call_aws("S3", partial(put, Key=key.folder + name, Body=data), remedy)
    return call_aws("S3", put_marker, remedy)
