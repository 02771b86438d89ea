"""A Fideslang file: a dataset for each schema, and a system for each activity."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import yaml

from ropagate.digest import digest
from ropagate.lineage.model import UNLISTED
from ropagate.privacy.model import ColumnFacts, Table
from ropagate.privacy.obligations import Binding
from ropagate.privacy.policy.model import Activity, Obligations, Transfer
from ropagate.reports import labels
from ropagate.reports.exports.model import Exported, ExportInput, forms_by_category
from ropagate.reports.inventory import Holding, category_of, holdings_of, tables_with_personal_data

Json = dict[str, Any]


def _pairs(text: str, between: str = " ") -> dict[str, str]:
    return dict(pair.strip().split("=") for pair in text.strip().split(between) if pair.strip())


# A category that Fides lacks is plain `user` data.
_CATEGORIES = _pairs(
    "name=name email=contact.email phone=contact.phone_number address=contact.address national_id=government_id "
    "person_id=unique_id online_id=unique_id.pseudonymous device_id=device.device_id ip_address=device.ip_address "
    "bank_account=financial.bank_account payment_card=financial.credit_card location=location financial=financial "
    "vehicle=government_id.vehicle_registration birth_date=demographic.date_of_birth demographic=demographic "
    "employment=workplace image=content.self_image credentials=authorization.credentials behaviour=behavior "
    "free_text=content consent=privacy_preferences ethnicity=demographic.race_ethnicity criminal=criminal_history "
    "political_opinion=demographic.political_opinion religion=demographic.religious_belief biometric=biometric "
    "genetic=health_and_medical.genetic health=health_and_medical sex_life=demographic.sexual_orientation"
)
_TERMS = _pairs(
    """consent=Consent | contract=Contract | legal_obligation=Legal obligations | vital_interests=Vital interests
    | public_task=Public interest | legitimate_interests=Legitimate interests | explicit_consent=Explicit consent
    | employment_law=Employment, social security and social protection | non_profit=Not-for-profit bodies
    | made_public=Made public by the data subject | legal_claims=Legal claims or judicial acts
    | substantial_public_interest=Reasons of substantial public interest (with a basis in law)
    | health_care=Health or social care (with a basis in law) | public_health=Public health (with a basis in law)
    | research=Archiving, research and statistics (with a basis in law) | standard_contractual_clauses=SCCs
    | adequacy=Adequacy Decision | data_privacy_framework=Adequacy Decision | binding_corporate_rules=BCRs""",
    between="|",
)


def export(given: ExportInput) -> Exported:
    analysis, project = given.analysis, given.analysis.project
    schemas: dict[str, dict[str, Table]] = defaultdict(dict)
    held: dict[str, list[tuple[Holding, Binding]]] = defaultdict(list)
    for table in tables_with_personal_data(analysis):
        schema, _, name = table.relation.rpartition(".")
        schemas[schema].setdefault(name, table)
        for holding in holdings_of(given.statuses, table):
            for binding in holding.bindings:
                held[binding.activity or ""].append((holding, binding))
    activities = analysis.policy.activities
    subjects = {_key(project, name): name for activity in activities.values() for name in activity.data_subjects}
    document = {
        "dataset": [
            {"fides_key": _key(schema), "name": schema, "collections": [_collection(*each) for each in tables.items()]}
            for schema, tables in sorted(schemas.items())
        ],
        # Purposes and data subjects are free text here, so each gets a key of its own.
        "data_use": [
            _said(fides_key=_key(project, name), name=name, description=activity.purpose)
            for name, activity in activities.items()
        ],
        "data_subject": [{"fides_key": key, "name": name} for key, name in subjects.items()],
        "system": [_system(given, name, activity, held[name]) for name, activity in activities.items()],
    }
    return Exported(yaml.safe_dump(_said(**document), sort_keys=False, allow_unicode=True))


def _collection(name: str, table: Table) -> Json:
    fields = [_field(column) for column in table.columns.values() if column.name != UNLISTED]
    unlisted = table.columns[UNLISTED].flows if UNLISTED in table.columns else ()
    whole = _categories([*table.shaped_by, *(flow.category for flow in unlisted)])
    return _said(name=name, description=table.description, data_categories=whole) | {"fields": fields}


def _field(column: ColumnFacts) -> Json:
    forms = forms_by_category(column)
    description = ", ".join(f"{category}: {form}" for category, form in forms.items())
    return _said(name=column.name, description=description, data_categories=_categories(forms))


def _system(given: ExportInput, name: str, activity: Activity, held: list[tuple[Holding, Binding]]) -> Json:
    project = given.analysis.project
    groups: dict[Obligations, list[Holding]] = defaultdict(list)
    for holding, binding in held:
        groups[binding.obligations].append(holding)
    outside = ", ".join(party.name for party in activity.recipients if party.outside)
    declarations = [
        _said(
            name=terms.purpose or name,
            data_use=_key(project, name),
            data_categories=_categories(each.category for each in holdings),
            data_subjects=[_key(project, subject) for subject in activity.data_subjects],
            dataset_references=_datasets(holdings),
            legal_basis_for_processing=_TERMS.get(terms.legal_basis or ""),
            retention_period=terms.retention_criterion
            or (terms.retention_days and labels.retention_words(terms.retention_days)),
            processes_special_category_data=any(
                category_of(given.analysis, each.category).article == 9 for each in holdings
            ),
            special_category_legal_basis=_TERMS.get(terms.article_9_condition or ""),
            data_shared_with_third_parties=bool(outside),
            third_parties=outside,
        )
        for terms, holdings in groups.items()
    ]
    transfers = [terms.transfer for terms in groups if isinstance(terms.transfer, Transfer)]
    mechanisms = {place.mechanism for transfer in transfers for place in transfer.destinations if place.mechanism}
    return _said(
        fides_key=_key(project, name),
        name=name,
        description=activity.purpose,
        system_type="Data warehouse",
        responsibility=["Processor" if activity.on_behalf_of else "Controller"],
        administrating_department=activity.owner,
        dataset_references=_datasets(holding for holding, _ in held),
        does_international_transfers=bool(transfers),
        legal_basis_for_transfers=sorted({_TERMS.get(each, "Other") for each in mechanisms}),
    ) | {"privacy_declarations": declarations}


def _datasets(holdings: Iterable[Holding]) -> list[str]:
    return sorted({_key(holding.table.relation.rpartition(".")[0]) for holding in holdings})


def _categories(ids: Iterable[str]) -> list[str]:
    return sorted({f"user.{_CATEGORIES[each]}" if each in _CATEGORIES else "user" for each in ids})


def _key(*names: str) -> str:
    """In Fides a dot means a parent. Names that lose other signs must still differ."""
    text = "-".join(names).replace(".", "-")
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", text)
    return plain if plain == text else f"{plain}_{digest(text)[:6]}"


def _said(**values: object) -> Json:
    return {key: value for key, value in values.items() if value}
