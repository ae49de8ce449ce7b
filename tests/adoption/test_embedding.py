"""The built wheel in a project that has its own packages, users, admin, API and RQ queues."""

import re
import shutil
from pathlib import Path

import httpx
import pytest
from lxml import html
from redis.connection import parse_url

import sluiceway
from sluiceway.broker import address, bell
from tests.adoption.manual import blocks
from tests.harness import sandbox, wait_until, wheel

PREPARE = """
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group
from django.core.management import call_command
from apps.accounts.models import Member
call_command("makemigrations", "accounts", "library")
call_command("migrate")
Member.objects.create(email="head@example.com", password=make_password("open"), is_superuser=True)
Group.objects.create(name="Operator")
"""
PAGES = r"""
import re
from django.test import Client
from apps.accounts.models import Member
browser = Client(headers={"host": "localhost"})
browser.force_login(Member.objects.get())
for path in ("back/office/library/loan/add/", "back/office/knox/authtoken/", "api/loans/", "api/schema/"):
    page = browser.get("/" + path).text
    print(re.sub(r'(?s)<nav class="sticky".*?</nav>|name="csrfmiddlewaretoken" value="\w+"', "", page))
"""
MIGRATE = """
from django.core.management import call_command
call_command("migrate", verbosity=0)
"""
GROUPS = """
from django.contrib.auth.models import Group
for group in Group.objects.order_by("name"):
    print(group.name, *sorted({each.content_type.app_label[:9] for each in group.permissions.all()}), sep=":")
"""


@pytest.fixture
def host(standalone):
    shutil.copytree(Path(__file__).with_name("host"), standalone.folder, dirs_exist_ok=True)
    standalone.program = [wheel.installed()[0] / "python", "manage.py"]
    del standalone.environ["PYTHONPATH"], standalone.environ["SLUICEWAY_HOME"]
    standalone.environ["LIBRARY_REDIS"] = str(sandbox.folder() / "redis" / "socket")
    standalone.environ["XDG_DATA_HOME"] = str(standalone.folder / "data")
    return standalone


def follow_the_manual(host):
    apps, _redis, sqlite, urls = blocks("embedding.md", "python")
    for name, lines in (("settings.py", apps + sqlite), ("urls.py", urls)):
        with (host.folder / "config" / name).open("a") as file:
            file.write(lines)


def shell(host, code, **variables):
    return host.run("shell", "-v0", "-c", code, **variables).stdout


@pytest.mark.timeout(300)
def test_the_manuals_lines_give_a_project_workflows_with_their_pages_and_api(host, redis_server):
    shell(host, PREPARE)
    follow_the_manual(host)
    assert 'Run the command "migrate" first' in host.run("sluiceway", "up", "--port", 0, status=1).stderr
    assert host.run("migrate").stderr == ""
    host.run("workflow", "import", "reminder.yaml")
    token = host.run("sluiceway", "token", "create", "head@example.com").stdout.split()[-1]
    up = host.up()
    assert f"ready at {up.url}/back/office/\n" in up.output
    assert "Password" not in up.output
    assert list(redis_server.client.info("keyspace")) == ["db3"]

    with httpx.Client(base_url=up.url, trust_env=False, timeout=60, follow_redirects=True) as web:
        assert web.post("/api/loans/", json={"title": "Reference only"}).status_code == 400
        assert web.post("/api/loans/", json={"title": "Emma"}).status_code == 201
        assert web.get("/sluiceway/api/processes/").status_code == 401
        headers = {"Authorization": f"Token {token}"}
        (process,) = web.get("/sluiceway/api/processes/", headers=headers).json()["results"]
        path = f"/sluiceway/api/processes/{process['id']}/"
        wait_until(lambda: web.get(path, headers=headers).json()["state"] == "succeeded", 60)
        assert web.get(path, headers=headers).json()["outputs"] == {"remind": 1, "tell": "1 reminded"}
        assert web.get("/api/loans/").json() == [{"id": 1, "title": "Emma", "reminded": True}]
        assert web.get("/sluiceway/healthz").status_code == 200

        web.get("/back/office/login/")
        login = {"username": "head@example.com", "password": "open", "next": "/back/office/"}
        index = web.post(
            "/back/office/login/", data=login | {"csrfmiddlewaretoken": web.cookies["csrftoken"]}
        )
        pages = set(re.findall(r'href="(/back/office/(?:sluiceway_\w+|knox)/[^"]+)"', index.text))
        assert len(pages) > 10
        pages |= {f"/back/office/sluiceway_processes/process/{process['id']}/change/", "/sluiceway/api/docs/"}
        files = set()
        for page in map(web.get, sorted(pages)):
            assert page.status_code == 200, page.url
            assert "/login/" not in page.url.path
            files.update(html.fromstring(page.text).xpath("//link/@href|//script/@src|//img/@src"))
        assert "/assets/sluiceway/admin.css" in files
        assert [file for file in files if web.get(file).status_code != 200] == []
    assert "Traceback" not in up.output


def test_the_projects_pages_commands_groups_and_knox_stay_as_they_were(host):
    host.environ["MORE_APPS"] = "knox"
    _, before = shell(host, PREPARE + PAGES).split("<!DOCTYPE", 1)
    assert "Select auth token to change" in before

    follow_the_manual(host)
    groups, after = shell(host, MIGRATE + GROUPS + PAGES).split("<!DOCTYPE", 1)

    assert after == before
    assert host.run("token").stdout == "A token for the lockers.\n"
    assert groups.splitlines() == [
        "Operator",
        *(f"Sluiceway {name}:sluiceway" for name in ("Designer", "Operator", "Viewer")),
    ]


def test_pytest_finds_the_fixture_in_a_project_with_no_redis(host):
    follow_the_manual(host)
    with (host.folder / "config" / "settings.py").open("a") as file:
        file.write("RQ_QUEUES = {}\n")
    assert "SLUICEWAY_REDIS_URL is not set" in host.run("sluiceway", "workers", status=1).stderr
    host.program = [host.program[0], "-m", "pytest"]

    assert "1 passed" in host.run("--ds=config.settings", "--no-migrations", "rehearse.py").stdout


def test_apps_that_the_project_has_are_not_added_again():
    apps = sluiceway.add_apps(("shop", "knox", "django_htmx.apps.HtmxConfig"))

    assert apps[:4] == ["shop", "knox", "django_htmx.apps.HtmxConfig", "sluiceway"]
    assert [app for app in apps[4:] if not app.startswith("sluiceway.")] == ["drf_spectacular_sidecar"]
    assert "sluiceway.embedding.TokensConfig" not in apps
    assert sluiceway.add_apps(sluiceway.add_apps([])) == sluiceway.add_apps([])


@pytest.mark.parametrize(
    ("queue", "expected"),
    [
        ({"URL": "redis://cache/2", "DB": 5}, {"host": "cache", "db": 2}),
        ({"URL": "redis://cache?client_name=a", "DB": 5}, {"host": "cache", "db": 5, "client_name": "a"}),
        ({"UNIX_SOCKET_PATH": "/a b/redis", "DB": 1}, {"path": "/a b/redis", "db": 1}),
        ({"HOST": "::1", "PORT": 7, "PASSWORD": "p@/:#"}, {"host": "::1", "port": 7, "password": "p@/:#"}),
        ({"HOST": "cache", "PORT": 7, "SSL": True, "SSL_CERT_REQS": None}, {"ssl_cert_reqs": "none"}),
    ],
)
def test_redis_is_that_of_the_default_rq_queue_unless_one_is_named(settings, queue, expected):
    settings.RQ_QUEUES = {"default": queue}
    assert address.redis_url() == settings.SLUICEWAY_REDIS_URL

    settings.SLUICEWAY_REDIS_URL = ""
    assert parse_url(address.redis_url()).items() >= expected.items()


@pytest.mark.parametrize("queues", [{}, {"mail": {"URL": "unix:///none"}}, {"default": {"SENTINELS": []}}])
def test_no_redis_is_guessed(settings, queues):
    settings.RQ_QUEUES, settings.SLUICEWAY_REDIS_URL = queues, ""

    with pytest.raises(address.NoAddress, match="SLUICEWAY_REDIS_URL is not set"):
        address.redis_url()
    assert not bell.redis_answers()
