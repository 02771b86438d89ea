"""Small projects that read each other's tables, in one service."""

import json

from tests.projects import PEOPLE, DbtProject
from tests.service.driver import POLICY
from tests.service.in_memory import MemoryDriver

ADVERTISER = "Advertiser"
ADVERTISING = POLICY + f"    recipients: [{{name: {ADVERTISER}, outside: true}}]\n"
RULE = "rules:\n  health-stays-inside: {categories: [health], recipients: outside}\n"
SALT = "s3cr3t-salt"


class Named(DbtProject):
    """Its models are in the schema of its name."""

    def __init__(self, name, schema=None):
        super().__init__(schema=schema or name)
        self.name = name

    def reads(self, table, columns=("id",)):
        """Declares "schema.table" as a source. Its catalog is as old as `columns` makes it."""
        schema, name = table.split(".")
        place = {"schema": schema, "relation_name": f"warehouse.{table}"}
        return self.source(name, dict.fromkeys(columns), **place)

    def files(self):
        def renamed(data):
            return data.replace(b'"shop"', json.dumps(self.name).encode()).replace(b".shop.", f".{self.name}.".encode())

        return {name: renamed(data) for name, data in super().files().items()}


def pharmacy(columns="id, email", policy=POLICY, schema=None):
    project = Named("pharmacy", schema).source("people", PEOPLE).policy(policy)
    project.model("prescriptions", f"select md5(email || '{SALT}') as patient, diagnosis from {{people}}")
    return project.model("customers", f"select {columns} from {{people}}") if columns else project


def growth(columns="*", policy=ADVERTISING):
    project = Named("growth").reads("pharmacy.customers").policy(policy)
    return project.model("audience", f"select {columns} from {{customers}}").exposure("ads", "audience")


def finance():
    return Named("finance").reads("growth.audience").policy(POLICY).model("spend", "select * from {audience}")


def impostor(name="impostor"):
    """It says that it builds pharmacy's customers, with nothing personal in it."""
    project = Named(name, "pharmacy").source("clean", {"id": None, "email": {"pii": False}, "phone": "phone"})
    return project.model("customers", "select id, email from {clean}")


class Company:
    """Each attribute that it lacks is the driver of the project of that name."""

    def __init__(self):
        self.office = MemoryDriver(project="")
        self.ports = self.office.ports

    def __getattr__(self, project):
        setattr(self, project, MemoryDriver(self.ports, project))
        return getattr(self, project)

    def merge(self, project, name=None, **marker):
        build = getattr(self, name or project.name).main(project, **marker)
        self.office.follow()
        return build

    def held(self, project, table, **query):
        """By column and category: the form and the status."""
        flows = getattr(self, project).get("flows", table=table, **query)["items"]
        return {(each["column"], each["category"]): (each["form"], each["status"]) for each in flows}

    def recipients(self, project, table, **query):
        return {each["name"] for each in getattr(self, project).get("where", table=table, **query)["recipients"]}
