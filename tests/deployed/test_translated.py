"""What neither emulator applies, asserted on the CloudFormation that AWS would run."""

import json
import re
from fnmatch import fnmatch

import pytest

pytestmark = pytest.mark.deployed


@pytest.fixture(scope="module")
def resources(translate):
    return translate("template.yaml")["Resources"]


@pytest.fixture(scope="module")
def of_type(resources):
    def select(kind):
        found = {name: each["Properties"] for name, each in resources.items() if each["Type"] == f"AWS::{kind}"}
        assert found
        return found

    return select


def listed(value):
    return value if isinstance(value, list) else [value]


def named(reference):
    return reference.get("Ref") or reference["Fn::GetAtt"][0]


def grants(role):
    """Each action with its resource as text, the conditional ones included."""
    for policy in role["Policies"]:
        for statement in policy["PolicyDocument"]["Statement"]:
            statement = statement["Fn::If"][1] if "Fn::If" in statement else statement
            for action in listed(statement["Action"]):
                yield from ((action, json.dumps(resource)) for resource in listed(statement["Resource"]))


def may(role, action, key):
    found = [
        re.search(r"\$\{Bucket.Arn\}/([^\"]*)", resource) for granted, resource in grants(role) if granted == action
    ]
    return any(fnmatch(key, pattern[1]) for pattern in found if pattern)


def test_data_and_people_outlive_the_stack(resources):
    for name in ("Bucket", "Table", "UserPool"):
        assert resources[name]["DeletionPolicy"].startswith("Retain")
        assert resources[name]["UpdateReplacePolicy"] == "Retain"


def test_the_bucket_is_private_encrypted_and_versioned(resources):
    bucket = resources["Bucket"]["Properties"]

    assert list(bucket["PublicAccessBlockConfiguration"].values()) == [True] * 4
    assert bucket["BucketEncryption"]["ServerSideEncryptionConfiguration"]
    assert bucket["VersioningConfiguration"] == {"Status": "Enabled"}
    assert bucket["ObjectLockEnabled"]["Fn::If"][:2] == ["LocksObjects", True]


def test_lifecycle_rules_spare_baselines_and_the_archive_and_outlast_dead_letters(resources):
    rules = resources["Bucket"]["Properties"]["LifecycleConfiguration"]["Rules"]
    days = {rule.get("Prefix", ""): rule["ExpirationInDays"] for rule in rules if "ExpirationInDays" in rule}

    assert set(days) == {"incoming/", "cache/", "exports/"}
    assert days["incoming/"] * 86400 > resources["IngestDeadLetters"]["Properties"]["MessageRetentionPeriod"]


def test_the_table_is_encrypted_and_recoverable(resources):
    table = resources["Table"]["Properties"]

    assert table["SSESpecification"]["SSEEnabled"]
    assert table["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]
    assert table["TimeToLiveSpecification"] == {"AttributeName": "expires", "Enabled": True}


def test_the_bucket_and_every_queue_refuse_plain_http(of_type):
    def refuses(policy):
        plain = {"Bool": {"aws:SecureTransport": "false"}}
        statements = policy["PolicyDocument"]["Statement"]
        return any(each["Effect"] == "Deny" and each.get("Condition") == plain for each in statements)

    covered = [
        queue for policy in of_type("SQS::QueuePolicy").values() if refuses(policy) for queue in policy["Queues"]
    ]

    assert sorted(map(named, covered)) == sorted(of_type("SQS::Queue"))
    assert refuses(of_type("S3::BucketPolicy")["BucketPolicy"])


def test_queues_are_encrypted_in_the_way_that_s3_can_deliver_to(of_type):
    assert all(
        queue["SqsManagedSseEnabled"] and "KmsMasterKeyId" not in queue for queue in of_type("SQS::Queue").values()
    )


def test_a_message_stays_hidden_for_six_times_its_functions_timeout(of_type):
    queues, functions = of_type("SQS::Queue"), of_type("Lambda::Function")
    mappings = [
        each for each in of_type("Lambda::EventSourceMapping").values() if named(each["EventSourceArn"]) in queues
    ]

    assert len(mappings) == 2
    for mapping in mappings:
        timeout = functions[named(mapping["FunctionName"])]["Timeout"]
        assert queues[named(mapping["EventSourceArn"])]["VisibilityTimeout"] >= 6 * timeout
        assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]


def test_every_queue_has_dead_letters_and_these_and_all_errors_raise_an_alarm(of_type):
    queues, alarms = of_type("SQS::Queue"), of_type("CloudWatch::Alarm").values()
    redriven = {
        name: named(each["RedrivePolicy"]["deadLetterTargetArn"])
        for name, each in queues.items()
        if "RedrivePolicy" in each
    }
    watched = {named(alarm["Dimensions"][0]["Value"]) for alarm in alarms if alarm["AlarmActions"]}

    assert {*redriven, *redriven.values()} == set(queues)
    # A failure of the API's function is a 5xx of the API.
    assert watched == {*redriven.values(), *of_type("Lambda::Function"), "Api"} - {"ApiFunction"}


def test_every_function_has_a_role_and_an_expiring_log_of_its_own(of_type):
    functions = of_type("Lambda::Function").values()
    logs = {named(function["LoggingConfig"]["LogGroup"]) for function in functions}

    assert sorted(named(function["Role"]) for function in functions) == sorted(of_type("IAM::Role"))
    assert len(logs) == len(functions)
    assert all("RetentionInDays" in group for group in of_type("Logs::LogGroup").values())
    assert not any("ReservedConcurrentExecutions" in function for function in functions)


def test_no_role_has_a_wildcard_action_or_resource_where_aws_offers_better(of_type):
    roles = of_type("IAM::Role").values()
    wide = {action for role in roles for action, resource in grants(role) if "*" in action or resource == '"*"'}

    assert wide == {"dynamodb:ListStreams"}
    assert not any("ManagedPolicyArns" in role for role in roles)


@pytest.mark.parametrize("key", ["incoming/p/default/1/manifest.json.gz", "state/p/1", "cache/p/1"])
def test_only_the_ingest_function_can_read_compiled_sql(of_type, key):
    assert [name for name, role in of_type("IAM::Role").items() if may(role, "s3:GetObject", key)] == ["IngestRole"]

    statements = of_type("S3::BucketPolicy")["BucketPolicy"]["PolicyDocument"]["Statement"]
    (denial,) = (each for each in statements if each["Sid"] == "OnlyIngestReadsSql")
    assert may({"Policies": [{"PolicyDocument": {"Statement": [denial]}}]}, "s3:GetObject", key)
    role, session = denial["Condition"]["ArnNotLike"]["aws:PrincipalArn"]
    assert (denial["Effect"], named(role)) == ("Deny", "IngestRole")
    assert session["Fn::Sub"].endswith(":assumed-role/${IngestRole}/*")


def test_only_the_page_and_its_settings_are_open_to_all(of_type):
    routes = {route["RouteKey"]: route.get("AuthorizationType") for route in of_type("ApiGatewayV2::Route").values()}

    assert routes == {
        "GET /ci/projects/{project}/{proxy+}": "AWS_IAM",
        "ANY /api/{proxy+}": "JWT",
        **dict.fromkeys(["GET /", "GET /assets/{proxy+}", "GET /config.json", "GET /openapi.json"]),
    }


def test_nobody_can_sign_themselves_up_or_edit_their_address(resources):
    client = resources["UserPoolClient"]["Properties"]

    assert resources["UserPool"]["Properties"]["AdminCreateUserConfig"]["AllowAdminCreateUserOnly"]
    assert (client["AllowedOAuthFlows"], client["AllowedOAuthScopes"]) == (["code"], ["openid", "email"])
    assert client["ExplicitAuthFlows"] == ["ALLOW_REFRESH_TOKEN_AUTH"]
