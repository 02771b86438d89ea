"""Moves messages from a stack's dead-letter queues back to where they came from."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import msgspec

from ropagate.cli.client.aws import ONE_TRY, aws_session, call_aws, plain_errors
from ropagate.cli.client.settings import FROM_THE_STACK
from ropagate.errors import UnusableInput

Result = TypeVar("Result")

# CloudFormation names a queue after its stack and its id in the template.
QUEUES = {"ingest": "IngestQueue", "notify": "NotifyQueue", "review": "ReviewQueue"}


class DeadLetters:
    def __init__(self, review_queue_url: str) -> None:
        self._stack, found, _ = review_queue_url.rpartition("/")[2].rpartition(QUEUES["review"])
        if not found:
            raise UnusableInput("ROPAGATE_QUEUE_URL is not the address of a stack's review queue.", FROM_THE_STACK)
        with plain_errors():
            self._sqs = aws_session().client("sqs", config=ONE_TRY)

    def replay(self, queue: str) -> int:
        """Each is sent before it is deleted, so an interruption can repeat a message but not lose one."""
        source = self._source_url(queue)
        dead = self._dead_letter_url(source)
        sent: set[str] = set()
        for message_id, receipt, body in self._messages(dead):
            # One that is already back has failed again.
            if message_id not in sent:
                sent.add(_call(partial(self._sqs.send_message, QueueUrl=source, MessageBody=body))["MessageId"])
                _call(partial(self._sqs.delete_message, QueueUrl=dead, ReceiptHandle=receipt))
        return len(sent)

    def _source_url(self, queue: str) -> str:
        prefix = self._stack + QUEUES[queue]
        urls = _call(partial(self._sqs.list_queues, QueueNamePrefix=prefix)).get("QueueUrls", [])
        if len(urls) != 1:
            raise UnusableInput(
                f"{len(urls)} queues have a name that starts with {prefix}, and there should be one.",
                "Check ROPAGATE_QUEUE_URL and AWS_REGION, or start a redrive from the SQS console.",
            )
        return urls[0]

    def _dead_letter_url(self, source: str) -> str:
        reply = _call(lambda: self._sqs.get_queue_attributes(QueueUrl=source, AttributeNames=["RedrivePolicy"]))
        if not (policy := reply.get("Attributes", {}).get("RedrivePolicy")):
            raise UnusableInput(f"{source} has no dead-letter queue.", "Deploy the stack again.")
        name = msgspec.json.decode(policy)["deadLetterTargetArn"].rpartition(":")[2]
        return _call(partial(self._sqs.get_queue_url, QueueName=name))["QueueUrl"]

    def _messages(self, url: str) -> Iterator[tuple[str, str, str]]:
        # Only a long poll asks all of SQS's servers.
        receive = partial(self._sqs.receive_message, QueueUrl=url, MaxNumberOfMessages=10, WaitTimeSeconds=1)
        while messages := _call(receive).get("Messages"):
            yield from ((each["MessageId"], each["ReceiptHandle"], each["Body"]) for each in messages)


def _call(call: Callable[[], Result]) -> Result:
    return call_aws("SQS", call, "Use credentials that may list the stack's queues, and read, delete and send on them.")
