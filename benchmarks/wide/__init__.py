"""Times each feature through each interface, on small and large inputs. Each module is one group."""

from importlib import import_module

from benchmarks.site import site


def measure(group: str, postgres: bool) -> None:
    with site(postgres) as up:
        up.queue("steps", 4)
        import_module(f"benchmarks.wide.{group}").measure(up)
