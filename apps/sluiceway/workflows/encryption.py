"""Encryption at rest, under a key that is derived from the site's `SECRET_KEY`."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, MultiFernet
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings
from django.utils.encoding import force_bytes


def cipher() -> MultiFernet:
    """Encrypts under `SECRET_KEY`, and decrypts under that or any of `SECRET_KEY_FALLBACKS`."""
    return MultiFernet([_fernet(key) for key in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)])


def _fernet(site_key: str | bytes) -> Fernet:
    derivation = HKDF(SHA256(), length=32, salt=None, info=b"sluiceway.secrets")
    return Fernet(urlsafe_b64encode(derivation.derive(force_bytes(site_key))))
