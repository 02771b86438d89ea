"""Asks the projects that are behind the others to follow. The table alone says who is, so anyone may ask again."""

from collections.abc import Iterable
from datetime import timedelta

from pydantic import AwareDatetime

from ropagate.service.marker import LINKS, REQUEST_NAME, is_name
from ropagate.service.ports import Service
from ropagate.service.store.items import Stored
from ropagate.service.store.publications import behind, publications_in

# The queue has given up on a request by then.
_ASK_AGAIN_AFTER = timedelta(hours=1)


class _Request(Stored):
    about: str
    asked_at: AwareDatetime


def ask_to_follow(service: Service, projects: Iterable[str] = ()) -> None:
    """The bucket tells the ingest function of each request."""
    for name, about in behind(publications_in(service.table), projects).items():
        key, now = f"{LINKS}{name}/{REQUEST_NAME}", service.clock()
        last = _Request.model_validate_json(stored) if (stored := service.bucket.get(key)) else None
        if not last or last.about != about or now - last.asked_at > _ASK_AGAIN_AFTER:
            service.bucket.put(key, _Request(about=about, asked_at=now).model_dump_json().encode())


def project_to_follow(key: str) -> str | None:
    project = key.removeprefix(LINKS).removesuffix(f"/{REQUEST_NAME}")
    return project if is_name(project) and key == f"{LINKS}{project}/{REQUEST_NAME}" else None
