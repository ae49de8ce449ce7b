"""`copy`: one file from a path or URL to another. It gets its name at the target only when it is whole."""

import os
import posixpath
from contextlib import suppress
from typing import Any, NamedTuple

import fsspec
from fsspec.implementations.local import LocalFileSystem

from sluiceway import disk
from sluiceway.errors import Fail
from sluiceway.workers.context import Context
from sluiceway.workers.failures import Errored

BLOCK = 1024 * 1024


class Place(NamedTuple):
    """Only those calls of fsspec are used on it that take a path literally, and never as a pattern."""

    system: Any
    path: str

    @classmethod
    def parse(cls, location: str) -> "Place":
        protocol, separator, _ = location.partition("://")
        if not (separator and protocol.isalnum()):
            return cls(LocalFileSystem(), os.path.abspath(location))
        try:
            # Uncached, because a cached connection may have died, and a cached listing may be stale.
            return cls(*fsspec.url_to_fs(location, skip_instance_cache=True))
        except (ImportError, ValueError) as error:
            raise Fail(f'"{protocol}://" cannot be reached from this worker: {error}') from None

    def open(self, mode: str) -> Any:
        return self.system.open(self.path, mode)

    @property
    def is_local(self) -> bool:
        return isinstance(self.system, LocalFileSystem)


def run(context: Context, arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        source, target = Place.parse(arguments["from"]), Place.parse(arguments["to"])
        if arguments["to"].endswith("/") or target.system.isdir(target.path):
            raise Fail(f'"{arguments["to"]}" is a folder. Give the name of the file in it too.')
        if arguments["overwrite"] or not target.system.exists(target.path):
            _transfer(context, source, target, arguments["overwrite"])
        # An earlier attempt may have finished the copy, and lost its worker before it could say so.
        elif not (context.attempt > 1 and _same(source, target)):
            raise FileExistsError
        return {"to": arguments["to"], "bytes": target.system.size(target.path)}
    except FileExistsError:
        raise Fail(f'"{arguments["to"]}" exists already. Set `overwrite: true` to replace it.') from None
    except OSError as error:
        reason = error.strerror or repr(error)
        raise Errored(
            f'"{arguments["from"]}" could not be copied to "{arguments["to"]}": {reason}.'
        ) from None


def _transfer(context: Context, source: Place, target: Place, overwrite: bool) -> None:
    folder = posixpath.dirname(target.path)
    # Named after the action, so that a retry writes over what a killed attempt left.
    part = Place(target.system, posixpath.join(folder, f".{context.idempotency_key}.part"))
    try:
        with source.open("rb") as reader:
            if not target.system.exists(folder):
                target.system.makedirs(folder, exist_ok=True)
            with part.open("wb") as writer:
                done = 0
                while block := reader.read(BLOCK):
                    writer.write(block)
                    done += len(block)
                    context.progress(done, getattr(reader, "size", None), "bytes")
        _publish(part, target, overwrite)
    finally:
        with suppress(OSError):
            part.system.rm_file(part.path)


def _publish(part: Place, target: Place, overwrite: bool) -> None:
    system = target.system
    if target.is_local:
        disk.sync(part.path)  # The result is on disk before the next step starts, and so must the file be.
        if overwrite or not _linked(part.path, target.path):
            os.replace(part.path, target.path)
        disk.sync(posixpath.dirname(target.path))
    elif type(system).mv is fsspec.AbstractFileSystem.mv:
        # An object store has no rename, but its copy is atomic. The general `mv` would expand patterns.
        system.cp_file(part.path, target.path)
    else:
        system.mv(part.path, target.path)


def _linked(path: str, name: str) -> bool:
    """Unlike a rename, a link refuses a name that has been taken meanwhile. Some shares have no links."""
    try:
        os.link(path, name)
    except OSError:
        if os.path.lexists(name):
            raise FileExistsError from None
        return False
    return True


def _same(source: Place, target: Place) -> bool:
    with source.open("rb") as one, target.open("rb") as other:
        while (block := one.read(BLOCK)) == other.read(len(block) or 1):
            if not block:
                return True
    return False
