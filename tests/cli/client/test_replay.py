from tests.projects import ropagate
from tests.stack import take_messages


def test_dead_letters_go_back_to_their_own_queue(stack):
    sqs = stack.client("sqs")
    [dead] = [url for url in sqs.list_queues()["QueueUrls"] if "ReviewDeadLetters" in url]
    for number in range(12):
        sqs.send_message(QueueUrl=dead, MessageBody=str(number))
    assert ropagate("replay").stdout == "ingest: 0 sent back\nnotify: 0 sent back\nreview: 12 sent back\n"
    assert sorted(take_messages(sqs, stack.env["ROPAGATE_QUEUE_URL"])) == list(range(12))
    counts = sqs.get_queue_attributes(QueueUrl=dead, AttributeNames=["All"])["Attributes"]
    assert counts["ApproximateNumberOfMessages"] == counts["ApproximateNumberOfMessagesNotVisible"] == "0"


def test_another_stacks_address_replays_nothing(stack):
    result = ropagate("replay", env={"ROPAGATE_QUEUE_URL": f"{stack.url}/1/other-ReviewQueue-A1B2"})
    assert (result.exit_code, "other-IngestQueue" in result.stderr) == (2, True)
