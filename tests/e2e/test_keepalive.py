"""server.keepalive: heartbeats, the timeout, pieces, and replacing a lost connection."""

import json
import time

from case import Case
from websocket_wire import BINARY, FINAL, TEXT, frame, read_frame, upgrade
from wire import eventually, request

HEARTBEAT = {"jsonrpc": "2.0", "method": "server.heartbeat"}
ENDLESS_STEP = request("world.step", count=1000000)
SLOW_SCRIPT = "function tick() for _ = 1, 200000 do end end"


class Keepalive(Case):
    def test_a_stranger_gets_heartbeats(self):
        self.start("--token", "secret")
        client = self.connect()
        self.assertRegex(client.call("server.keepalive", interval=0.1)["key"], "^[0-9a-f]{32}$")
        self.assertEqual([client.read(), client.read()], [HEARTBEAT] * 2)

    def test_heartbeats_come_while_the_only_worker_is_busy_with_the_callers_step(self):
        client = self.world("--threads", 1)
        client.call("system.load", name="slow", source=SLOW_SCRIPT)
        client.send(request("world.info") + request("server.keepalive", interval=0.1) + ENDLESS_STEP)
        client.reply()
        client.reply()
        self.assertEqual([client.read() for _ in range(3)], [HEARTBEAT] * 3)

    def test_heartbeats_neither_cut_into_a_reply_nor_pile_up_behind_it(self):
        client = self.world()
        client.call("batch.spawn", count=12, components={"Note": "n" * 1000000})
        client.call("server.keepalive", interval=0.1)
        client.send(request("query.run", query="Note") + request("server.ping"))
        while b"heartbeat" in client.lines.peek()[:50]:
            client.read()
        client.notices.clear()
        time.sleep(1.5)
        self.assertEqual(len(client.read()["result"]["rows"]), 12)
        self.assertEqual(client.reply()["result"], {})
        self.assertLess(len(client.notices), 10, "a second's worth")

    def test_a_silent_connection_is_closed_after_its_timeout_and_its_entities_go(self):
        world, client = self.world(), self.connect()
        client.call("entity.spawn", ephemeral=True)
        client.call("server.keepalive", interval=3600, timeout=0.2)
        self.assertEqual(client.farewell(), "timeout")
        eventually(lambda: not world.rows())

    def test_a_long_message_comes_in_pieces_and_a_short_one_as_text(self):
        self.world().spawn(Note="é" * 1600)
        client = upgrade(self.connect())
        client.send(frame(FINAL | TEXT, request("server.keepalive", interval=3600, piece_bytes=1024)) +
                    frame(FINAL | TEXT, request("entity.get", entity=1)))
        self.assertEqual(read_frame(client)[0], TEXT)
        kinds, pieces = zip(*(read_frame(client) for _ in range(4)))
        self.assertEqual((kinds, [len(piece) for piece in pieces[:3]]), ((BINARY,) * 4, [1024] * 3))
        self.assertTrue(pieces[-1].endswith(b"\n"))
        self.assertEqual(json.loads(b"".join(pieces))["result"]["components"]["Note"], "é" * 1600)

    def test_a_new_connection_replaces_the_old_one_and_can_take_its_names(self):
        self.world().call("system.load", name="slow", source=SLOW_SCRIPT)
        key = "unknown"
        old = None
        for _ in range(4):
            new = self.connect()
            key = new.call("server.keepalive", interval=3600, replaces=key)["key"]
            new.call("entity.spawn", components={"Name": "me"}, ephemeral=True)
            new.send(ENDLESS_STEP)
            if old:
                self.assertEqual(old.farewell(), "replaced")
            old = new

    def test_a_wrong_key_and_ones_own_close_nothing(self):
        self.start()
        first, second = self.connect(), self.connect()
        key = first.call("server.keepalive", interval=3600)["key"]
        second.call("server.keepalive", interval=3600, replaces=key[:-1] + "x")
        self.assertEqual(first.call("server.keepalive", interval=3600, replaces=key), {"key": key})

    def test_values_out_of_range_and_http_are_refused(self):
        self.start()
        client = self.connect()
        for name, value in [("interval", 0.09), ("interval", 3601), ("timeout", 0), ("piece_bytes", 1023)]:
            with self.refused("InvalidParams", path=name):
                client.call("server.keepalive", **{"interval": 1, name: value})
        self.assertIn("lasting", self.daemon.http("/rpc", request("server.keepalive", interval=1))[1])
