"""What the regulators' templates ask about an activity beyond Article 30. All of it is optional."""

from typing import Annotated

from pydantic import Field

from ropagate.privacy.policy.parties import Contact, Controller
from ropagate.privacy.policy.typed import Typed
from ropagate.privacy.policy.values import Day, Many, Text


class Details(Typed):
    other_keys = {
        "department": "business_function",
        "joint_controller": "joint_controllers",
        "dpia_required": "impact_assessment_required",
        "dpia_progress": "impact_assessment_progress",
        "profiling": "scoring",
    }

    reference: Annotated[Text | None, Field(description="Its number in your own register.")] = None
    business_function: Text | None = None
    created: Day | None = None
    updated: Day | None = None
    sub_purposes: Many[Text] = ()
    compatibility: Annotated[
        Text | None, Field(description="Why the purpose fits the one that the data was collected for (Article 6(4)).")
    ] = None
    joint_controllers: Many[Contact] = ()
    on_behalf_of: Annotated[
        Many[Controller], Field(description="The controllers for which you are the processor (Article 30(2)).")
    ] = ()
    processing: Annotated[Many[Text], Field(description="The kinds of processing, such as hosting or analysis.")] = ()
    software: Many[Text] = ()
    locations: Annotated[Many[Text], Field(description="Where the data is kept, besides the tables' names.")] = ()
    transfer_documents: Annotated[Many[Text], Field(description="Where the transfers' safeguards are kept.")] = ()
    interests_pursued: Annotated[Text | None, Field(description="The legitimate interests.")] = None
    consent_record: Annotated[Text | None, Field(description="Where the proof of consent is kept.")] = None
    rights: Annotated[Many[Text], Field(description="The rights that the data subjects have.")] = ()
    automated_decisions: Annotated[
        Text | None, Field(description="'none', or the decisions that are made without a person (Article 22).")
    ] = None
    scoring: Annotated[bool | None, Field(description="Whether people are scored or profiled.")] = None
    monitoring: Annotated[bool | None, Field(description="Whether people are systematically observed.")] = None
    large_scale: Annotated[bool | None, Field(description="By default, the tables' row counts decide.")] = None
    vulnerable_subjects: Annotated[bool | None, Field(description="By default, data_subjects decides.")] = None
    impact_assessment_required: bool | None = None
    impact_assessment_progress: Text | None = None
    breaches: Annotated[Many[Text], Field(description="'none', or where each breach is recorded.")] = ()
    schedule_1_condition: Annotated[Text | None, Field(description="Under the UK's Data Protection Act 2018.")] = None
    retention_policy: Annotated[Text | None, Field(description="Where the policy on erasure is kept.")] = None
    retention_policy_followed: bool | None = None
    retention_policy_exception: Annotated[Text | None, Field(description="Why it is not followed.")] = None
