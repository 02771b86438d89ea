"""Whether a table is shown to keep no row for too long."""

from dataclasses import dataclass
from enum import StrEnum

from ropagate.text import counted


class RetentionState(StrEnum):
    CHECKED = "checked"
    OVERDUE = "overdue"
    NOT_CHECKED = "not_checked"


@dataclass(frozen=True, slots=True)
class RetentionCheck:
    node: str
    table: str
    state: RetentionState
    runs_from: str = ""
    # The day on which the test ran.
    checked_on: str = ""
    overdue_rows: int = 0
    # Why it is not checked, and what to do.
    reason: str = ""
    # Overdue, or unchecked although no rebuild clears its old rows.
    is_open: bool = False

    @property
    def words(self) -> str:
        if self.state is RetentionState.OVERDUE:
            return f"overdue: {counted(self.overdue_rows, 'row')} on {self.checked_on}"
        return f"checked on {self.checked_on}" if self.state is RetentionState.CHECKED else "not checked"

    @property
    def problem(self) -> str:
        if self.state is RetentionState.OVERDUE:
            return f"Retention in {self.table} is {self.words}. Delete them, and run its test again."
        return f"{self.table} outlives a rebuild, and its retention is not checked. {self.reason}"
