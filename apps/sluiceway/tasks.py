"""Found like any app's tasks. The examples' are registered only where the demo has been installed."""

from sluiceway.demo import files

if files.folder().is_dir():
    import sluiceway.demo.tasks  # noqa: F401
