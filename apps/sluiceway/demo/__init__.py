"""What `up --demo` adds: the example workflows, their tasks, and stand-ins for the world outside."""


def install() -> None:
    """Deploy the examples, with the queue types and all else that they need. It is safe to repeat."""
    from sluiceway.demo import setup

    setup.install()


def run() -> None:
    """Start some processes, and play the carrier, the scanner and the usage meter until SIGTERM."""
    from sluiceway.demo import world

    world.run()
