"""A line of a scenario's `changes`: ACTION KIND [TABLE[.COLUMN]]."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Expectation:
    action: str
    kinds: tuple[str, ...]
    table: str = ""
    column: str = ""

    @classmethod
    def parse(cls, line: str) -> "Expectation":
        action, kinds, *place = line.split()
        table, _, column = "".join(place).partition(".")
        return cls(action, tuple(kinds.split("|")), table, column)

    def is_met_by(self, change: dict) -> bool:
        return (
            self.action in ("any", change["action"])
            and bool({"any", change["kind"]} & set(self.kinds))
            and self.concerns(change)
            and self.column in ("", change["column"])
        )

    def concerns(self, change: dict) -> bool:
        return self.table in ("", (change["node"] or "").rpartition(".")[2])
