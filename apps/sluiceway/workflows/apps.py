from django.apps import AppConfig


class WorkflowsConfig(AppConfig):
    name = "sluiceway.workflows"
    label = "sluiceway_workflows"
    verbose_name = "Workflows"
    default_auto_field = "django.db.models.BigAutoField"
