"""Hosts in network namespaces, each with one cable to the database and one to Redis, and no other route."""

import ctypes
import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

from django.db import connections
from django.utils.module_loading import import_string

SUBNETS = {"database": "10.77.1", "redis": "10.77.2"}
DATABASE, REDIS = (f"{subnet}.1" for subnet in SUBNETS.values())
_NEW_NETWORK = 0x40000000


def obstacle():
    """Why this machine cannot make namespaces, if it cannot."""
    if os.geteuid():
        return "Network namespaces need root."
    if not shutil.which("ip"):
        return "Network namespaces need iproute2. scripts/test installs it."
    if subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True, check=False).returncode:
        return "Network namespaces need CAP_SYS_ADMIN, which this container withholds."
    return None


class Network(ExitStack):
    def __init__(self):
        super().__init__()
        self.hosts = []

    def namespace(self, name):
        return f"sluiceway-test-{os.getpid()}-{name}"

    def add_servers(self):
        self._add("servers")
        for cable, subnet in SUBNETS.items():
            self._ip("servers", f"link add {cable} up type bridge", f"addr add {subnet}.1/24 dev {cable}")

    def add_host(self, name):
        self._add(name)
        self.hosts.append(name)
        for cable, subnet in SUBNETS.items():
            peer = f"peer name {cable} netns {self.namespace(name)}"
            self._ip("servers", f"link add {name}-{cable} up type veth {peer}")
            self._ip(name, f"addr add {subnet}.{len(self.hosts) + 1}/24 dev {cable}", f"link set {cable} up")
        self.mend(name)

    def cut(self, host, cables=SUBNETS):
        """At the bridge, so that packets vanish and neither end is told."""
        self._ip("servers", *(f"link set {host}-{cable} nomaster" for cable in cables))

    def mend(self, host):
        self._ip("servers", *(f"link set {host}-{cable} master {cable}" for cable in SUBNETS))

    @contextmanager
    def inside(self, name):
        """Processes that this thread starts meanwhile stay in the namespace."""
        with open("/proc/thread-self/ns/net") as outside:
            _join(self.namespace(name))
            try:
                yield
            finally:
                _enter(outside)

    def _add(self, name):
        subprocess.run(["ip", "netns", "add", self.namespace(name)], check=True)
        self.callback(subprocess.run, ["ip", "netns", "delete", self.namespace(name)], check=True)
        self._ip(name, "link set lo up")

    def _ip(self, name, *commands):
        command = ["ip", "-netns", self.namespace(name), "-batch", "-"]
        subprocess.run(command, input="\n".join(commands), text=True, check=True)


def run_on(namespace, function, *arguments):
    """The body of a cluster's process that lives on another host."""
    _join(namespace)
    database = connections["default"].settings_dict
    database["HOST"] = DATABASE
    database["OPTIONS"].update(connect_timeout=2, tcp_user_timeout=1500)  # In step with the short leases.
    import_string(function)(*arguments)


def _join(namespace):
    with open(f"/run/netns/{namespace}") as file:
        _enter(file)


def _enter(file):
    if ctypes.CDLL(None, use_errno=True).setns(file.fileno(), _NEW_NETWORK):
        raise OSError(ctypes.get_errno(), f"Could not enter {file.name}")
