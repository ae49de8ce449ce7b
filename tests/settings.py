"""The standalone site's settings, pointed at this run's sandbox."""

from tests.harness import sandbox

sandbox.enter()

from config.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Or else every test's client would list all static files again.
# The admin's pages are registered from the start, for tests and checks that look at them before any URL.
INSTALLED_APPS = [app.removesuffix(".apps.SimpleAdminConfig") for app in INSTALLED_APPS]  # noqa: F405
