"""The service's ports in memory. They keep DynamoDB's limits, and count calls as AWS would."""

import hashlib
import threading
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta

from ropagate.service.ports import LostRace, Service, StoredObject

MAX_ITEM_BYTES = 400 * 1024
MAX_TRANSACTION_ITEMS = 100


class Clock:
    """Every reading is later than the last. It starts at the real time, so that tests may compare the two."""

    def __init__(self, start=None):
        self.now, self.ahead, self._is_real = start, timedelta(), start is None

    def __call__(self):
        self.now = datetime.now(UTC) if self._is_real else self.now + timedelta(milliseconds=1)
        return self.now + self.ahead


class MemoryTable:
    def __init__(self, calls):
        self.calls, self.versions = calls, {}
        # By whether it is the index, partition and sort key.
        self._rows = defaultdict(dict)
        self._lock = threading.RLock()

    def get(self, key):
        self.calls["GetItem"] += 1
        return self._rows[False, key.partition].get(key.sort)

    def put(self, row):
        self.calls["PutItem"] += 1
        self._write([row], [])

    def delete(self, key):
        self.calls["DeleteItem"] += 1
        self._write([], [key])

    def query(self, partition, *, prefix="", after=None, descending=False, limit=None, index=False):
        self.calls["Query"] += 1
        with self._lock:
            rows = self._rows[index, partition]
            keys = (key for key in sorted(rows, reverse=descending) if key.startswith(prefix))
            return [rows[key] for key in keys if not after or (key < after if descending else key > after)][:limit]

    def transact(self, project, version, puts, deletes):
        self.calls["TransactWriteItems"] += 1
        keys = [project.key, *(row.key for row in puts), *deletes]
        assert len(set(keys)) == len(keys) <= MAX_TRANSACTION_ITEMS
        with self._lock:
            if self.versions.get(project.key, 0) != version - 1:
                raise LostRace
            self._write([project, *puts], deletes)
            self.versions[project.key] = version

    def _write(self, puts, deletes):
        assert all(len(row.body.encode()) < MAX_ITEM_BYTES for row in puts), "an item is too large for DynamoDB"
        with self._lock:
            for key in (*deletes, *(row.key for row in puts)):
                if (old := self._rows[False, key.partition].pop(key.sort, None)) and old.index:
                    del self._rows[True, old.index.partition][old.index.sort]
            for row in puts:
                self._rows[False, row.key.partition][row.key.sort] = row
                if row.index:
                    self._rows[True, row.index.partition][row.index.sort] = row


class MemoryBucket:
    def __init__(self, calls, clock):
        self.calls, self._clock, self._objects = calls, clock, {}
        self._news = []

    def take_news(self, prefix):
        """The keys that were written since, as S3 would put them on the queue."""
        taken = [key for key in self._news if key.startswith(prefix)]
        self._news = [key for key in self._news if not key.startswith(prefix)]
        return taken

    def get(self, key):
        self.calls["GetObject"] += 1
        return self._objects.get(key, [None])[0]

    def put(self, key, value):
        self.calls["PutObject"] += 1
        self._objects[key] = (value, self._clock())
        if key.endswith("/request.json"):
            self._news.append(key)

    def put_new(self, key, value):
        if key not in self._objects:
            self.put(key, value)

    def delete(self, key):
        self.calls["DeleteObject"] += 1
        self._objects.pop(key, None)

    def list(self, prefix):
        self.calls["ListObjectsV2"] += 1
        for key in sorted(key for key in list(self._objects) if key.startswith(prefix)):
            value, modified = self._objects[key]
            yield StoredObject(key, len(value), modified, hashlib.sha256(value).hexdigest())


class MemoryQueues(defaultdict):
    def send(self, audience, body):
        self[audience].append(body)


class MemoryCache(dict):
    put = dict.__setitem__


def memory_service(start=None):
    calls, clock, caches = Counter(), Clock(start), defaultdict(MemoryCache)
    return Service(
        MemoryTable(calls),
        MemoryBucket(calls, clock),
        MemoryQueues(list),
        caches.__getitem__,
        page_url="https://ropagate.example.com",
        audit_days=2190,
        clock=clock,
        sleep=lambda _: None,
    )
