"""The pauses between attempts that fail."""

import random

FIRST_SECONDS = 0.1
_LAST_SECONDS = 5.0


class Backoff:
    def __init__(self) -> None:
        self._seconds = FIRST_SECONDS

    def reset(self) -> None:
        self._seconds = FIRST_SECONDS

    def pause(self) -> float:
        """The next pause. Its jitter keeps a restarted daemon's clients from all coming at once."""
        seconds = self._seconds * random.uniform(0.5, 1)
        self._seconds = min(2 * self._seconds, _LAST_SECONDS)
        return seconds
