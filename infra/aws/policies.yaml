AWSTemplateFormatVersion: "2010-09-09"
Description: IAM policies for one ropagate project. Attach them to roles of your own, or deploy github.yaml or gitlab.yaml.

Parameters:
  ServiceStack:
    Type: String
    Description: The stack made from template.yaml.
    Default: ropagate
  Project:
    Type: String
    Description: The name that `ropagate upload --project` is given.
    # No wildcard and no slash, or the policies would reach other projects.
    AllowedPattern: "[A-Za-z0-9_][A-Za-z0-9_.:+=@-]{0,127}"

# Each API resource names its stage: a wildcard there would match slashes too, and so other projects' paths.
Resources:
  PullRequestUploader:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Upload builds of branches and pull requests, and read their verdicts.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [s3:PutObject, s3:AbortMultipartUpload]
            Resource: !Sub
              - ${Bucket}/incoming/${Project}/branch/*
              - Bucket: {Fn::ImportValue: !Sub "${ServiceStack}-BucketArn"}
          - Effect: Allow
            Action: execute-api:Invoke
            Resource: !Sub
              - ${Api}/$default/GET/ci/projects/${Project}/*
              - Api: {Fn::ImportValue: !Sub "${ServiceStack}-ApiArn"}

  DefaultBranchUploader:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Upload builds of the default branch, which may move the baseline, and read their verdicts.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [s3:PutObject, s3:AbortMultipartUpload]
            Resource: !Sub
              - ${Bucket}/incoming/${Project}/default/*
              - Bucket: {Fn::ImportValue: !Sub "${ServiceStack}-BucketArn"}
          - Effect: Allow
            Action: execute-api:Invoke
            Resource: !Sub
              - ${Api}/$default/GET/ci/projects/${Project}/*
              - Api: {Fn::ImportValue: !Sub "${ServiceStack}-ApiArn"}

  ProjectReader:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Read the project's builds, reviews, record and audit log.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: execute-api:Invoke
            Resource: !Sub
              - ${Api}/$default/GET/ci/projects/${Project}/*
              - Api: {Fn::ImportValue: !Sub "${ServiceStack}-ApiArn"}

  QueueConsumer:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Consume the review queue, which holds the tasks of all projects.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility, sqs:GetQueueAttributes]
            Resource: {Fn::ImportValue: !Sub "${ServiceStack}-QueueArn"}

Outputs:
  PullRequestUploader:
    Value: !Ref PullRequestUploader
    Export: {Name: !Sub "${AWS::StackName}-PullRequestUploader"}
  DefaultBranchUploader:
    Value: !Ref DefaultBranchUploader
    Export: {Name: !Sub "${AWS::StackName}-DefaultBranchUploader"}
  ProjectReader:
    Value: !Ref ProjectReader
  QueueConsumer:
    Value: !Ref QueueConsumer
