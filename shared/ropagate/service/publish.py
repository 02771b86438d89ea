"""Empties the outbox. A message is deleted only after it was sent, so it may be sent twice but is never lost."""

from ropagate.service.ports import Audience, Service
from ropagate.service.store.items import OUTBOX, OutboxItem

_BATCH = 100


def drain_outbox(service: Service) -> int:
    """A failing queue keeps its messages, in order, and holds up no other. Its error is raised at the end."""
    failures: dict[Audience, Exception] = {}
    sent, after = 0, None
    while rows := service.table.query(OUTBOX, after=after, limit=_BATCH):
        after = rows[-1].key.sort
        for row in rows:
            item = OutboxItem.of(row)
            if item.audience in failures:
                continue
            try:
                service.queues.send(item.audience, item.body)
            except Exception as error:
                failures[item.audience] = error
            else:
                service.table.delete(row.key)
                sent += 1
    for failure in failures.values():
        raise failure
    return sent
