"""The Viewer, Operator and Designer groups."""

from typing import Any

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission
from django.db import connections, transaction

from sluiceway.conf import embedded
from sluiceway.operations import tokens
from sluiceway.operations.access import rights

VIEWER = """
    view_engine view_host view_client view_calendar view_queuetype view_workflow view_transition view_trigger
    view_process view_action view_order view_event export_queuetype export_process
    view_authtoken add_authtoken delete_authtoken
"""
OPERATOR = f"""{VIEWER}
    add_queuetype change_queuetype delete_queuetype start_queuetype stop_queuetype kill_queuetype
    resize_queuetype modify_queuetype add_calendar change_calendar delete_calendar stop_workflow
    add_process signal_process cancel_process stop_process retry_process prioritise_process
    skip_action run_now_action view_recipient add_recipient change_recipient delete_recipient view_alert
"""
DESIGNER = f"""{VIEWER}
    add_workflow change_workflow delete_workflow deploy_workflow
    add_transition change_transition delete_transition add_trigger change_trigger delete_trigger
    view_secret add_secret change_secret delete_secret add_calendar change_calendar delete_calendar
    add_process signal_process
"""
GROUPS = {"Viewer": VIEWER.split(), "Operator": OPERATOR.split(), "Designer": DESIGNER.split()}


def create_groups(using: str = "default", **_: Any) -> None:
    """Create each group that is missing. One that exists is left as its administrator made it."""
    if Group._meta.db_table not in connections[using].introspection.table_names():
        return
    # A project's own code may well look for a group "Operator", and must not find one with our permissions.
    groups = {f"Sluiceway {name}" if embedded() else name: codenames for name, codenames in GROUPS.items()}
    missing = groups.keys() - Group.objects.using(using).values_list("name", flat=True)
    if not missing:
        return
    labels = {right.model._meta.app_label for right in rights().values()}
    if not tokens.are_ours():
        labels.remove("knox")  # On Knox's own page, whoever may add a token can make one for any user.
    # Django creates an app's permissions on that app's own signal, which may come after this one.
    for label in labels:
        create_permissions(apps.get_app_config(label), verbosity=0, using=using)
    permissions = Permission.objects.using(using).filter(content_type__app_label__in=labels)
    with transaction.atomic(using):
        for name in sorted(missing):
            group = Group.objects.using(using).create(name=name)
            group.permissions.set(permissions.filter(codename__in=groups[name]))
