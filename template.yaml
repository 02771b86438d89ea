AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: ropagate follows personal data through dbt projects and asks a person to review each new use.

Parameters:
  AdminEmail:
    Type: String
    Description: The first admin. With Cognito, this address is sent a temporary password.
    AllowedPattern: '[^@\s,]+@[^@\s,]+'
  DefaultBranch:
    Type: String
    Description: The branch whose builds may move a project's baseline.
    Default: main
    MinLength: 1
  AuditDays:
    Type: Number
    Description: Days to keep archived builds. What a baseline needs is kept for longer.
    Default: 2190
    MinValue: 1
  ObjectLockDays:
    Type: Number
    Description: Days for which no version of any object can be deleted; 0 for no lock. A lock cannot be turned off.
    Default: 0
    MinValue: 0
  LogRetentionDays:
    Type: Number
    Default: 90
    AllowedValues: [7, 14, 30, 60, 90, 180, 365, 731, 1827, 3653]
  IngestMemory:
    Type: Number
    Description: Megabytes for the function that reads manifests. New accounts may be held to 3008.
    Default: 3008
    MinValue: 1024
    MaxValue: 10240
  AlarmEmail:
    Type: String
    Description: Who hears of alarms. Empty means the first admin.
    Default: ""
  SlackSecretArn:
    Type: String
    Description: The Secrets Manager secret or SSM parameter for Slack. Empty means no Slack.
    Default: ""
    AllowedPattern: '(arn:[a-z-]+:(secretsmanager|ssm):[^*?]+)?'
  WebhookSecretArn:
    Type: String
    Description: The Secrets Manager secret or SSM parameter for the signed webhook. Empty means no webhook.
    Default: ""
    AllowedPattern: '(arn:[a-z-]+:(secretsmanager|ssm):[^*?]+)?'
  EmailFrom:
    Type: String
    Description: A bare address that SES has verified, without a display name. Empty means no e-mail.
    # SES takes ASCII only, and the role's ses:FromAddress is compared with the bare address.
    AllowedPattern: ^([!-;=?-~]+@[A-Za-z0-9.-]+)?$
    Default: ""
  EmailTo:
    Type: String
    Description: Who is e-mailed about reviews, separated by commas.
    Default: ""
  OidcIssuer:
    Type: String
    Description: The issuer of your company's OIDC provider. Empty creates a Cognito user pool instead.
    Default: ""
    AllowedPattern: '(https://.+)?'
  OidcClientId:
    Type: String
    Description: A public client at that provider, for the code flow with PKCE.
    Default: ""
  OidcAuthorizeUrl:
    Type: String
    Default: ""
    AllowedPattern: '(https://.+)?'
  OidcTokenUrl:
    Type: String
    Default: ""
    AllowedPattern: '(https://.+)?'
  OidcScope:
    Type: String
    Description: Scopes that make the provider put the e-mail address and the groups in the ID token.
    Default: openid email profile
  OidcGroupsClaim:
    Type: String
    Description: The claim that lists viewer, reviewer or admin.
    Default: groups

Rules:
  OidcIsComplete:
    RuleCondition: !Not [!Equals [!Ref OidcIssuer, ""]]
    Assertions:
      - AssertDescription: OidcIssuer needs OidcClientId, OidcAuthorizeUrl and OidcTokenUrl.
        Assert: !And
          - !Not [!Equals [!Ref OidcClientId, ""]]
          - !Not [!Equals [!Ref OidcAuthorizeUrl, ""]]
          - !Not [!Equals [!Ref OidcTokenUrl, ""]]
  EmailIsComplete:
    RuleCondition: !Not [!Equals [!Ref EmailTo, ""]]
    Assertions:
      - AssertDescription: EmailTo needs EmailFrom.
        Assert: !Not [!Equals [!Ref EmailFrom, ""]]

Conditions:
  UsesCognito: !Equals [!Ref OidcIssuer, ""]
  LocksObjects: !Not [!Equals [!Ref ObjectLockDays, "0"]]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasSlack: !Not [!Equals [!Ref SlackSecretArn, ""]]
  HasWebhook: !Not [!Equals [!Ref WebhookSecretArn, ""]]
  HasEmail: !Not [!Equals [!Ref EmailFrom, ""]]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [x86_64]
    CodeUri: functions/
    Layers: [!Ref Layer]
    MemorySize: 512
    Environment:
      Variables:
        POWERTOOLS_SERVICE_NAME: ropagate
        POWERTOOLS_METRICS_NAMESPACE: ropagate
        ROPAGATE_TABLE: !Ref Table
        ROPAGATE_BUCKET: !Ref Bucket
        ROPAGATE_QUEUE_URL: !Ref ReviewQueue
        ROPAGATE_NOTIFY_QUEUE_URL: !Ref NotifyQueue
        ROPAGATE_PAGE_URL: !GetAtt Api.ApiEndpoint
        ROPAGATE_DEFAULT_BRANCH: !Ref DefaultBranch
        ROPAGATE_AUDIT_DAYS: !Ref AuditDays

Resources:
  # ---- Data. Both stores outlive the stack. ----

  Bucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    DependsOn: IngestQueuePolicy
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      OwnershipControls:
        Rules: [{ObjectOwnership: BucketOwnerEnforced}]
      VersioningConfiguration: {Status: Enabled}
      ObjectLockEnabled: !If [LocksObjects, true, !Ref AWS::NoValue]
      ObjectLockConfiguration: !If
        - LocksObjects
        - ObjectLockEnabled: Enabled
          Rule:
            DefaultRetention: {Mode: GOVERNANCE, Days: !Ref ObjectLockDays}
        - !Ref AWS::NoValue
      LifecycleConfiguration:
        Rules:
          # Longer than a dead letter lives, so that its replay finds the files.
          - {Id: uploads, Status: Enabled, Prefix: incoming/, ExpirationInDays: 30}
          - {Id: cache, Status: Enabled, Prefix: cache/, ExpirationInDays: 30}
          - {Id: exports, Status: Enabled, Prefix: exports/, ExpirationInDays: 1}
          # As long as the table can be restored, so that a restored table finds its objects.
          - Id: leftovers
            Status: Enabled
            NoncurrentVersionExpiration: {NoncurrentDays: 35}
            ExpiredObjectDeleteMarker: true
            AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}
      NotificationConfiguration:
        QueueConfigurations:
          - Event: s3:ObjectCreated:*
            Queue: !GetAtt IngestQueue.Arn
            Filter:
              S3Key:
                Rules:
                  - {Name: prefix, Value: incoming/}
                  - {Name: suffix, Value: /build.json}
          - Event: s3:ObjectCreated:*
            Queue: !GetAtt IngestQueue.Arn
            Filter:
              S3Key:
                Rules:
                  - {Name: prefix, Value: exports/}
                  - {Name: suffix, Value: /request.json}
          - Event: s3:ObjectCreated:*
            Queue: !GetAtt IngestQueue.Arn
            Filter:
              S3Key:
                Rules:
                  - {Name: prefix, Value: links/}
                  - {Name: suffix, Value: /request.json}

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition:
              Bool: {aws:SecureTransport: "false"}
          # Compiled SQL holds salts and tokens, and many roles in an account may read every bucket.
          - Sid: OnlyIngestReadsSql
            Effect: Deny
            Principal: "*"
            Action: [s3:GetObject, s3:GetObjectVersion]
            Resource:
              - !Sub ${Bucket.Arn}/incoming/*
              - !Sub ${Bucket.Arn}/state/*
              - !Sub ${Bucket.Arn}/cache/*
            Condition:
              # AWS names the role here, and MiniStack its session.
              ArnNotLike:
                aws:PrincipalArn:
                  - !GetAtt IngestRole.Arn
                  - !Sub arn:${AWS::Partition}:sts::${AWS::AccountId}:assumed-role/${IngestRole}/*

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: gsi1pk, AttributeType: S}
        - {AttributeName: gsi1sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      GlobalSecondaryIndexes:
        - IndexName: gsi1
          KeySchema:
            - {AttributeName: gsi1pk, KeyType: HASH}
            - {AttributeName: gsi1sk, KeyType: RANGE}
          Projection: {ProjectionType: ALL}
      StreamSpecification: {StreamViewType: KEYS_ONLY}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      SSESpecification: {SSEEnabled: true}

  # ---- Queues. SQS's own encryption, because S3 cannot deliver to a queue under the key alias/aws/sqs. ----

  IngestQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 3600
      MessageRetentionPeriod: 345600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt IngestDeadLetters.Arn, maxReceiveCount: 5}

  NotifyQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 360
      MessageRetentionPeriod: 345600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt NotifyDeadLetters.Arn, maxReceiveCount: 8}

  # For your own consumers. Its many receives let a task outlast their outages, and being looked at.
  ReviewQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 60
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt ReviewDeadLetters.Arn, maxReceiveCount: 200}

  IngestDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  NotifyDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  ReviewDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  # Naming the bucket here would be a cycle: S3 tries the queue while it creates the bucket.
  IngestQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref IngestQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: UploadEvents
            Effect: Allow
            Principal: {Service: s3.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt IngestQueue.Arn
            Condition:
              StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: sqs:*
            Resource: !GetAtt IngestQueue.Arn
            Condition:
              Bool: {aws:SecureTransport: "false"}

  OtherQueuesPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues:
        - !Ref NotifyQueue
        - !Ref ReviewQueue
        - !Ref IngestDeadLetters
        - !Ref NotifyDeadLetters
        - !Ref ReviewDeadLetters
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: sqs:*
            Resource: "*"
            Condition:
              Bool: {aws:SecureTransport: "false"}

  # ---- Functions. Roles are written out, because those that SAM makes may read every queue and stream. ----

  Layer:
    Type: AWS::Serverless::LayerVersion
    Metadata:
      BuildMethod: makefile
      BuildArchitecture: x86_64
      WorkingDirectory: .
    Properties:
      Description: The ropagate library and its dependencies, with bytecode.
      ContentUri: infra/layer/
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [x86_64]
      RetentionPolicy: Delete

  IngestFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Validates, traces and compares each uploaded build.
      Handler: ropagate_functions.ingest.handler
      Role: !GetAtt IngestRole.Arn
      MemorySize: !Ref IngestMemory
      Timeout: 600
      LoggingConfig: {LogGroup: !Ref IngestLogs}
      Events:
        Uploads:
          Type: SQS
          Properties:
            Queue: !GetAtt IngestQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            # Leaves room for the API in an account that may run only ten functions at once.
            ScalingConfig: {MaximumConcurrency: 4}

  IngestRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: sts:AssumeRole}]
      Policies:
        - PolicyName: ingest
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt IngestLogs.Arn
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes, sqs:ChangeMessageVisibility]
                Resource: !GetAtt IngestQueue.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: [!GetAtt Table.Arn, !Sub "${Table.Arn}/index/gsi1"]
              # Without it, a missing key is a 403.
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Bucket.Arn
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub ${Bucket.Arn}/incoming/*
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject]
                Resource:
                  - !Sub ${Bucket.Arn}/archive/*
                  - !Sub ${Bucket.Arn}/cache/*
                  - !Sub ${Bucket.Arn}/exports/*
                  - !Sub ${Bucket.Arn}/links/*
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: !Sub ${Bucket.Arn}/state/*

  PublisherFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Moves messages from the outbox to the queues.
      Handler: ropagate_functions.publisher.handler
      Role: !GetAtt PublisherRole.Arn
      Timeout: 60
      LoggingConfig: {LogGroup: !Ref PublisherLogs}
      Events:
        Outbox:
          Type: DynamoDB
          Properties:
            Stream: !GetAtt Table.StreamArn
            StartingPosition: TRIM_HORIZON
            BatchSize: 100
            MaximumRetryAttempts: 3
            FilterCriteria:
              Filters:
                - Pattern: '{"eventName": ["INSERT"], "dynamodb": {"Keys": {"pk": {"S": [{"prefix": "OUTBOX"}]}}}}'
        # The stream only wakes the function. The outbox keeps what failed, so it needs a timer and no dead letters.
        Retry:
          Type: Schedule
          Properties: {Schedule: rate(5 minutes)}

  PublisherRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: sts:AssumeRole}]
      Policies:
        - PolicyName: publisher
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt PublisherLogs.Arn
              - Effect: Allow
                Action: [dynamodb:DescribeStream, dynamodb:GetRecords, dynamodb:GetShardIterator]
                Resource: !GetAtt Table.StreamArn
              - Effect: Allow
                Action: dynamodb:ListStreams
                Resource: "*"
              - Effect: Allow
                Action: [dynamodb:Query, dynamodb:DeleteItem]
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringEquals: {dynamodb:LeadingKeys: [OUTBOX]}
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt ReviewQueue.Arn, !GetAtt NotifyQueue.Arn]

  NotifierFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Tells people, by Slack, webhook and e-mail.
      Handler: ropagate_functions.notifier.handler
      Role: !GetAtt NotifierRole.Arn
      Timeout: 60
      LoggingConfig: {LogGroup: !Ref NotifierLogs}
      Environment:
        Variables:
          ROPAGATE_SLACK_SECRET: !Ref SlackSecretArn
          ROPAGATE_WEBHOOK_SECRET: !Ref WebhookSecretArn
          ROPAGATE_EMAIL_FROM: !Ref EmailFrom
          ROPAGATE_EMAIL_TO: !Ref EmailTo
      Events:
        Messages:
          Type: SQS
          Properties:
            Queue: !GetAtt NotifyQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 2}

  NotifierRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: sts:AssumeRole}]
      Policies:
        - PolicyName: notifier
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt NotifierLogs.Arn
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes, sqs:ChangeMessageVisibility]
                Resource: !GetAtt NotifyQueue.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem]
                Resource: !GetAtt Table.Arn
                Condition:
                  ForAllValues:StringLike: {dynamodb:LeadingKeys: ["NOTIFIED#*"]}
              - !If
                - HasSlack
                - Effect: Allow
                  Action: [secretsmanager:GetSecretValue, ssm:GetParameter]
                  Resource: !Ref SlackSecretArn
                - !Ref AWS::NoValue
              - !If
                - HasWebhook
                - Effect: Allow
                  Action: [secretsmanager:GetSecretValue, ssm:GetParameter]
                  Resource: !Ref WebhookSecretArn
                - !Ref AWS::NoValue
              - !If
                - HasEmail
                - Effect: Allow
                  Action: ses:SendEmail
                  Resource:
                    - !Sub arn:${AWS::Partition}:ses:${AWS::Region}:${AWS::AccountId}:identity/*
                    - !Sub arn:${AWS::Partition}:ses:${AWS::Region}:${AWS::AccountId}:configuration-set/*
                  Condition:
                    StringEquals: {ses:FromAddress: !Ref EmailFrom}
                - !Ref AWS::NoValue

  SweeperFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Starts quiet uploads, fails stuck builds, sends reminders and due reviews, and prunes the archive.
      Handler: ropagate_functions.sweeper.handler
      Role: !GetAtt SweeperRole.Arn
      MemorySize: 1769
      Timeout: 240
      LoggingConfig: {LogGroup: !Ref SweeperLogs}
      Events:
        Timer:
          Type: Schedule
          Properties: {Schedule: rate(5 minutes)}

  SweeperRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: sts:AssumeRole}]
      Policies:
        - PolicyName: sweeper
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt SweeperLogs.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:PutItem, dynamodb:DeleteItem]
                Resource: [!GetAtt Table.Arn, !Sub "${Table.Arn}/index/gsi1"]
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Bucket.Arn
              - Effect: Allow
                Action: s3:PutObject
                Resource: !Sub ${Bucket.Arn}/incoming/*/build.json
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject]
                Resource: !Sub ${Bucket.Arn}/links/*
              - Effect: Allow
                Action: [s3:GetObject, s3:DeleteObject]
                Resource: !Sub ${Bucket.Arn}/archive/*
              - Effect: Allow
                Action: s3:PutObject
                Resource: [!Sub "${Bucket.Arn}/archive/*/books/*", !Sub "${Bucket.Arn}/archive/*/reviews/*"]

  ApiFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Serves the API and the review page.
      Handler: ropagate_functions.api.handler
      Role: !GetAtt ApiRole.Arn
      MemorySize: 1769
      Timeout: 29
      LoggingConfig: {LogGroup: !Ref ApiLogs}
      Environment:
        Variables:
          ROPAGATE_ADMINS: !Ref AdminEmail
          ROPAGATE_OIDC_ISSUER: !If
            - UsesCognito
            - !Sub https://cognito-idp.${AWS::Region}.amazonaws.com/${UserPool}
            - !Ref OidcIssuer
          ROPAGATE_OIDC_CLIENT_ID: !If [UsesCognito, !Ref UserPoolClient, !Ref OidcClientId]
          ROPAGATE_OIDC_AUTHORIZE_URL: !If
            - UsesCognito
            - !Sub https://${UserPoolDomain}.auth.${AWS::Region}.amazoncognito.com/oauth2/authorize
            - !Ref OidcAuthorizeUrl
          ROPAGATE_OIDC_TOKEN_URL: !If
            - UsesCognito
            - !Sub https://${UserPoolDomain}.auth.${AWS::Region}.amazoncognito.com/oauth2/token
            - !Ref OidcTokenUrl
          ROPAGATE_OIDC_SCOPE: !If [UsesCognito, openid email, !Ref OidcScope]
          ROPAGATE_OIDC_GROUPS_CLAIM: !If [UsesCognito, "cognito:groups", !Ref OidcGroupsClaim]

  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: sts:AssumeRole}]
      Policies:
        - PolicyName: api
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt ApiLogs.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:PutItem]
                Resource: [!GetAtt Table.Arn, !Sub "${Table.Arn}/index/gsi1"]
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Bucket.Arn
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub ${Bucket.Arn}/archive/*
              - Effect: Allow
                Action: s3:PutObject
                Resource: [!Sub "${Bucket.Arn}/archive/*/books/*", !Sub "${Bucket.Arn}/archive/*/reviews/*"]
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject]
                Resource: !Sub ${Bucket.Arn}/exports/*

  # ---- The HTTP API. A route has one authorizer, so CI and people have a prefix each. ----

  Api:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Ref AWS::StackName
      ProtocolType: HTTP

  Stage:
    Type: AWS::ApiGatewayV2::Stage
    Properties:
      ApiId: !Ref Api
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings: {ThrottlingRateLimit: 50, ThrottlingBurstLimit: 100}
      AccessLogSettings:
        DestinationArn: !GetAtt AccessLogs.Arn
        Format: >-
          {"time": "$context.requestTime", "request": "$context.requestId", "method": "$context.httpMethod",
          "path": "$context.path", "status": "$context.status", "caller": "$context.identity.userArn",
          "subject": "$context.authorizer.claims.sub", "refused": "$context.authorizer.error"}

  Integration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref Api
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt ApiFunction.Arn
      PayloadFormatVersion: "2.0"

  ApiPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref ApiFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*

  # No scope is required, on purpose: people send their ID token, as only that names their e-mail address.
  Authorizer:
    Type: AWS::ApiGatewayV2::Authorizer
    Properties:
      ApiId: !Ref Api
      Name: people
      AuthorizerType: JWT
      IdentitySource: [$request.header.Authorization]
      JwtConfiguration:
        Issuer: !If
          - UsesCognito
          - !Sub https://cognito-idp.${AWS::Region}.amazonaws.com/${UserPool}
          - !Ref OidcIssuer
        Audience: [!If [UsesCognito, !Ref UserPoolClient, !Ref OidcClientId]]

  CiRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref Api
      RouteKey: GET /ci/projects/{project}/{proxy+}
      AuthorizationType: AWS_IAM
      Target: !Sub integrations/${Integration}

  PeopleRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref Api
      RouteKey: ANY /api/{proxy+}
      AuthorizationType: JWT
      AuthorizerId: !Ref Authorizer
      Target: !Sub integrations/${Integration}

  PageRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: GET /, Target: !Sub "integrations/${Integration}"}

  AssetsRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /assets/{proxy+}", Target: !Sub "integrations/${Integration}"}

  ConfigRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: GET /config.json, Target: !Sub "integrations/${Integration}"}

  OpenApiRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: GET /openapi.json, Target: !Sub "integrations/${Integration}"}

  # ---- Sign-in, unless the company has a provider. ----

  UserPool:
    Type: AWS::Cognito::UserPool
    Condition: UsesCognito
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      AdminCreateUserConfig:
        AllowAdminCreateUserOnly: true
        InviteMessageTemplate:
          EmailSubject: Your sign-in to ropagate
          EmailMessage: !Sub "Sign in at ${Api.ApiEndpoint} as {username} with the temporary password {####}"
      UsernameAttributes: [email]
      UsernameConfiguration: {CaseSensitive: false}
      AutoVerifiedAttributes: [email]
      UserAttributeUpdateSettings:
        AttributesRequireVerificationBeforeUpdate: [email]
      AccountRecoverySetting:
        RecoveryMechanisms: [{Name: verified_email, Priority: 1}]
      Policies:
        PasswordPolicy: {MinimumLength: 12}

  UserPoolDomain:
    Type: AWS::Cognito::UserPoolDomain
    Condition: UsesCognito
    Properties:
      UserPoolId: !Ref UserPool
      Domain: !Sub ropagate-${Api}

  # Its tokens cannot edit their user, so nobody can take on another's address.
  UserPoolClient:
    Type: AWS::Cognito::UserPoolClient
    Condition: UsesCognito
    Properties:
      UserPoolId: !Ref UserPool
      GenerateSecret: false
      SupportedIdentityProviders: [COGNITO]
      ExplicitAuthFlows: [ALLOW_REFRESH_TOKEN_AUTH]
      AllowedOAuthFlowsUserPoolClient: true
      AllowedOAuthFlows: [code]
      AllowedOAuthScopes: [openid, email]
      CallbackURLs: [!Sub "${Api.ApiEndpoint}/", "http://localhost:8765/callback"]
      LogoutURLs: [!Sub "${Api.ApiEndpoint}/"]
      PreventUserExistenceErrors: ENABLED

  ViewerGroup:
    Type: AWS::Cognito::UserPoolGroup
    Condition: UsesCognito
    Properties: {UserPoolId: !Ref UserPool, GroupName: viewer}

  ReviewerGroup:
    Type: AWS::Cognito::UserPoolGroup
    Condition: UsesCognito
    Properties: {UserPoolId: !Ref UserPool, GroupName: reviewer}

  AdminGroup:
    Type: AWS::Cognito::UserPoolGroup
    Condition: UsesCognito
    Properties: {UserPoolId: !Ref UserPool, GroupName: admin}

  FirstAdmin:
    Type: AWS::Cognito::UserPoolUser
    Condition: UsesCognito
    Properties:
      UserPoolId: !Ref UserPool
      Username: !Ref AdminEmail
      DesiredDeliveryMediums: [EMAIL]
      UserAttributes:
        - {Name: email, Value: !Ref AdminEmail}
        - {Name: email_verified, Value: "true"}

  # ---- Logs and alarms. ----

  IngestLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  PublisherLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  NotifierLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  SweeperLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  ApiLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  AccessLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      # A group with any other name is added to a policy of the whole account, which holds only 5,120 characters.
      LogGroupName: !Sub /aws/vendedlogs/${AWS::StackName}/api-access
      RetentionInDays: !Ref LogRetentionDays

  AlarmTopic:
    Type: AWS::SNS::Topic
    Properties:
      Subscription:
        - {Protocol: email, Endpoint: !If [HasAlarmEmail, !Ref AlarmEmail, !Ref AdminEmail]}

  IngestDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An upload could not be processed.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt IngestDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  NotifyDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A notification could not be delivered.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt NotifyDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  ReviewDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Your consumer keeps failing on a review task.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt ReviewDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  IngestErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The ingest function failed, so a CI job may be waiting.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref IngestFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  PublisherErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Review tasks are waiting in the outbox.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref PublisherFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  NotifierErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The notifier failed.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref NotifierFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  SweeperErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The scheduled job failed.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref SweeperFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

  ApiErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The API answered with a server error.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref Api}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]

Outputs:
  ApiUrl:
    Description: ROPAGATE_API_URL, and the review page.
    Value: !GetAtt Api.ApiEndpoint
  BucketName:
    Description: ROPAGATE_BUCKET.
    Value: !Ref Bucket
  QueueUrl:
    Description: ROPAGATE_QUEUE_URL, the review queue for your own consumers.
    Value: !Ref ReviewQueue
  TableName:
    Value: !Ref Table
  UserPoolId:
    Condition: UsesCognito
    Value: !Ref UserPool
  AlarmTopicArn:
    Value: !Ref AlarmTopic
  # The templates in infra/aws import these three.
  BucketArn:
    Value: !GetAtt Bucket.Arn
    Export: {Name: !Sub "${AWS::StackName}-BucketArn"}
  QueueArn:
    Value: !GetAtt ReviewQueue.Arn
    Export: {Name: !Sub "${AWS::StackName}-QueueArn"}
  ApiArn:
    Value: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}
    Export: {Name: !Sub "${AWS::StackName}-ApiArn"}
