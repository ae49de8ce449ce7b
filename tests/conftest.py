import pytest
from django.core.management import call_command
from django.db import connections

from tests.harness import sandbox
from tests.harness.caches import clear_caches
from tests.harness.cluster import Cluster
from tests.harness.servers import PostgresServer, RedisServer
from tests.harness.standalone import Standalone

pytest_plugins = ["sluiceway.pytest_plugin"]


def pytest_addoption(parser):
    parser.addoption("--unmarked", action="store_true", help="on PostgreSQL, run the unmarked tests too")


def pytest_report_header():
    return f"database: {sandbox.DATABASE}"


def pytest_collection_modifyitems(config, items):
    def belongs(item):
        if item.get_closest_marker("postgres_only"):
            return sandbox.DATABASE == "postgres"
        return (
            sandbox.DATABASE == "sqlite"
            or item.get_closest_marker("both_databases")
            or config.option.unmarked
        )

    config.hook.pytest_deselected(items=[item for item in items if not belongs(item)])
    items[:] = filter(belongs, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and (cluster := getattr(item, "funcargs", {}).get("cluster")):
        report.sections += [(f"Output of {part.name}", part.output[-20_000:]) for part in cluster.parts]
    return report


@pytest.fixture(scope="session")
def redis_server():
    server = RedisServer(sandbox.folder() / "redis")
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def _postgres():
    server = PostgresServer(sandbox.folder() / "postgres")
    server.start()
    yield server
    server.stop()


@pytest.fixture
def postgres_server(transactional_db, _postgres):
    """For `postgres_only` tests that stop the server. It is running again before the tables are emptied."""
    yield _postgres
    _postgres.start()
    connections.close_all()


@pytest.fixture(scope="session")
def django_db_setup(request, redis_server, django_db_blocker):
    """The sandbox's database is the test database, so that other processes find it by the same settings."""
    if sandbox.DATABASE == "postgres":
        request.getfixturevalue("_postgres")
    with django_db_blocker.unblock():
        call_command("migrate", verbosity=0, skip_checks=True)
    yield
    connections.close_all()


@pytest.fixture(autouse=True)
def _clean_slate(redis_server):
    redis_server.reset()
    clear_caches()


@pytest.fixture
def cluster(transactional_db, tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.kill_everything()


@pytest.fixture
def standalone(tmp_path_factory):
    site = Standalone(tmp_path_factory.mktemp("site"))
    yield site
    site.close()
