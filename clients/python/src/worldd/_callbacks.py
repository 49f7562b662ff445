"""The users' callbacks, which wait here until the client is in no state that they could upset."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ._interrupts import uninterrupted

Callbacks = Iterable[tuple[Callable[[Any], object], Any]]
"""Users' functions, each with its argument. Never a generator, which an interrupt would end."""

Step = Callable[[], Callbacks]
"""Work that waits for the callbacks before it, such as applying a frame. It returns its own."""


class CallbackQueue:
    def __init__(self) -> None:
        self.is_delivering = False
        self.unheard: deque[Exception] = deque()  # Errors that no callback took.
        self._steps: deque[Step] = deque()
        self._due: Iterator[tuple[Callable[[Any], object], Any]] = iter(())

    def add(self, callback: Callable[[Any], object], argument: Any) -> None:
        self._steps.append(lambda: [(callback, argument)])

    def add_step(self, step: Step) -> None:
        self._steps.append(step)

    def deliver(self) -> None:
        """Runs the callbacks that are due. If one raises, the rest stay due."""
        if self.is_delivering:  # A callback made a blocking call; its frame must finish first.
            return
        self.is_delivering = True
        try:
            while True:
                for callback, argument in self._due:
                    callback(argument)
                if not self._steps:
                    return
                with uninterrupted():
                    self._due = iter(self._steps.popleft()())
        finally:
            self.is_delivering = False
