"""The examples of docs/python.md, taken from the page."""

import re
import runpy

import pytest
from harness import ROOT, Daemon, wait_until

import worldd

PAGE = (ROOT / "docs/python.md").read_text()
BLOCKS = re.findall(r"^```python\n(.*?)^```$", PAGE, re.S | re.M)


@pytest.fixture(scope="module")
def playground(tmp_path_factory):
    """The daemon with the flags that the page gives it, once it has some ticks behind it."""
    flags = re.search("^build/worldd (.*)", PAGE, re.M)[1].split()
    flags = [str(ROOT / flag) if flag.startswith("docs/") else flag for flag in flags]
    with Daemon(tmp_path_factory.mktemp("playground"), flags=flags, ticks=True) as daemon:
        wait_until(lambda: daemon.call("world.info")["tick"] > 3)
        yield daemon


def start_for(code):
    """The lines that make the client which a block goes on from."""
    name = "player" if "player." in code else "world"
    first = next(block for block in BLOCKS if f"{name} = " in block)
    return "" if code is first else "".join(first.splitlines(keepends=True)[:3])


@pytest.mark.parametrize("code", BLOCKS, ids=range(len(BLOCKS)))
def test_an_example_prints_what_it_says(playground, tmp_path, capsys, code):
    program = tmp_path / "example.py"
    program.write_text((start_for(code) + code).replace("127.0.0.1:7373", playground.address))
    for value in runpy.run_path(str(program), run_name="__main__").values():
        if isinstance(value, worldd.Client):
            value.close()
    printed = [line.rstrip() for line in capsys.readouterr().out.splitlines()]
    assert printed and printed == re.findall("# prints: (.*)", code), code
