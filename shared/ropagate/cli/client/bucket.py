"""Writes a build's folder."""

from collections.abc import Mapping
from functools import partial

from ropagate.cli.client.aws import ONE_TRY, aws_session, call_aws, plain_errors
from ropagate.service.marker import MARKER_NAME, BuildKey, Marker


def send_build(bucket: str, key: BuildKey, files: Mapping[str, bytes], marker: Marker) -> None:
    """The marker goes last, because it starts the ingest."""
    with plain_errors():
        s3 = aws_session().client("s3", config=ONE_TRY)
    remedy = f"Check ROPAGATE_BUCKET, and that this job's role may write {key.scope} builds of {key.project}."
    for name, data in (*files.items(), (MARKER_NAME, marker.model_dump_json(exclude_none=True).encode())):
        call_aws("S3", partial(s3.put_object, Bucket=bucket, Key=key.folder + name, Body=data), remedy)
