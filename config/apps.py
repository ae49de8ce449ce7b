from django.apps import AppConfig
from django.contrib.admin.apps import SimpleAdminConfig


class AdminConfig(SimpleAdminConfig):
    default_site = f"{__package__}.menu.Site"


class TokensConfig(AppConfig):
    """Knox, under a heading in the admin's menu that says what its tokens are for."""

    name = "knox"
    verbose_name = "REST API"
