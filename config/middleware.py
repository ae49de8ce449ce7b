from django.http import HttpResponsePermanentRedirect
from django.middleware import common


class SameRequestRedirect(HttpResponsePermanentRedirect):
    status_code = 308


class CommonMiddleware(common.CommonMiddleware):
    """After a 301, a POST that lacked its final slash comes back as a GET, and seems to have succeeded."""

    response_redirect_class = SameRequestRedirect
