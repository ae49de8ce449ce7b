from django.core.management import BaseCommand


class Command(BaseCommand):
    def handle(self, *args, **options):
        return "A token for the lockers."
