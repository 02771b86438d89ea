"""The use cases' collaborators on S3, DynamoDB and SQS, and the HTTP routes."""
