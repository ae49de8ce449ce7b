"""What the fork server imports once, so that no process of a cluster has to."""

import warnings
from importlib import import_module

import django

from sluiceway.workers.tree import adopt_orphans

django.setup()
for module in ("sluiceway.dispatcher.service", "sluiceway.workers.supervisor", "sluiceway.workers.execution"):
    import_module(module)

# Every descendant of a cluster's processes stays below the fork server, where teardown finds it.
adopt_orphans()
warnings.filterwarnings("ignore", "forkserver: waitpid returned unexpected pid")
