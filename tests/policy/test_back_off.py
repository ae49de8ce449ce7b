import pytest

from sluiceway.policy.retries import retry_delay


@pytest.mark.parametrize("chance", [0, 1])
def test_the_two_thousandth_retry_waits_for_the_cap(chance):
    assert retry_delay([10], True, 2000, chance) == 3600


def test_a_first_delay_above_the_cap_is_kept():
    assert retry_delay([86400], True, 5, 0.5) == 86400


def test_jitter_adds_up_to_a_tenth():
    assert [retry_delay([10], True, 2, chance) for chance in (0, 1)] == pytest.approx([20, 22])
