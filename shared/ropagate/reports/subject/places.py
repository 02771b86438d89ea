"""The relations that a script searches."""

from typing import NamedTuple

from ropagate.privacy.handles.model import Handle, Pointer
from ropagate.privacy.model import Table


class Place(NamedTuple):
    table: Table
    handle: Handle

    def is_first(self, pointer: Pointer) -> bool:
        return pointer.first_in == self.table.unique_id and not self.handle.is_left_behind

    def beside(self, key: Pointer) -> list[Pointer]:
        """The other pointers that came from the same row as this one."""
        pointers = self.handle.pointers if key.first_in else ()
        return [
            each for each in pointers if each.first_in == key.first_in and each.is_own and each.domain != key.domain
        ]
