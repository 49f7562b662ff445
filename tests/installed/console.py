"""Types the `console` blocks of a page of the manual into one shell, as its reader would."""

import contextlib
import http.client
import os
import pathlib
import re
import signal
import subprocess
import tempfile
import threading

from installed import PREFIX, ROOT
from nats import CURRENT, is_open
from wire import PATIENCE_S, eventually, free_port

PROMPT = "<ready>\n"
# Times, lags, the sizes of files, a cluster's ids, and a node's load, connections and copies.
VARYING = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z|(?<=lag_ms )\d+|(?<=wrote )[\d.]+ k?B"
                     r"|\d{10}|^node +state .*|(?<=ready) +\d+% +\d+ ms +\d+ +\d+", re.M)
JOB_NOTICE = re.compile(r"^bash: line \d+: +\d+ Killed .*\n", re.M)


def steady(output):
    return VARYING.sub("…", output)


def steps(text):
    """Each command, with what the page says that it prints."""
    blocks = re.findall("```console\n(.*?)```", text, re.S)
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks), re.M)


def get(port, path):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)) as daemon:
        daemon.request("GET", path)
        response = daemon.getresponse()
        return response.status, response.read()


def is_ready(port):
    """Whether a daemon has its "main", and its NATS if it needs one. A reader types slowly enough for that."""
    status, health = get(port, "/healthz")
    return status == 200 and b"connected false" not in health and get(port, "/query?query=Name")[0] in (200, 401)


class Console(contextlib.ExitStack):
    """In a new folder that has the JavaScript client, with free ports in place of the manual's."""

    def __init__(self):
        super().__init__()
        self.ports = {usual: free_port() for usual in ("7373", "7380", "4222")}
        self.folder = pathlib.Path(self.enter_context(tempfile.TemporaryDirectory()))
        (self.folder / "node_modules").mkdir()
        (self.folder / "node_modules/worldd").symlink_to(ROOT / "clients/js")
        address = self.localize("127.0.0.1:7373")
        env = {"PATH": f"{PREFIX}/bin:{CURRENT.parent}:{os.environ['PATH']}", "WORLDD_LOG_LEVEL": "error",
               "WORLDD_LISTEN": address, "WORLDD_SERVER": address}
        self.shell = self.enter_context(subprocess.Popen(
            ["bash"], cwd=self.folder, env=env, encoding="utf-8", start_new_session=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT))
        self.callback(self.kill)
        watchdog = threading.Timer(PATIENCE_S, self.kill)
        watchdog.start()
        self.callback(watchdog.cancel)

    def kill(self):
        """The shell, and the servers that it started."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.shell.pid, signal.SIGKILL)

    def localize(self, text):
        return re.sub(rf"\b({'|'.join(self.ports)})\b", lambda port: str(self.ports[port[0]]), text)

    def save_files(self, text):
        for name, content in re.findall("Save this as `([^`]*)`:\n\n```\\w+\n(.*?)```", text, re.S):
            (self.folder / name).write_text(self.localize(content))

    def run(self, command):
        """Its output, errors included. A server that it starts is ready by the time this returns."""
        starts_daemon = command.startswith("worldd ") and command.endswith("&")
        self.shell.stdin.write(f"{self.localize(command)}\n")
        self.shell.stdin.flush()
        output = self.read_line() if starts_daemon else ""
        self.shell.stdin.write(f"printf '{PROMPT}'\n")
        self.shell.stdin.flush()
        while not output.endswith(PROMPT):
            output += self.read_line()
        if starts_daemon and output.startswith("listening on"):
            eventually(lambda: is_ready(int(re.search(r":(\d+)", output)[1])))
        if command.startswith("nats-server"):
            eventually(lambda: is_open(self.ports["4222"]))
        return JOB_NOTICE.sub("", output.removesuffix(PROMPT))

    def read_line(self):
        line = self.shell.stdout.readline()
        assert line, "the shell has ended, or was ended because a command hung"
        return line
