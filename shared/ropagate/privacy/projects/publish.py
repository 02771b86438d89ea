"""Makes a project's summary for the others."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from ropagate.lineage.model import UNLISTED, Input
from ropagate.privacy.analyse import Analyser
from ropagate.privacy.category_names import UNSPECIFIED
from ropagate.privacy.flows.arrivals import form_after
from ropagate.privacy.flows.tracing import Tracing
from ropagate.privacy.model import FORM_RANK, Analysis, ColumnFacts, Form, Onward, Table
from ropagate.privacy.obligations import bind_table, collection_of
from ropagate.privacy.policy.model import Policy, Transfer
from ropagate.privacy.policy.rule import Rule
from ropagate.privacy.projects.crossing import offered_in
from ropagate.privacy.projects.hard_coded import undeclared_sources
from ropagate.privacy.projects.link import offered_names, wanted_names
from ropagate.privacy.projects.model import Offered, OfferedColumn, OfferedTable, Published, Taken
from ropagate.privacy.rules import forbidden_countries, forbidden_recipients, is_met


def publish(analyser: Analyser, name: str) -> Published:
    tracing = analyser.tracing
    analysis, nodes, policy = analyser.analysis, tracing.project.nodes, tracing.rules.policy
    built = [table for uid, table in analysis.tables.items() if offered_names(nodes[uid])]
    outlets = _outlets(analyser, analysis, name)
    rules = {_full_name(name, key, policy): rule for key, rule in policy.rules.items()}
    rules |= {
        key: rule for below in tracing.links.downstream.values() for each in below for key, rule in each.rules.items()
    }
    taken = [
        _taken(known_as, table, outlets[uid], rules)
        for uid, table in analysis.tables.items()
        for known_as in wanted_names(nodes[uid], policy)
    ]
    # Where these go is known only once another project offers them.
    taken += [Taken(each, {}) for node in undeclared_sources(tracing.project) for each in wanted_names(node, policy)]
    return Published(
        name,
        tuple(_offered_table(tracing, analysis, table, name) for table in built),
        tuple(taken),
        analysis.categories,
        policy.controller,
        {key: rule for key, rule in policy.rules.items() if _full_name(name, key, policy) != key},
        policy.upstream.policy_from,
    )


def _full_name(project: str, rule: str, policy: Policy) -> str:
    """A rule that is taken from another project's policy has that project's name already."""
    return rule if rule.startswith(f"{policy.upstream.policy_from}: ") else f"{project}: {rule}"


def _offered_table(tracing: Tracing, analysis: Analysis, table: Table, project: str) -> OfferedTable:
    columns = tuple(
        OfferedColumn(each.name, each.data_type, _offered(tracing, analysis, table, each, project), each.key)
        for each in table.columns.values()
    )
    # A rule that selects models speaks of this project's own.
    own = ((key, analysis.policy.rules[key]) for key in table.rules)
    rules: dict[str, Rule] = {
        _full_name(project, key, analysis.policy): rule for key, rule in own if rule.select == ("*",)
    }
    for uid in sorted({flow.origin.node for flow in table.flows} & tracing.links.upstream.keys()):
        for _, above in tracing.links.upstream[uid]:
            rules |= above.rules
    names = offered_names(tracing.project.nodes[table.unique_id])
    return OfferedTable(table.unique_id, names, columns, table.shaped_by, dict(sorted(rules.items())))


def _offered(
    tracing: Tracing, analysis: Analysis, table: Table, column: ColumnFacts, project: str
) -> tuple[Offered, ...]:
    here = (project, table.unique_id)
    found: list[Offered] = []
    for flow in column.flows:
        origin = flow.origin
        crossed = [each for each in offered_in(tracing.links, *origin[:2]) if each.category == origin.category]
        name = f"{project}: {analysis.tables[origin.node].name}.{origin.column}"
        for each in crossed or [Offered(origin.category, flow.form, name, collection_of(analysis, origin).purposes)]:
            if here not in each.route:
                found.append(each._replace(form=flow.form, route=(*each.route, here)))
    longest_first = sorted(found, key=lambda each: (len(each.route), each), reverse=True)
    return tuple(sorted({each[:3]: each for each in longest_first}.values()))


def _outlets(analyser: Analyser, analysis: Analysis, project: str) -> Mapping[str, Mapping[str, set[Onward]]]:
    """For each column, personal or not, who gets its values. Found from the last table backwards."""
    outlets: dict[str, dict[str, set[Onward]]] = defaultdict(lambda: defaultdict(set))
    keys, downstream = analyser.spread.person_keys, analyser.tracing.links.downstream
    for uid, relation in reversed(list(analyser.tracing.lineage.relations.items())):
        own = set(_readers(analysis, analysis.tables[uid], project))
        listed = {column.name for column in relation.columns}
        for column in relation.columns:
            reached = outlets[uid][column.name]
            reached |= own
            reached.update(*(each.columns.get(column.name.lower(), each.others) for each in downstream.get(uid, ())))
            if column.name == UNLISTED:
                reached.update(*(found for name, found in outlets[uid].items() if name not in listed))
            for route in column.inputs:
                if route.node != uid and all(any(key in keys for key in group) for group in route.groupings):
                    outlets[route.node][route.column].update(_through(route, reached))
        # Which rows arrive gives away what they were picked by.
        if picking := [route for each in relation.conditions if each.clause == "where" for route in each.inputs]:
            of_rows = {each._replace(form=Form.DERIVED) for each in own.union(*outlets[uid].values())}
            for route in picking:
                outlets[route.node][route.column] |= of_rows
    return outlets


def _through(route: Input, reached: set[Onward]) -> set[Onward]:
    form = form_after(Form.RAW, route)
    if FORM_RANK[form] <= FORM_RANK[Form.RAW]:
        return reached
    return {each._replace(form=form) if each.form.is_wider_than(form) else each for each in reached}


def _readers(analysis: Analysis, table: Table, project: str) -> Iterator[Onward]:
    if table.is_ephemeral or (table.is_external and not table.exposures):
        return
    yield Onward(project, f"the project {project}")
    yield from (Onward(project, analysis.exposures[uid].name) for uid in table.exposures)
    for activity in (analysis.policy.activities[name] for name in table.activities):
        places = activity.transfer.destinations if isinstance(activity.transfer, Transfer) else ()
        countries = tuple(each.country for each in places)
        yield Onward(project, f"the project {project}", False, countries)
        yield from (Onward(project, party.name, party.outside, countries) for party in activity.recipients)
    for name in table.rules:
        rule, full_name = analysis.policy.rules[name], _full_name(project, name, analysis.policy)
        for binding in bind_table(analysis, table, UNSPECIFIED):
            recipients = forbidden_recipients(rule, binding)
            countries = forbidden_countries(rule.transfer, binding.obligations.transfer)
            if is_met(rule, recipients, countries):
                named = recipients or [f"the project {project}"]
                yield from (Onward(project, each, countries=countries, rule=full_name) for each in named)


def _taken(name: str, table: Table, outlets: Mapping[str, set[Onward]], rules: Mapping[str, Rule]) -> Taken:
    columns = {column.lower(): found for column, found in outlets.items()}
    # Whoever gets every column there is, as through `select *`, is taken to get the next one too.
    everything = [columns.get(column.lower(), set()) for column in table.columns] or [set()]
    others = columns.pop(UNLISTED, None) or set.intersection(*everything)
    listed = {column.lower() for column in table.columns}
    columns = {column: found if column in listed else found | others for column, found in columns.items()}
    barring = sorted({each.rule for found in (others, *columns.values()) for each in found if each.rule})
    return Taken(
        name,
        {column: tuple(sorted(found)) for column, found in sorted(columns.items())},
        tuple(sorted(others)),
        {key: rules[key] for key in barring},
    )
