"""The web server: gunicorn, on a socket that the launcher keeps open across its restarts."""

import errno
import os
import socket
from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.management import CommandError
from django.core.servers.basehttp import get_internal_wsgi_application
from gunicorn.app.base import BaseApplication

from sluiceway.workers.tree import die_with


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            problem = f"Port {port} is already in use. Stop what is using it, or choose another with --port."
        else:
            problem = f"Cannot listen on {host}, port {port}: {error.strerror}. Change --host or --port."
        raise CommandError(problem) from error


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, listener: socket.socket) -> None:
        self.listener = listener
        super().__init__()

    def load_config(self) -> None:
        config = {
            "worker_class": "gthread",
            "workers": 2,
            "threads": 16,  # A call to a web service holds one while it waits.
            "preload_app": True,
            "graceful_timeout": 5,
            "loglevel": "warning",
            "control_socket_disable": True,
            "post_fork": lambda arbiter, _worker: die_with(arbiter.pid),
            "bind": f"fd://{os.dup(self.listener.fileno())}",
        }
        for name, value in config.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        application = get_internal_wsgi_application()
        # A project that is being developed leaves its static files to `runserver`, whose place this takes.
        developing = settings.DEBUG and apps.is_installed("django.contrib.staticfiles")
        return StaticFilesHandler(application) if developing else application
