import time


def wait_until(condition, timeout=20, what=None):
    """Return the first true value of `condition()`, or fail once `timeout` seconds have passed."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(
                f"Waited {timeout} s in vain for {what or 'a condition'}; it gave {value!r}."
            )
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)
    return value
