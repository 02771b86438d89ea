import json
import subprocess
import sys
from pathlib import Path

from tests.service.notify.messages import message
from tests.stack import stack, take_messages  # noqa: F401

CONSUMER = Path(__file__).parents[2] / "infra" / "consumer.py"


def test_the_example_consumer_takes_each_task_once_and_empties_the_queue(stack):  # noqa: F811
    sqs, queue = stack.client("sqs"), stack.env["ROPAGATE_QUEUE_URL"]
    for each in (message(), message(), message(id="other", type="review.decided")):
        sqs.send_message(QueueUrl=queue, MessageBody=each.model_dump_json())
    sqs.set_queue_attributes(QueueUrl=queue, Attributes={"VisibilityTimeout": "0"})
    done = subprocess.run([sys.executable, CONSUMER, "--once"], capture_output=True, check=True, timeout=120)
    assert [json.loads(line)["review_id"] for line in done.stdout.splitlines()] == [message().review_id]
    assert take_messages(sqs, queue) == []
