import os
import tempfile

os.environ.setdefault("SLUICEWAY_HOME", tempfile.mkdtemp(prefix="sluiceway-"))

from config.settings import *  # noqa: F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
