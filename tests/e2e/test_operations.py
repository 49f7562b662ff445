"""Metrics, logs, and TLS through the Caddy configuration that ships."""

import json
import os
import socket
import ssl
import subprocess

from case import ROOT, Case
from test_transports import PING, PONG
from websocket_wire import FINAL, TEXT, UPGRADE, frame, read_frame
from wire import Client, Mirror, eventually, free_port


class Operations(Case):
    def test_metrics_pass_promtool_and_count(self):
        world = self.world("--data", "data", "--publish", f"nats://127.0.0.1:{free_port()}")
        world.call("system.load", name="idle", source="")
        world.call("batch.spawn", count=3)
        Mirror(self.connect(), "*", window=1)
        world.step(2)
        with self.refused("MissingEntity"):
            world.get(99)
        text = self.daemon.http("/metrics")[1]
        subprocess.run(["promtool", "check", "metrics"], input=text.encode(), check=True)
        self.assertLessEqual({
            'worldd_entities{world="main"} 3', 'worldd_streams{world="main"} 1',
            'worldd_stream_lag_ticks{world="main"} 2', 'worldd_tick_seconds_count{world="main"} 2',
            'worldd_errors_total{kind="MissingEntity"} 1', "worldd_storage_failed 0",
            'worldd_system_failed{world="main",system="idle"} 0',
            'worldd_replication_connected{role="writer"} 0'}, set(text.splitlines()))
        manual = (ROOT / "docs/operating.md").read_text()
        names = [line.split()[2] for line in text.splitlines() if line.startswith("# TYPE")]
        self.assertEqual([name for name in names if f"`{name}`" not in manual], [])

    def test_nobodys_text_forges_a_line_of_the_log(self):
        source = r'print("a\nb\27[2J\255")'
        self.world().call("system.load", name="say", source=source)
        self.assertRegex(self.daemon.log(), r'^\S+Z info: say in "main": a\\x0ab\\x1b\[2J\\xff\n$')
        self.world("--log-format", "json").call("system.load", name="say", source=source)
        line = json.loads(self.daemon.log())
        self.assertEqual((line["level"], line["message"]), ("info", 'say in "main": a\nb\x1b[2J�'))
        self.world("--log-level", "warn").call("system.load", name="say", source=source)
        self.assertEqual(self.daemon.log(), "")

    def test_wss_works_through_caddy(self):
        self.start("--token", "secret")
        port = free_port()
        env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "BIND": "127.0.0.1",
               "SITE": f"localhost:{port}", "UPSTREAMS": f"127.0.0.1:{self.daemon.port}"}
        caddy = self.enterContext(subprocess.Popen(
            ["caddy", "run", "--config", ROOT / "docker/Caddyfile"], env=env,
            stderr=subprocess.DEVNULL))
        self.addCleanup(caddy.kill)

        def connect():
            try:
                trust = ssl.create_default_context(
                    cafile=self.folder / ".local/share/caddy/pki/authorities/local/root.crt")
                with socket.create_connection(("127.0.0.1", port)) as plain:
                    return Client(trust.wrap_socket(plain, server_hostname="localhost"))
            except OSError:
                return None

        client = eventually(connect)
        self.addCleanup(client.close)
        client.send(UPGRADE.replace(b"localhost", b"localhost:%d\r\nOrigin: https://localhost:%d"
                                    % (port, port)))
        self.assertIn(b" 101 ", b"".join(iter(client.lines.readline, b"\r\n")))
        client.send(frame(FINAL | TEXT, PING))
        self.assertEqual(json.loads(read_frame(client)[1]), PONG)
