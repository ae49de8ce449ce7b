import asyncio
import logging
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from sluiceway.broker.messages import Verdict
from sluiceway.errors import Fail
from sluiceway.queues.models import Engine
from sluiceway.workers.context import current
from tests.kinds.conftest import Attempt


def test_a_task_gets_its_arguments_and_gives_its_output(call, django_assert_num_queries):
    with django_assert_num_queries(0):
        assert call(lambda a, b: {"sum": a + b}, {"a": 1, "b": 2}).output == {"sum": 3}


def test_an_async_task_is_awaited_and_can_query(call):
    async def count():
        await asyncio.sleep(0)
        return [await Engine.objects.acount(), current().attempt]

    assert call(count).output == [1, 1]


def broken():
    raise ValueError("no such parcel")


async def broken_later():
    await asyncio.sleep(0)
    raise ValueError("no such parcel")


@pytest.mark.parametrize("task", [broken, broken_later])
def test_a_traceback_starts_at_the_task(call, task):
    attempt = call(task)
    assert (attempt.verdict, attempt.error) == (Verdict.ERRORED, "ValueError: no such parcel")
    assert attempt.traceback.splitlines()[1].endswith(f"in {task.__name__}")


def test_fail_is_for_good_and_its_message_is_the_error(call):
    def refuse():
        raise Fail("The address is unknown.")

    attempt = call(refuse)
    assert (attempt.verdict, attempt.error) == (Verdict.FAILED, "The address is unknown.")


def test_exiting_is_an_error_of_the_task_alone(call):
    attempt = call(lambda: sys.exit(3))
    assert (attempt.verdict, attempt.error) == (Verdict.ERRORED, "SystemExit: 3")


def test_an_error_is_made_storable_and_short(call):
    def shout():
        raise ValueError("\0\udc80" + "x" * 1_000_000 + "end")

    attempt = call(shout)
    assert attempt.error.startswith("ValueError: \ufffd?x")
    assert attempt.error.endswith("xend")
    assert len(attempt.error) + len(attempt.traceback) < 50_000


def test_an_exception_that_cannot_be_printed_is_still_reported(call):
    class Mute(Fail):
        def __str__(self):
            raise RuntimeError

    def mumble():
        raise Mute

    assert "Mute" in call(mumble).error


@pytest.mark.parametrize(
    ("value", "reason"),
    [(float("nan"), "not JSON"), ({1, 2}, "not JSON"), ("a\0b", "NUL"), (["x" * 1024] * 10_240, "10 MB")],
)
def test_an_output_that_cannot_be_stored_fails_for_good(call, value, reason):
    attempt = call(lambda: value)
    assert attempt.verdict == Verdict.FAILED
    assert reason in attempt.error


def test_only_registered_functions_can_be_called(db):
    attempt = Attempt("call", {"with": {}}, task="os.getcwd")
    assert attempt.verdict == Verdict.ERRORED
    assert 'no task "os.getcwd"' in attempt.error


def test_the_idempotency_key_is_the_actions_on_every_attempt(call):
    def key():
        return current().idempotency_key

    keys = [call(key, action_id=pk, attempt=attempt).output for pk, attempt in [(5, 1), (5, 2), (6, 1)]]
    installation = Engine.get().installation
    assert keys == [f"{installation}-5", f"{installation}-5", f"{installation}-6"]


def test_current_works_in_a_tasks_threads_and_nowhere_else(call):
    def in_a_thread():
        with ThreadPoolExecutor() as pool:
            return pool.submit(lambda: current().process_id).result()

    assert call(in_a_thread).output == 7
    with pytest.raises(RuntimeError, match="only inside a task"):
        current()


def test_printing_and_logging_go_to_the_log_in_order(call):
    def talk():
        print("one")
        logging.getLogger("shop").warning("two")
        print("three", file=sys.stderr)
        sys.stdout.buffer.write(b"caf\xe9\n")

    before = sys.stdout, list(logging.root.handlers)
    assert call(talk).result.log == "one\nWARNING shop: two\nthree\ncaf\\xe9\n"
    assert (sys.stdout, logging.root.handlers) == before


@pytest.mark.parametrize("harm", ["close", "detach"])
def test_a_task_that_ruins_stdout_does_not_silence_the_next(call, harm):
    call(lambda: getattr(sys.stdout, harm)() and None)
    assert call(lambda: print("heard")).result.log == "heard\n"


@pytest.mark.both_databases
@pytest.mark.parametrize(
    "begin",
    [
        lambda: transaction.atomic().__enter__(),
        lambda: transaction.set_autocommit(False),
        lambda: connection.cursor().execute("BEGIN"),
    ],
)
def test_a_transaction_left_open_is_rolled_back_and_fails_the_attempt(transactional_db, call, begin):
    def careless():
        begin()
        Engine.objects.update(booked_vcores=999)

    attempt = call(careless)
    assert attempt.verdict == Verdict.ERRORED
    assert "left a transaction open" in attempt.error
    assert call(lambda: Engine.objects.update(process_limit=3)).output == 1
    connection.close()
    assert (Engine.get().booked_vcores, Engine.get().process_limit) == (64, 3)


@pytest.mark.both_databases
def test_a_connection_that_a_task_broke_is_replaced(transactional_db, call):
    def vandal():
        Engine.get()
        connection.connection.close()

    assert call(vandal).verdict == Verdict.SUCCEEDED
    assert call(lambda: Engine.get().pk).output == 1


@pytest.mark.postgres_only
def test_a_connection_dropped_between_actions_is_replaced(postgres_server, call):
    assert call(lambda: Engine.get().pk).output == 1
    postgres_server.restart()
    assert call(lambda: Engine.get().pk).output == 1
