"""All that an approval is bound to.

Version 1 is one hash of a change's kind, table, meaning and declared obligations. It is still the name of a change.
Version 2 adds named parts: *what* changed, which finds the decisions on it, and the *use* that the data is put to,
which an approval must be at least as wide as.
"""

from dataclasses import dataclass, fields

from ropagate.digest import digest
from ropagate.privacy.uses import Use


@dataclass(frozen=True, slots=True)
class Parts:
    # A hash of the kind, the table, and the column and origin or whatever else changed.
    subject: str
    use: Use
    version: int = 2

    @property
    def digest(self) -> str:
        use = {each.name: getattr(self.use, each.name) for each in fields(Use)}
        use["terms"] = [(name, said.model_dump(mode="json", exclude_none=True)) for name, said in self.use.terms]
        return digest({"version": self.version, "subject": self.subject, "use": use})
