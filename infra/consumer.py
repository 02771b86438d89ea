"""Prints each new review task. Copy it, and open a ticket where it prints. With --once it stops at an empty queue."""

import json
import os
import sys

import boto3

sqs, queue = boto3.client("sqs"), os.environ["ROPAGATE_QUEUE_URL"]
once, seen = "--once" in sys.argv, set()  # Keep `seen` in your ticket system: a message can come twice.
while True:
    batch = sqs.receive_message(QueueUrl=queue, MaxNumberOfMessages=10, WaitTimeSeconds=1 if once else 20)
    for delivery in batch.get("Messages", []):
        message = json.loads(delivery["Body"])
        if message["type"] == "review.requested" and message["id"] not in seen:
            print(json.dumps({key: message[key] for key in ("project", "review_id", "title", "url")}), flush=True)
            seen.add(message["id"])
        sqs.delete_message(QueueUrl=queue, ReceiptHandle=delivery["ReceiptHandle"])  # Only once the work is done.
    if once and not batch.get("Messages"):
        break
