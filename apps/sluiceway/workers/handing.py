"""Hands an open file to another process.

Python's own `send_handle` waits for an answer from version 3.14 on, and would take the keeper's news for it.
"""

import socket
from multiprocessing.connection import Connection


def send_descriptor(pipe: Connection, descriptor: int) -> None:
    with _socket(pipe) as channel:
        socket.send_fds(channel, [b"."], [descriptor])


def receive_descriptor(pipe: Connection) -> int:
    with _socket(pipe) as channel:
        _, descriptors, _, _ = socket.recv_fds(channel, 1, 1)
    if not descriptors:
        raise EOFError
    return descriptors[0]


def _socket(pipe: Connection) -> socket.socket:
    return socket.fromfd(pipe.fileno(), socket.AF_UNIX, socket.SOCK_STREAM)
