"""The part of a log that is not stored yet. It never holds more than the log's two ends."""

from collections import deque
from threading import RLock

KEPT_AT_EACH_END = 5 * 1024 * 1024
PIECE = 64 * 1024

Piece = tuple[int, bytearray]  # A byte offset in the whole log, and the UTF-8 text from there.


class LogBuffer:
    def __init__(self) -> None:
        self._size = 0
        self._head: deque[Piece] = deque()
        self._tail: deque[Piece] = deque()
        self._growing: Piece | None = None
        # Re-entrant, because a signal handler may log in the middle of a write.
        self._lock = RLock()

    def __bool__(self) -> bool:
        return bool(self._head or self._tail)

    @property
    def left_out(self) -> range:
        """The offsets between the two ends. A piece that starts there is not kept."""
        return range(KEPT_AT_EACH_END, self._size - KEPT_AT_EACH_END)

    def append(self, text: bytes) -> None:
        with self._lock:
            start = 0
            while start < len(text):
                end = start + PIECE
                while end < len(text) and text[end] & 0xC0 == 0x80:
                    end -= 1  # Each piece is decoded alone, so a cut never goes through a character.
                self._add(text[start:end])
                start = end
            while self._tail and self._tail[0][0] < self._size - KEPT_AT_EACH_END:
                self._tail.popleft()

    def _add(self, text: bytes) -> None:
        if self._growing is None or len(self._growing[1]) + len(text) > PIECE:
            self._growing = (self._size, bytearray())
            (self._head if self._size < KEPT_AT_EACH_END else self._tail).append(self._growing)
        self._growing[1].extend(text)
        self._size += len(text)

    def unstored(self) -> list[Piece]:
        """The pieces to store. They stay here, unchanged, until `mark_stored`."""
        with self._lock:
            self._growing = None
            return [*self._head, *self._tail]

    def mark_stored(self, last: Piece) -> None:
        with self._lock:
            for pieces in (self._head, self._tail):
                while pieces and pieces[0][0] <= last[0]:
                    pieces.popleft()

    def take_last(self) -> tuple[int, str]:
        """Remove and return the newest piece, unless it has been handed out for storing."""
        with self._lock:
            if self._growing is None:
                return self._size, ""
            self._growing = None
            position, text = (self._tail or self._head).pop()
            return position, text.decode()
