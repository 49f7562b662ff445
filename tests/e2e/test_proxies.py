"""The daemon behind Caddy and nginx, and behind links that are slow or go silent."""

import concurrent.futures
import http.client
import json
import re
import socket
from urllib.parse import urljoin

from case import Case
from proxies import Relay, secure, start_caddy, start_nginx, trusting
from websocket_wire import FINAL, TEXT, call, frame, read_message, upgrade
from wire import PATIENCE_S, Client, eventually, request

# A location with a header of its own inherits none, so these two have nginx's defaults.
PLAIN = """location /plain/ { proxy_pass http://127.0.0.1:%d/; proxy_http_version 1.0; proxy_set_header A ""; }"""
RECIPE = """location /recipe/ { proxy_pass http://127.0.0.1:%d/; proxy_set_header Upgrade $http_upgrade;
                                proxy_set_header Connection "upgrade"; }"""


def fetch(port, path, body=None, **headers):
    connection = http.client.HTTPSConnection("localhost", port, timeout=PATIENCE_S, context=trusting())
    try:
        connection.request("POST" if body else "GET", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


class Proxies(Case):
    def log_in(self, link, port, path="/ws"):
        client = Client(link if port == self.daemon.port else secure(link))
        self.addCleanup(client.close)
        call(upgrade(client, path, f"localhost:{port}"), "auth.login", token="secret")
        return client

    def test_nginx_serves_the_inspector_at_the_root_and_under_a_path(self):
        self.world(token="secret")
        port = start_nginx(self)
        large = request("entity.spawn", components={"Note": "n" * 2000000})
        for base in "/", "/game/":
            files = [urljoin(base, url) for url in re.findall(r'(?:src|href)="([^"#]+)"', fetch(port, base)[1])]
            self.assertEqual({(url.startswith(base), fetch(port, url)[0]) for url in files}, {(True, 200)}, files)
            self.assertEqual(fetch(port, base + "worldd/client.js")[0], 200)
            client = self.log_in(socket.create_connection(("127.0.0.1", port)), port, base + "ws")
            self.assertEqual(call(client, "world.info")["name"], "main")
            reply = fetch(port, base + "rpc", large, Authorization="Bearer secret")[1]
            self.assertIn("entity", json.loads(reply)["result"])

    def test_a_daemon_without_a_token_is_not_open_through_a_proxy(self):
        self.start()
        caddy, nginx = start_caddy(self), start_nginx(self, PLAIN % self.daemon.port + RECIPE % self.daemon.port)
        for port, path in (caddy, "/rpc"), (nginx, "/rpc"), (nginx, "/plain/rpc"), (nginx, "/recipe/rpc"):
            status, text = fetch(port, path, request("world.list"))
            self.assertEqual(status, 403, path)
            self.assertRegex(text, "through a proxy.*--token, or --no-auth")
        self.assertIn("through a proxy", self.daemon.log())

    def test_a_peer_that_falls_silent_is_closed_and_a_slow_one_stays(self):
        world = self.world(token="secret")
        notes = [world.spawn(Note="n" * 250000) for _ in range(20)]

        def fall_silent(port):
            relay = Relay(self, port)
            client = self.log_in(relay.socket, port)
            call(client, "entity.spawn", components={"Health": 0}, ephemeral=True)
            call(client, "server.keepalive", interval=3600, timeout=3)
            relay.is_silent = True

        def read_slowly(port):
            """For longer than the timeout, sending nothing but pongs."""
            client = self.log_in(Relay(self, port, 1000000).socket, port)
            call(client, "server.keepalive", interval=3600, timeout=3)
            client.send(b"".join(frame(FINAL | TEXT, request("entity.get", entity=note)) for note in notes))
            return len([read_message(client)["result"] for _ in notes]), call(client, "server.ping")

        ports = [self.daemon.port, start_caddy(self), start_nginx(self)]
        for port in ports:
            fall_silent(port)
        with concurrent.futures.ThreadPoolExecutor(len(ports)) as pool:
            self.assertEqual(list(pool.map(read_slowly, ports)), [(20, {})] * 3)
        eventually(lambda: not world.rows("Health"))
