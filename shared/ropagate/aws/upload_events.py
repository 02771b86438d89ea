"""Takes S3's news of markers, and of requests to export or to follow other projects, from the ingest queue."""

import json
from contextlib import suppress
from urllib.parse import unquote_plus

from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord
from botocore.exceptions import BotoCoreError, ClientError

from ropagate.aws.telemetry import count, discreetly, logger
from ropagate.aws.wiring import wiring
from ropagate.service.ingest.ingest import ingest
from ropagate.service.ingest.uploads import TooEarly
from ropagate.service.links.following import follow_links
from ropagate.service.links.requests import project_to_follow
from ropagate.service.marker import EXPORTS, REQUEST_NAME, BuildKey

# Seconds before each further try. The queue itself would wait an hour, while a CI job waits for the verdict.
# The template's maxReceiveCount allows as many tries.
_AFTER_ERROR = (0, 5, 60, 600)
_WHEN_TOO_EARLY = (2, 6, 20, 300)


def handle_upload_event(record: SQSRecord) -> None:
    tries = int(record.attributes.approximate_receive_count)
    with discreetly(message_id=record.message_id):
        try:
            for name in _objects_in(record.body):
                _work_on(name, tries)
        except Exception as error:
            waits = _WHEN_TOO_EARLY if isinstance(error, TooEarly) else _AFTER_ERROR
            _come_back(record, waits[tries - 1] if tries <= len(waits) else 0)
            raise


def _work_on(name: str, tries: int) -> None:
    if key := BuildKey.of_marker(name):
        _ingest(key, tries)
    elif name.startswith(EXPORTS) and name.endswith(f"/{REQUEST_NAME}"):
        # An upload does not pay for importing the record's formats.
        from ropagate.service.downloads import make_export

        logger.info("Exporting", extra={"key": name})
        make_export(wiring().service, name)
    elif project := project_to_follow(name):
        logger.info("Following other projects", extra={"project": project})
        follow_links(wiring().service, project)
    else:
        logger.warning("Ignored: not incoming/PROJECT/(default|branch)/BUILD/build.json", extra={"key": name})


def _ingest(key: BuildKey, tries: int) -> None:
    # Said first, so that the log names the folder even if the worker is killed.
    logger.info("Ingesting", extra={"folder": key.folder, "tries": tries})
    outcome = ingest(wiring().service, key, is_last_try=tries > len(_AFTER_ERROR))
    logger.info("Ingested", extra={"folder": key.folder, "outcome": outcome})
    count(f"Builds{outcome.capitalize()}")


def _objects_in(body: str) -> list[str]:
    event = json.loads(body)
    if event.get("Event") == "s3:TestEvent":
        return []
    return [unquote_plus(each["s3"]["object"]["key"]) for each in event["Records"]]


def _come_back(record: SQSRecord, seconds: int) -> None:
    with suppress(BotoCoreError, ClientError):
        wiring().sqs.change_message_visibility(
            QueueUrl=record.queue_url, ReceiptHandle=record.receipt_handle, VisibilityTimeout=seconds
        )
