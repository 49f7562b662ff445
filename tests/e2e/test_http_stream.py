"""GET /stream."""

import http.client
import json
import socket

from case import at
from events_wire import Events, url
from proxies import start_caddy, start_nginx, trusting
from replicated import Replicated
from wire import PATIENCE_S, Mirror, eventually

TRICKY = '"],"more":true}}\n\\"cursor":"[{,data: \r\n\nid: 1 é'


class HttpStream(Replicated):
    def streams(self, world):
        return len(world.call("world.info")["streams"])

    def test_each_frame_is_an_event_and_the_last_id_resumes(self):
        world = self.world()
        first, second = world.spawn(Health=1), world.spawn(Health=2)
        events = Events(self, "/stream?query=Health")
        self.assertEqual(events.frame(), {"tick": 0, "reset": True, "added": [
            {"entity": first, "data": {"Health": 1}}, {"entity": second, "data": {"Health": 2}}]})
        world.set(first, Health=5)
        world.step()
        self.assertEqual(events.frame(), {"tick": 1, "changed": [{"entity": first, "data": {"Health": 5}}]})
        events.close()
        eventually(lambda: not self.streams(world))

        world.call("entity.despawn", entity=second)
        world.step()
        missed = {"tick": 2, "removed": [second], "despawned": [second]}
        header = {"Last-Event-ID": events.last_id}
        self.assertEqual(Events(self, "/stream?query=Health&cursor=older", **header).frame(), missed)
        self.assertEqual(Events(self, url("/stream", query="Health", cursor=events.last_id)).frame(), missed)
        self.assertTrue(Events(self, "/stream?query=Health", **{"Last-Event-ID": 'no"ne'}).frame()["reset"])

    def test_a_frame_of_many_parts_is_one_event(self):
        world = self.world()
        for name in "ABC":
            world.call("component.define", name=name, type="string")
        for count in 700, 9000:
            old = world.call("batch.spawn", count=2 * count, components={"Note": TRICKY})["entities"]
            pairs = []
            for options in ({"format": "rows", "resources": list("ABC"), "events": ["said"]}, {"format": "columns"},
                            {"limit": 10000}):
                pairs.append((Events(self, url("/stream", query="Note", **options)), self.connect()))
                pairs[-1][1].call("stream.subscribe", query="Note", **options)
            world.call("batch.despawn", entities=old[:count])
            world.call("batch.set", entities=old[count:], components={"Note": TRICKY * 2})
            world.call("batch.spawn", count=count, components={"Note": "new"})
            for name in "ABC":
                world.call("resource.set", name=name, value=TRICKY * count)
                world.call("event.emit", name="said", data={"more": True, "list": [TRICKY] * 700})
            for _ in range(2):
                for events, client in pairs:
                    self.assertEqual(events.frame(), self.joined_parts(client))
                world.step()
            world.call("batch.despawn", query="Note")

    def joined_parts(self, client):
        frame, count = {}, 0
        while "cursor" not in frame:
            count += 1
            for key, value in client.notice()["params"].items():
                frame[key] = (frame.get(key, []) + value if isinstance(value, list) else
                              {**frame.get(key, {}), **value} if isinstance(value, dict) else value)
        self.assertGreater(count, 1)
        return {key: value for key, value in frame.items() if key not in ("stream", "more", "cursor")}

    def test_rankings_groups_and_options_come_from_the_url(self):
        world = self.world()
        low, high = world.spawn(Health=1, Position=at(0.126)), world.spawn(Health=3, Position=at(0))
        self.assertEqual(Events(self, "/stream?query=Health&order=Health:desc&limit=2").frame()["order"], [high, low])
        self.assertEqual(Events(self, "/stream?query=Health&count&sum=total=Health").frame()["groups"],
                         [{"key": [], "values": {"count": 2, "total": 4}}])
        events = Events(self, "/stream?query=Position.x&decimals=1&progress&every=2&adapt=false")
        self.assertEqual(events.frame()["added"][0]["data"], {"Position": {"x": 0.1}})
        world.step(2)
        self.assertEqual(events.frame(), {"tick": 2})

    def test_a_replay_resumes_where_it_was_cut_and_not_at_its_start(self):
        world = self.world("--retain", 60)
        entity = world.spawn(Health=0)
        for health in range(1, 6):
            world.set(entity, Health=health)
            world.step()
        paused = Events(self, "/stream?query=Health&at=3&speed=0&cursor=")
        self.assertEqual(paused.frame()["tick"], 3)
        frame = Events(self, "/stream?query=Health&at=1&speed=0", **{"Last-Event-ID": paused.last_id}).frame()
        self.assertEqual((frame["tick"], frame["added"][0]["data"], "past" in frame), (3, {"Health": 3}, True))

    def test_what_cannot_start_gets_a_status_and_what_ends_says_why(self):
        world = self.world(token="secret")
        for path, status, kind in [("/stream?query=Health", 401, "Unauthorized"),
                                   ("/stream?query=Helth&token=secret", 400, "UnknownComponent"),
                                   ("/stream?query=Health&token=secret&world=none", 404, "UnknownWorld"),
                                   ("/stream?query=Health&token=secret&lossless=true", 400, "InvalidParams")]:
            got, text, _ = self.daemon.http(path)
            self.assertEqual((got, json.loads(text)["error"]["data"]["kind"]), (status, kind))
        self.assertEqual(self.daemon.http("/stream?query=Health", method="HEAD")[0], 405)

        token = world.call("auth.issue", entity=world.spawn(Health=1), read=["Health"])["token"]
        dropped = Events(self, "/stream?query=Note", Authorization="Bearer secret")
        revoked = Events(self, url("/stream", query="Health", token=token))
        stopped = Events(self, "/stream?query=Health&token=secret")
        for events, end, data in [
            (dropped, lambda: world.call("component.drop", name="Note"), {"kind": "UnknownComponent"}),
            (revoked, lambda: world.call("auth.revoke", token=token), {"kind": "Unauthorized", "reason": "revoked"}),
            (stopped, self.daemon.stop, {"kind": "Unavailable", "reason": "stopping"}),
        ]:
            events.frame()
            end()
            name, told = events.next()
            self.assertEqual((name, told["error"]["data"], events.next()), ("end", data, None))

    def test_a_player_is_connected_and_sees_only_what_it_may(self):
        world = self.world(token="secret")
        near = world.spawn(Position=at(1), Health=1)
        world.spawn(Position=at(99))
        scope = {"component": "Position", "center": [0, 0], "radius": 5}
        token = world.call("auth.issue", entity=near, read=["Position"], scope=scope)["token"]
        events = Events(self, url("/stream", query="*", token=token))
        self.assertEqual(events.frame()["added"], [{"entity": near, "data": {"Position": at(1)}}])
        self.assertEqual(world.call("world.info")["players"], 1)
        events.close()
        eventually(lambda: world.call("world.info")["players"] == 0)

    def test_a_players_limits_are_statuses_that_stop_a_browser(self):
        world = self.world(token="secret")
        entities = world.call("batch.spawn", count=1000, components={"Health": 1})["entities"]
        token, other = (world.call("auth.issue", entity=each, read=["Health", "Note"])["token"]
                        for each in entities[:2])
        crossed = json.dumps({"select": {"all": {"cross": "Health"}}})
        self.assertEqual(self.daemon.http(url("/stream", query=crossed, token=other))[0], 422)
        for _ in range(16):
            Events(self, url("/stream", query="Note", token=token))
        for path in "/stream", "/query":
            status, text, headers = self.daemon.http(url(path, query="Note", token=token))
            self.assertEqual((status, headers["Retry-After"]), (429, "1"), text)

    def test_a_reader_that_stalls_gets_one_frame_for_what_it_missed(self):
        world = self.world()
        world.call("batch.spawn", count=2000, components={"Note": ""})
        events = Events(self, "/stream?query=Note")
        mirror = Mirror(self.connect(), "Note")
        for tick in range(30):
            world.call("batch.set", query="Note", components={"Note": str(tick) * 500})
            world.step()
            mirror.drain()
        frames = [events.frame()]
        while frames[-1]["tick"] < 30:
            frames.append(events.frame())
        self.assertLess(len(frames), 25)
        self.assertEqual({row["entity"]: row["data"] for row in frames[-1]["changed"]}, mirror.rows)

    def test_http_1_0_gets_no_chunks_and_is_closed_at_the_end(self):
        world = self.world()
        with socket.create_connection(("127.0.0.1", self.daemon.port), PATIENCE_S) as link:
            link.sendall(b"GET /stream?query=Note HTTP/1.0\r\n\r\nGET /healthz HTTP/1.0\r\n\r\n")
            eventually(lambda: self.streams(world))
            world.call("component.drop", name="Note")
            body = link.makefile().read().partition("\n\n")[2]
        self.assertRegex(body, r"^retry: 1000\n\ndata: {.*}\nid: \w+\n\nevent: end\ndata: {.*}\n\n$")

    def test_proxies_pass_each_event_on_at_once(self):
        world = self.world(token="secret")
        entity = world.spawn(Health=0)
        for health, port in enumerate([start_nginx(self), start_caddy(self)], 1):
            connection = http.client.HTTPSConnection("localhost", port, timeout=PATIENCE_S, context=trusting())
            events = Events(self, "/stream?query=Health&token=secret", connection)
            events.frame()
            world.set(entity, Health=health)
            world.step()
            self.assertEqual(events.frame()["changed"][0]["data"], {"Health": health})

    def test_a_replica_streams_and_answers_about_the_past(self):
        self.start_nats()
        writer = self.start_writer("--retain", 60)
        entity = writer.spawn(Health=1)
        writer.step()
        self.catch_up(self.start_replica(), writer)
        events = Events(self, "/stream?query=Health")
        events.frame()
        writer.set(entity, Health=2)
        writer.step()
        self.assertEqual(events.frame()["changed"], [{"entity": entity, "data": {"Health": 2}}])
        self.assertEqual(json.loads(self.replica.http("/query?query=Health&at=1")[1])["rows"][0]["data"], {"Health": 1})
        self.assertEqual(self.replica.http("/query?query=Health&at=1&format=csv")[1].split()[1], f"{entity},1")
        self.writer.stop()
        eventually(lambda: self.replica.http("/query?query=Health&at=1")[0] == 503)
