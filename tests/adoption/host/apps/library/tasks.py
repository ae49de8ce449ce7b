import sluiceway

from .models import Loan


@sluiceway.task
def remind(loan):
    return Loan.objects.filter(pk=loan).update(reminded=True)
