"""What `make install` left, used from outside the checkout."""

import os
import pathlib
import subprocess

ROOT = pathlib.Path(__file__).resolve().parents[2]
PREFIX = pathlib.Path(os.environ["INSTALLED"])


def shell(command, folder="/"):
    """Its output, errors included."""
    env = {"PATH": f"{PREFIX}/bin:{os.environ['PATH']}",
           "PKG_CONFIG_PATH": f"{PREFIX}/lib/pkgconfig"}
    return subprocess.run(["bash", "-c", command], cwd=folder, env=env, text=True, timeout=60,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
