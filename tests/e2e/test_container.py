"""The image's health check and the cluster's compose file, outside any container."""

import os
import re
import subprocess
from contextlib import closing
from unittest import mock

import yaml

from case import ROOT, Case
from nats import CURRENT, Nats, require_current, wait_for_cluster
from wire import WORLDD, Client, environment, eventually, free_port, persist


class HealthCheck(Case):
    def check(self, *flags, **variables):
        """Its status while a daemon with these settings runs."""
        with subprocess.Popen([WORLDD, *flags], env=environment(**variables), stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as daemon:
            try:
                self.assertIn(b"listening on", daemon.stdout.readline())
                return subprocess.run([ROOT / "docker/healthcheck.sh", str(daemon.pid)]).returncode
            finally:
                daemon.terminate()

    def test_it_asks_where_the_flag_or_else_the_variable_says(self):
        first, second = f"127.0.0.1:{free_port()}", f"127.0.0.2:{free_port()}"
        self.assertEqual(self.check(WORLDD_LISTEN=second), 0)
        self.assertEqual(self.check("--listen", second, WORLDD_LISTEN=first), 0)
        self.assertEqual(self.check("--listen", first, f"--listen={second}"), 0)

    def test_it_fails_for_a_replica_that_has_no_feed(self):
        self.assertEqual(self.check("--listen", f"127.0.0.1:{free_port()}",
                                    "--replica-of", f"127.0.0.1:{free_port()}"), 1)


class ComposedCluster(Case):
    def setUp(self):
        """Starts its NATS servers, with their hosts and folders changed for ours."""
        super().setUp()
        require_current()
        text = re.sub(r"\$\{.*?\}", "secret", (ROOT / "docker/compose.cluster.yaml").read_text())
        self.routes, self.servers = {name: free_port() for name in ("nats1", "nats2", "nats3")}, {}
        self.services = yaml.safe_load(
            re.sub(r"(nats\d):6222", lambda host: f"127.0.0.1:{self.routes[host[1]]}", text))["services"]
        for name, route in self.routes.items():
            service = self.services[name]
            flag, path, *flags = (word.replace("0.0.0.0:6222", f"127.0.0.1:{route}")
                                  .replace("/data", str(self.folder / name)) for word in service["command"])
            self.assertEqual((flag, service["volumes"]), ("-c", [f"./nats.conf:{path}:ro", f"{name}:/data"]))
            with mock.patch.dict(os.environ, service["environment"]):
                self.servers[name] = Nats(self.folder, *flags, program=CURRENT,
                                          settings=(ROOT / "docker/nats.conf").read_text())
            self.addCleanup(self.servers[name].kill)
        wait_for_cluster(self.servers.values())

    def test_its_servers_sync_each_write_and_want_a_password_of_clients_and_routes(self):
        for name, server in self.servers.items():
            self.assertTrue(server.look("/jsz")["config"]["sync_always"])
            for port in server.port, self.routes[name]:
                with closing(Client(port)) as stranger:
                    self.assertIn(b"Authorization Violation", stranger.send(b"CONNECT {}\r\n").lines.read())

    def test_its_nodes_share_their_worlds(self):
        for count, name in enumerate(["node1", "node2", "node3"], 1):
            node = self.start(env={
                variable: re.sub(r"@(nats\d)", lambda host: f"@127.0.0.1:{self.servers[host[1]].port}", value)
                for variable, value in self.services[name]["environment"].items()})
            eventually(lambda: node.http("/healthz")[0] == 200)
            client = self.connect("secret")
            persist(lambda: client.call("entity.spawn", once=name))
            self.assertEqual((client.call("server.info")["node"], len(client.rows())), (name, count))
