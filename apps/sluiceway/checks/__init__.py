"""Django system checks for settings under which the engine's guarantees would not hold.

Those that ask a server are deployment checks. `up`, `dispatcher` and `workers` run them as they start.
"""

from django.core import checks

TAG = "sluiceway"


def register() -> None:
    from sluiceway.checks import project, servers

    checks.register(project.check_apps, TAG)
    checks.register(project.check_database, TAG)
    checks.register(project.check_options, TAG)
    checks.register(servers.check_database, TAG, deploy=True)
    checks.register(servers.check_redis, TAG, deploy=True)
