"""Why a process is not admitted, or an action does not get a slot."""

from enum import StrEnum


class Reason(StrEnum):
    # A stop.
    PROCESS_STOPPED = "process_stopped"
    PROCESS_INTERRUPTED = "process_interrupted"
    WORKFLOW_STOPPED = "workflow_stopped"
    CLIENT_STOPPED = "client_stopped"
    QUEUE_STOPPED = "queue_stopped"
    # Admission.
    WORKFLOWS_DISABLED = "workflows_disabled"
    IN_SEQUENCE = "in_sequence"
    MAX_PROCESSES = "max_processes"
    PROCESS_LIMIT = "process_limit"
    # The queue type as a whole.
    NO_SLOTS = "no_slots"
    SLOTS_FULL = "slots_full"
    RATE_LIMIT = "rate_limit"
    # This action alone; others may pass it.
    KEY_LIMIT = "key_limit"
    WOULD_OVERRUN = "would_overrun"
    FITS_NO_WINDOW = "fits_no_window"
