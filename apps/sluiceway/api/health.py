"""The one answer that needs no login. It says which part is away, and nothing else."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error, transaction
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from sluiceway.broker import bell
from sluiceway.queues.models import Engine


@transaction.non_atomic_requests
@login_not_required
@never_cache
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        database = Engine.objects.exists()
    except Error:
        database = False
    redis = bell.redis_answers()
    # The name of the pulse's key comes from the database.
    parts = {"database": database, "redis": redis, "dispatcher": database and bool(bell.dispatcher_pulse())}
    return JsonResponse(parts, status=200 if all(parts.values()) else 503)
