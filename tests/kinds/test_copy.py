import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from sluiceway.broker.messages import Verdict
from sluiceway.states import Kind
from sluiceway.workflows.expressions import ExpressionError
from sluiceway.workflows.expressions.arguments import Arguments
from tests.kinds.conftest import Attempt


@pytest.fixture
def copy(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(MemoryFileSystem, "store", {})
    (tmp_path / "a.csv").write_text("new")

    def copy(source, target, overwrite=False, attempt=1):
        return Attempt("copy", {"from": source, "to": target, "overwrite": overwrite}, attempt=attempt)

    return copy


def test_a_file_is_copied_into_a_new_folder_and_nothing_else_is_left(copy, tmp_path):
    assert copy("a.csv", "out/März 1.csv").output == {"to": "out/März 1.csv", "bytes": 3}
    assert [(path.name, path.read_text()) for path in (tmp_path / "out").iterdir()] == [("März 1.csv", "new")]


def test_names_are_never_patterns_on_either_side(copy, tmp_path):
    assert "No such file" in copy("*.csv", "b.csv").error
    assert copy("a.csv", "memory://out/[x]*.csv").output["bytes"] == 3
    assert list(MemoryFileSystem.store) == ["/out/[x]*.csv"]
    assert copy("memory://out/[x]*.csv", "b::c?.csv").output["bytes"] == 3
    assert (tmp_path / "b::c?.csv").read_text() == "new"


def test_a_target_is_replaced_only_when_that_is_asked_for(copy, tmp_path):
    (tmp_path / "b.csv").write_text("newer")
    assert [copy("a.csv", "b.csv", attempt=n).verdict for n in (1, 2)] == [Verdict.FAILED] * 2
    assert (tmp_path / "b.csv").read_text() == "newer"
    assert copy("a.csv", "b.csv", overwrite=True).output["bytes"] == 3


def test_a_retry_accepts_the_copy_that_an_earlier_attempt_finished(copy):
    verdicts = [copy("a.csv", "b.csv", attempt=n).verdict for n in (1, 1, 2)]
    assert verdicts == [Verdict.SUCCEEDED, Verdict.FAILED, Verdict.SUCCEEDED]


def test_a_transfer_that_breaks_off_never_shows_at_the_target(copy, tmp_path):
    seen = []

    class Breaking(fsspec.spec.AbstractBufferedFile):
        def read(self, length=-1):
            seen.append((tmp_path / "b.csv").exists())
            if len(seen) == 3:
                raise ConnectionResetError(104, "Connection reset")
            return b"x" * length

    class Flaky(fsspec.AbstractFileSystem):
        def _open(self, path, **_):
            return Breaking(self, path, size=10**9)

    fsspec.register_implementation("flaky", Flaky, clobber=True)
    assert copy("flaky://a.csv", "b.csv").verdict == Verdict.ERRORED
    assert seen == [False] * 3
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


@pytest.mark.parametrize(("target", "reason"), [(".", "is a folder"), ("nosuch://x", "cannot be reached")])
def test_an_impossible_target_fails_for_good(copy, target, reason):
    attempt = copy("a.csv", target, overwrite=True)
    assert attempt.verdict == Verdict.FAILED
    assert reason in attempt.error


def _source(written, name):
    return Arguments(Kind.COPY, {"copy": {"from": written, "to": "b"}}).render({"item": name})["from"]


@pytest.mark.parametrize(
    ("written", "name", "expected"),
    [
        ("{{ item }}", "/in/a b.csv", "/in/a b.csv"),
        ("../in/{{ item }}", "2027/a::b", "../in/2027/a::b"),
        ("memory://in/{{ item }}", "a*.csv", "memory://in/a*.csv"),
        ("https://files.invalid/{{ item }}", "a?b", "https://files.invalid/a%3Fb"),
    ],
)
def test_data_may_name_a_file(written, name, expected):
    assert _source(written, name) == expected


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("{{ item }}", "memory://a"),
        ("{{ item }}://a", "memory"),
        ("memory://{{ item }}/a", "elsewhere"),
        ("memory://in/{{ item }}", "a::file://b"),
        ("/in/{{ item }}", "../private"),
        ("/in/.{{ item }}/a", "."),
    ],
)
def test_data_cannot_lead_to_another_protocol_host_or_folder(written, name):
    with pytest.raises(ExpressionError):
        _source(written, name)
