"""Kernel help with leaving no process behind, even when the test run itself is killed."""

import ctypes
import signal
import sys

_SET_PARENT_DEATH_SIGNAL = 1
_SET_CHILD_SUBREAPER = 36
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else lambda *_: None


def die_with_parent():
    _prctl(_SET_PARENT_DEATH_SIGNAL, int(signal.SIGKILL))


def adopt_orphans():
    _prctl(_SET_CHILD_SUBREAPER, 1)
