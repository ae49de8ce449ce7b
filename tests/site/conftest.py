import io
import json
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

import pytest
from django.core.management import execute_from_command_line
from django.db import connections


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def run(monkeypatch):
    """Run a command line in this process as the shell would, and check its exit status."""

    def run(line, status=0, typed=""):
        out, err, code = io.StringIO(), io.StringIO(), 0
        with monkeypatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
            patch.setattr(connections, "close_all", lambda: None)  # It would end the test's transaction.
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
            try:
                execute_from_command_line(["sluiceway", *shlex.split(line)])
            except SystemExit as end:
                code = end.code
        result = Result(code, out.getvalue(), err.getvalue())
        assert code == status, result
        return result

    return run
