"""The examples of a page of the manual, and the village that they run against."""

import re
from contextlib import contextmanager

from harness import ROOT, Daemon

DEFAULT_ADDRESS = "127.0.0.1:7373"


class Page:
    def __init__(self, name):
        self.text = (ROOT / "docs" / name).read_text()

    def blocks(self, language):
        return re.findall(f"```{language}\n(.*?)```", self.text, re.DOTALL)

    @contextmanager
    def village(self, folder):
        """Starts the daemon as the page says, and lets it have a past."""
        flags = re.search("^build/worldd (.*)", self.text, re.MULTILINE)[1].split()
        flags = [str(ROOT / flag) if "/" in flag else flag for flag in flags]
        with Daemon(folder, flags=["--rate", "30", *flags]) as daemon:
            daemon.call("world.step", count=20)
            yield daemon


def promised(example):
    """The lines that its comments say it prints."""
    return re.findall("(?:#|//) prints: (.*)", example)
