from django.apps import AppConfig


class TokensConfig(AppConfig):
    """Knox, under a heading in the admin's menu that says what its tokens are for."""

    name = "knox"
    verbose_name = "REST API"
