"""What a node's config says about how long its rows last, and where."""

from ropagate.artifacts.model import Node
from ropagate.privacy.model import Storage


def stored_as(node: Node) -> Storage | None:
    """None where the materialisation says it all."""
    if node.stores_failures and node.config.get("store_failures_as") == "view":
        return Storage.NONE
    if node.materialized == "incremental" and node.config.get("full_refresh") is False:
        return Storage.PERMANENT
    return None
