from apps.library.models import Loan

import sluiceway


def test_a_loan_is_reminded(rehearsal):
    rehearsal.deploy("reminder.yaml")
    process = sluiceway.start("reminder", {"loan": Loan.objects.create(title="Emma").pk})

    assert rehearsal.run_to_end(process).state == "succeeded"
    assert Loan.objects.get().reminded
