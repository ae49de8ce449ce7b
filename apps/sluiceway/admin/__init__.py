"""Stock admin pages over `sluiceway.operations`. Importing a module registers its pages."""

from sluiceway.admin import (  # noqa: F401
    actions,
    alerts,
    calendars,
    clients,
    draft_parts,
    engine,
    hosts,
    monitor,
    orders,
    overview,
    processes,
    queue_types,
    secrets,
    tokens,
    versions,
    what_if,
    workflows,
)
