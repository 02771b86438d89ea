AWSTemplateFormatVersion: "2010-09-09"
Description: The two roles that a repository's GitHub Actions jobs assume to upload to ropagate.

Parameters:
  PoliciesStack:
    Type: String
    Description: The project's stack made from policies.yaml.
  Subject:
    Type: String
    Description: How the subject of the repository's OIDC tokens starts, as repo:OWNER/NAME or repo:OWNER@ID/NAME@ID.
    AllowedPattern: "repo:[^*?:/]+/[^*?:/]+"
  DefaultBranch:
    Type: String
    Default: main
    MinLength: 1
  CreateProvider:
    Type: String
    Description: An account has one provider for GitHub. Say false if yours has it already.
    Default: "true"
    AllowedValues: ["true", "false"]

Conditions:
  CreatesProvider: !Equals [!Ref CreateProvider, "true"]

Resources:
  Provider:
    Type: AWS::IAM::OIDCProvider
    Condition: CreatesProvider
    # Other stacks may come to rely on it.
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Url: https://token.actions.githubusercontent.com
      ClientIdList: [sts.amazonaws.com]

  PullRequestRole:
    Type: AWS::IAM::Role
    Properties:
      ManagedPolicyArns:
        - Fn::ImportValue: !Sub ${PoliciesStack}-PullRequestUploader
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRoleWithWebIdentity
            Principal:
              Federated: !If
                - CreatesProvider
                - !Ref Provider
                - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:oidc-provider/token.actions.githubusercontent.com
            Condition:
              StringEquals:
                token.actions.githubusercontent.com:aud: sts.amazonaws.com
              StringLike:
                token.actions.githubusercontent.com:sub:
                  - !Sub ${Subject}:pull_request
                  # Pushes to other branches, and the merge queue.
                  - !Sub ${Subject}:ref:refs/heads/*

  DefaultBranchRole:
    Type: AWS::IAM::Role
    Properties:
      ManagedPolicyArns:
        - Fn::ImportValue: !Sub ${PoliciesStack}-DefaultBranchUploader
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRoleWithWebIdentity
            Principal:
              Federated: !If
                - CreatesProvider
                - !Ref Provider
                - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:oidc-provider/token.actions.githubusercontent.com
            Condition:
              StringEquals:
                token.actions.githubusercontent.com:aud: sts.amazonaws.com
                token.actions.githubusercontent.com:sub: !Sub ${Subject}:ref:refs/heads/${DefaultBranch}

Outputs:
  PullRequestRoleArn:
    Value: !GetAtt PullRequestRole.Arn
  DefaultBranchRoleArn:
    Value: !GetAtt DefaultBranchRole.Arn
