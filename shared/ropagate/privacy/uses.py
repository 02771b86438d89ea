"""How a table puts personal data to use: how it keeps it, who gets it, and which people it is kept to."""

from dataclasses import dataclass
from typing import NamedTuple

from ropagate.privacy.model import Form, Storage
from ropagate.privacy.policy.model import Obligations


class Guard(NamedTuple):
    """A test of consent, or of Article 9 or 10 data, that picks a table's rows, in it or above it."""

    origin: str
    logic: str
    # How many union branches and outer joins lead around it.
    bypasses: int = 0


class Terms(NamedTuple):
    activity: str | None
    obligations: Obligations

    def covers(self, later: "Terms") -> bool:
        """Shorter retention is no new use, and nor is a value that was missing and is declared now."""
        for name in Obligations.model_fields:
            was, now = getattr(self.obligations, name), getattr(later.obligations, name)
            is_shorter = isinstance(was, int) and isinstance(now, int) and now < was
            if was is not None and was != now and not is_shorter:
                return False
        return self.activity == later.activity


@dataclass(frozen=True, slots=True)
class Use:
    storage: Storage = Storage.NONE
    recipients: tuple[str, ...] = ()
    guards: tuple[Guard, ...] = ()
    terms: tuple[Terms, ...] = ()
    categories: tuple[str, ...] = ()
    form: Form | None = None
    # What is done to the value, where the form leaves that open.
    logic: str = ""

    def covers(self, later: "Use") -> bool:
        """Whether the later use is this one, or narrower in every part."""
        return (
            self.covers_handling(later)
            and set(later.categories) <= set(self.categories)
            and all(any(terms.covers(each) for terms in self.terms) for each in later.terms)
            and self._covers_form(later)
        )

    def covers_handling(self, later: "Use") -> bool:
        bypasses = {guard[:2]: guard.bypasses for guard in later.guards}
        return (
            not later.storage.is_wider_than(self.storage)
            and set(later.recipients) <= set(self.recipients)
            and all(guard[:2] in bypasses and bypasses[guard[:2]] <= guard.bypasses for guard in self.guards)
        )

    def _covers_form(self, later: "Use") -> bool:
        if self.form is later.form:
            return self.logic == later.logic
        return self.form is not None and later.form is not None and self.form.is_wider_than(later.form)
