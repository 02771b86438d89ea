"""Python's garbage collector, which is in the way while a project is worked on."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_paused() -> Iterator[None]:
    """A project is millions of objects with next to no cycles. Looking for them would take a third of the time.

    Put it around a whole job, so that those objects are gone before the collector is back.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        # Out and back in, all that was made counts as old. Or the next allocation would have it all searched.
        gc.freeze()
        gc.unfreeze()
        gc.enable()
