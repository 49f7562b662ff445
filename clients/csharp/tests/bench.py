"""`make bench-csharp`: the time and the allocations of a frame, on each runtime."""

import tempfile
from pathlib import Path

from toolchain import RUNTIMES, compile_tests, run

with tempfile.TemporaryDirectory() as folder:
    for runtime in RUNTIMES:
        print(runtime, run(*compile_tests(runtime, Path(folder)), "bench"), sep="\n")
