AWSTemplateFormatVersion: "2010-09-09"
Description: The two roles that a project's GitLab CI jobs assume to upload to ropagate.

Parameters:
  PoliciesStack:
    Type: String
    Description: The project's stack made from policies.yaml.
  Host:
    Type: String
    Default: gitlab.com
    AllowedPattern: "[a-z0-9.-]+"
  ProjectPath:
    Type: String
    Description: GROUP/NAME, as in the project's URL.
    AllowedPattern: "[A-Za-z0-9_.-]+(/[A-Za-z0-9_.-]+)+"
  DefaultBranch:
    Type: String
    Default: main
    AllowedPattern: "[A-Za-z0-9_./-]+"
  CreateProvider:
    Type: String
    Description: An account has one provider for each host. Say false if yours has it, with the audience sts.amazonaws.com.
    Default: "true"
    AllowedValues: ["true", "false"]

Conditions:
  CreatesProvider: !Equals [!Ref CreateProvider, "true"]

# The trust policies are JSON text, because the host stands in their keys, where CloudFormation substitutes nothing.
Resources:
  Provider:
    Type: AWS::IAM::OIDCProvider
    Condition: CreatesProvider
    # Other stacks may come to rely on it.
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Url: !Sub https://${Host}
      ClientIdList: [sts.amazonaws.com]

  PullRequestRole:
    Type: AWS::IAM::Role
    Properties:
      ManagedPolicyArns:
        - Fn::ImportValue: !Sub ${PoliciesStack}-PullRequestUploader
      AssumeRolePolicyDocument: !Sub
        - |
          {"Version": "2012-10-17", "Statement": [{
            "Effect": "Allow",
            "Action": "sts:AssumeRoleWithWebIdentity",
            "Principal": {"Federated": "${ProviderArn}"},
            "Condition": {
              "StringEquals": {"${Host}:aud": "sts.amazonaws.com"},
              "StringLike": {"${Host}:sub": "project_path:${ProjectPath}:ref_type:branch:ref:*"}
            }
          }]}
        - ProviderArn: !If
            - CreatesProvider
            - !Ref Provider
            - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:oidc-provider/${Host}

  DefaultBranchRole:
    Type: AWS::IAM::Role
    Properties:
      ManagedPolicyArns:
        - Fn::ImportValue: !Sub ${PoliciesStack}-DefaultBranchUploader
      AssumeRolePolicyDocument: !Sub
        - |
          {"Version": "2012-10-17", "Statement": [{
            "Effect": "Allow",
            "Action": "sts:AssumeRoleWithWebIdentity",
            "Principal": {"Federated": "${ProviderArn}"},
            "Condition": {"StringEquals": {
              "${Host}:aud": "sts.amazonaws.com",
              "${Host}:sub": "project_path:${ProjectPath}:ref_type:branch:ref:${DefaultBranch}"
            }}
          }]}
        - ProviderArn: !If
            - CreatesProvider
            - !Ref Provider
            - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:oidc-provider/${Host}

Outputs:
  PullRequestRoleArn:
    Value: !GetAtt PullRequestRole.Arn
  DefaultBranchRoleArn:
    Value: !GetAtt DefaultBranchRole.Arn
