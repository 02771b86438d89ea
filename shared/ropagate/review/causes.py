"""Gives each change its cause: the nearest edit at or above it, with the edits that belong to that one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from ropagate.digest import digest
from ropagate.graph import components
from ropagate.review.align.pair import Pair
from ropagate.review.changes import Action, Cause, Change, ChangeKind
from ropagate.review.edits import Edits
from ropagate.text import listing

_OF_MARKS = (ChangeKind.MARK_ADDED, ChangeKind.MARK_REMOVED, ChangeKind.CLAIM_ADDED, ChangeKind.UNMARKED_COLUMN)
# These say that a table has data which it lacked, and so may be what brings it to the next.
_ARRIVING = (
    ChangeKind.FLOW_ADDED,
    ChangeKind.FORM_WIDENED,
    ChangeKind.LOGIC_CHANGED,
    ChangeKind.SHAPING_ADDED,
    ChangeKind.CONDITION_CHANGED,
    ChangeKind.BLIND_SPOT,
    ChangeKind.LINKED_ADDED,
)
_OF_OBLIGATIONS = (ChangeKind.OBLIGATION_CHANGED, ChangeKind.OBLIGATION_FILLED, ChangeKind.RECIPIENT_ADDED)
_LEAVING = (ChangeKind.FLOW_REMOVED, ChangeKind.FORM_NARROWED)
_MOST_SENTENCES = 3


class Edit(NamedTuple):
    # "node", "source", "macro", "marks", "policy", "rendering" or "named", for one that its change names itself.
    kind: str
    name: str


def with_causes(changes: Sequence[Change], pair: Pair, edits: Edits) -> list[Change]:
    finder = _Finder(pair, edits)
    order = {uid: place for place, uid in enumerate((*pair.after.tables, *pair.before.tables))}
    # A table's new data comes before its new recipient, which then belongs to it.
    ordered = sorted(changes, key=lambda each: (order.get(each.node, -1), each.kind not in _ARRIVING))
    found = {change.fingerprint: finder.edit_of(change) for change in ordered}
    causes: dict[Edit, Cause] = {}
    for group in components({*found.values(), *finder.roots}, [*finder.links, *finder.siblings()]):
        causes |= dict.fromkeys(group, finder.cause_of(group))
    return [replace(change, cause=causes[found[change.fingerprint]]) for change in changes]


class _Finder:
    def __init__(self, pair: Pair, edits: Edits) -> None:
        self._pair, self._edits = pair, edits
        sources = (table for table in pair.after.tables.values() if table.is_external)
        self._sources_of_seeds = {
            seed: table.unique_id
            for table in sources
            for seed in table.reads
            if seed.startswith("seed.") and edits.is_new(seed)
        }
        self._new_tables: dict[str, set[str]] = defaultdict(set)
        self._named: dict[str, str] = {}
        self.links: set[tuple[Edit, Edit]] = set()
        # The changes that start at each edit. An edit that only passes on another's has none.
        self.roots: dict[Edit, list[Change]] = defaultdict(list)
        # By table, the edits behind its changes: by column, and by category.
        self._of_columns: dict[tuple[str, str, str], Edit] = {}
        self._of_tables: dict[tuple[str, bool], dict[str, Edit]] = defaultdict(dict)

    def edit_of(self, change: Change) -> Edit:
        is_leaving = change.kind in _LEAVING
        own, above = self._own(change), self._above(change)
        edit = own or above or self._nearest(change)
        if not above:
            self.roots[edit].append(change)
        elif own and change.action in (Action.REVIEW, Action.FORBID):
            self.roots[own] += []
            self.links.add((own, above))
        if change.kind in _ARRIVING or is_leaving:
            for category in change.categories:
                self._of_columns.setdefault((change.node, change.column, category), edit)
                if change.action is Action.REVIEW or is_leaving or change.kind is ChangeKind.LINKED_ADDED:
                    self._of_tables[change.node, is_leaving].setdefault(category, edit)
        return edit

    def _own(self, change: Change) -> Edit | None:
        table = self._pair.after.tables.get(change.node)
        if change.cause:
            self._named[change.cause.key] = change.cause.summary
            return Edit("named", change.cause.key)
        if table and table.is_external:
            return self._source(change.node) if self._edits.is_new(change.node) else Edit("marks", change.node)
        if change.node in self._sources_of_seeds:
            return self._source(self._sources_of_seeds[change.node])
        if change.kind in (*_OF_MARKS, ChangeKind.RENAMED) and not self._edits.is_new(change.node):
            return Edit("marks", change.node)
        if not change.node:
            activities = sorted({binding.activity or "" for binding in change.bindings})
            return Edit("policy", " ".join(activities) if activities else change.fingerprint)
        if self._edits.is_edited(change.node):
            return Edit("node", change.node)
        return self._regrouping(change.node) if change.kind in _OF_OBLIGATIONS else None

    def _regrouping(self, uid: str) -> Edit | None:
        """What puts a table that is where it was into other activities: an exposure, or else the policy."""
        earlier, table = self._pair.before.tables.get(uid), self._pair.after.tables.get(uid)
        if not earlier or not table or earlier.activities == table.activities or earlier.file != table.file:
            return None
        if exposures := sorted({*table.exposures} - {*earlier.exposures}):
            self._named.setdefault(exposures[0], "")
            return Edit("named", exposures[0])
        return Edit("policy", "selectors") if self._pair.before.policy != self._pair.after.policy else None

    def _source(self, uid: str) -> Edit:
        """The new tables of one source are one edit."""
        label = self._edits.head.nodes[uid].label
        self._new_tables[label.partition(".")[0]].add(label)
        return Edit("source", label.partition(".")[0])

    def _above(self, change: Change) -> Edit | None:
        """The edit behind the change that this one follows from."""
        is_leaving = change.kind in _LEAVING
        if change.kind not in (*_ARRIVING, *_LEAVING):
            return self._in_tables([change.node], change, is_leaving)
        if change.column and len(change.path) > 1:
            for hop in change.path[-2::-1]:
                if edit := self._of_columns.get((hop.node, hop.column, change.categories[0])):
                    return edit
                table = self._pair.after.tables[hop.node]
                if table.is_external and self._edits.is_new(hop.node):
                    self.roots[self._source(hop.node)] += []
                    return self._source(hop.node)
                if not table.is_ephemeral and not table.is_external:
                    return self._in_tables([hop.node], change, False) if change.form == hop.form == "assumed" else None
        return self._in_tables(self._stored_parents(change.node), change, is_leaving)

    def _in_tables(self, tables: Sequence[str], change: Change, is_leaving: bool) -> Edit | None:
        found = (self._of_tables.get((uid, is_leaving), {}) for uid in tables)
        return next((each[name] for each in found for name in change.categories if name in each), None)

    def _stored_parents(self, uid: str) -> list[str]:
        table = self._pair.after.tables.get(uid) or self._pair.before.tables.get(uid)
        return sorted(self._pair.tests.parents.get(uid, table.reads if table else ()))

    def _nearest(self, change: Change) -> Edit:
        """For a change in a node that nobody edited, and that no change above explains."""
        tables = self._pair.after.tables
        above = [change.node, *(hop.node for hop in reversed(change.path))]
        for uid in above:
            if uid != change.node and self._edits.is_edited(uid):
                return self._source(uid) if tables[uid].is_external else Edit("node", uid)
            if self._edits.has_other_rows(uid):
                return Edit("rendering", uid)
            if macros := self._edits.macros(uid):
                return Edit("macro", " ".join(macros))
            if not change.path and uid in tables:
                above += [read for read in tables[uid].reads if read not in above]
        return Edit("rendering", change.node)

    def siblings(self) -> Iterator[tuple[Edit, Edit]]:
        """Edits that do the same thing in one folder."""
        first: dict[object, Edit] = {}
        for edit, changes in self.roots.items():
            asked = [change for change in changes if change.action is Action.REVIEW] or changes
            if edit.kind in ("node", "marks", "rendering") and asked:
                # To store a view is the same edit, whatever the view holds.
                what = frozenset(
                    (each.kind, each.action, each.kind is ChangeKind.STORAGE_ADDED or each.categories) for each in asked
                )
                folder = PurePosixPath(asked[0].file).parent
                yield edit, first.setdefault((edit.kind, self._edits.is_new(edit.name), folder, what), edit)

    def cause_of(self, group: set[Edit]) -> Cause:
        roots = sorted(edit for edit in group if self.roots.get(edit) or edit.kind == "source")
        sentences = list(self._sentences([*roots, *sorted(group - set(roots))]))
        if len(sentences) > _MOST_SENTENCES:
            sentences[2:] = ["Further edits pass that on."]
        changes = [change for edit in roots for change in self.roots[edit]]
        if any(map(self._is_only_elsewhere, changes)):
            sentences.append("It is in a branch for another target, so this build's SQL does not show it.")
        nodes = [
            edit.name
            for edit in (*roots, *sorted(group))
            if edit.kind == "node" and edit.name in self._edits.head.nodes
        ]
        file, line = next((each.cause.file for each in changes if each.cause and each.cause.file), ""), 1
        if nodes:
            columns = [name for each in changes for name in (each.column, *(hop.column for hop in each.path[-2:]))]
            file, line = self._edits.head.nodes[nodes[0]].file, self._edits.line(nodes[0], columns)
        return Cause(digest(roots)[:16], " ".join(sentences), file or (changes[0].file if changes else ""), line)

    def _is_only_elsewhere(self, change: Change) -> bool:
        table = self._pair.after.tables.get(change.node)
        if not (table and table.on_targets and change.column and change.kind in _ARRIVING[:2]) or change.cause:
            return False
        return not any(
            (column, form) == (change.column.lower(), change.form) for column, _, form in table.on_targets[0].flows
        )

    def _sentences(self, roots: Sequence[Edit]) -> Iterator[str]:
        """Changes of marks, of the policy and of recipients say what was edited by themselves."""
        alike: dict[tuple[str, str], list[str]] = defaultdict(list)
        for kind, name in roots:
            node = self._edits.head.nodes.get(name) or self._edits.base.nodes.get(name)
            earlier = self._edits.base.nodes.get(name, node)
            gained, lost = self._edits.parents(name)
            if (kind, name) == ("policy", "selectors"):
                yield "The policy's activities select other models."
            elif kind == "named":
                yield from filter(None, [self._named[name]])
            elif kind == "source":
                tables = sorted(self._new_tables[name])
                alike["{} is a new source table.", "{} are new source tables."] += tables
            elif kind == "macro":
                names = [macro.rpartition(".")[2] for macro in name.split()]
                alike["The macro {} is edited.", "The macros {} are edited."] += names
            elif kind == "rendering" and node and (variables := self._edits.variables(name)):
                alike["The variable {} is edited.", "The variables {} are edited."] += variables
            elif kind == "rendering" and node and earlier and (earlier.file, earlier.tags) != (node.file, node.tags):
                alike["{} is moved or tagged otherwise.", "{} are moved or tagged otherwise."].append(node.label)
            elif kind == "rendering" and node and not node.has_query:
                alike["{} has other columns or rows.", "{} have other columns or rows."].append(node.label)
            elif kind == "rendering" and node:
                ending = "otherwise, by a variable, a setting or what the warehouse holds."
                alike[f"{{}} now compiles {ending}", f"{{}} now compile {ending}"].append(node.label)
            elif kind != "node" or not node:
                continue
            elif replaced := self._edits.replacement(name):
                yield f"{node.label} takes the place of {replaced}."
            elif gained and lost:
                yield f"{node.label} now reads {listing(gained, 3)} in place of {listing(lost, 3)}."
            elif gained and self.roots.get(Edit(kind, name)):
                yield f"{node.label} now also reads {listing(gained, 3)}."
            else:
                state = self._edits.state(name)
                alike[f"{{}} is {state}.", f"{{}} are {state}."].append(node.label)
        for (one, several), names in alike.items():
            yield (one if len(set(names)) == 1 else several).format(listing(names, 3))
