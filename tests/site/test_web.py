import pytest
from django.contrib.auth import authenticate

pytestmark = pytest.mark.django_db


def test_the_root_leads_to_the_login_page_whose_styles_need_no_collectstatic(client):
    assert client.get("/", follow=True).request["PATH_INFO"] == "/admin/login/"
    assert client.get("/static/admin/css/base.css").status_code == 200


def test_an_unknown_host_name_is_refused(client):
    assert client.get("/admin/login/", headers={"host": "elsewhere.example"}).status_code == 400


def test_guessing_a_password_locks_that_user_alone(client, django_user_model):
    for name in ("guessed", "other"):
        django_user_model.objects.create_superuser(name, password="right")

    def log_in(name, password):
        return client.post("/admin/login/", {"username": name, "password": password}).status_code

    assert [log_in("guessed", "wrong") for _ in range(5)] == [200, 200, 200, 200, 429]
    assert log_in("guessed", "right") == 429
    assert log_in("other", "right") == 302


def test_code_may_authenticate_without_a_request(admin_user):
    assert authenticate(username="admin", password="password") == admin_user


@pytest.mark.parametrize("path", ["/django-rq/", "/admin/django_rq/", "/admin/django_rq/dashboard/"])
def test_the_rq_dashboard_is_not_served(admin_client, path):
    assert admin_client.get(path).status_code == 404
