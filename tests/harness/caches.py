import sys

# What a process remembers about the database. Ids come back after a rollback, with other rows behind them.
_CACHED = [
    ("sluiceway.broker.connection", "namespace"),
    ("sluiceway.workflows.plan", "plan_of"),
    ("sluiceway.operations.forecast", "_kept"),
    ("sluiceway.operations.model_saves", "watched"),
    ("sluiceway.workers.programs.environment", "inherited"),
]


def clear_caches():
    for module, function in _CACHED:
        if module in sys.modules:
            getattr(sys.modules[module], function).cache_clear()
