import pytest
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group, Permission

from sluiceway.operations.access import Actor
from tests.admin.browser import chromium, page  # noqa: F401
from tests.admin.visitor import Visitor


@pytest.fixture
def system(db):
    return Actor.system()


@pytest.fixture
def admin(db):
    return Visitor(get_user_model().objects.create_superuser("admin"))


@pytest.fixture
def staff(db):
    """Makes a member of staff with these permissions, groups and clients, and signs them in."""

    def make(*codenames, groups=(), clients=()):
        users = get_user_model().objects
        user = users.create_user(f"staff{users.count()}", is_staff=True)
        user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
        user.groups.set(Group.objects.get_or_create(name=name)[0] for name in groups)
        user.sluiceway_clients.set(clients)
        return Visitor(user)

    return make
