"""Each limit, with the daemon under a cap on memory and CPU time."""

import json
import resource

from case import SANITIZED, Case
from wire import Mirror, Refused, eventually, request


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    if not SANITIZED:  # Whose shadow memory is terabytes of address space.
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def nested_join(depth):
    return "ChildOf -> (" * depth + "Name" + ")" * depth


class Limits(Case):
    def capped(self, *flags):
        return self.world(*flags, preexec_fn=cap)

    def test_the_usual_limits_refuse_and_leave_no_trace(self):
        world = self.capped()
        world.call("component.define", name="Big", type="f64[4096]")
        before = world.call("world.dump")
        for method, params in [
                ("batch.spawn", {"count": 16000001}),
                ("batch.spawn", {"count": 200000, "components": {"Big": [0] * 4096}}),
                ("batch.apply", {"ops": [{"method": "entity.spawn"}] * 100001}),
                ("entity.spawn", {"components": {"Name": "n" * 1025}}),
                ("entity.spawn", {"components": {"Note": "n" * (4 * 2 ** 20 + 1)}}),
                ("component.define", {"name": "A", "fields": {f"f{n}": "u8" for n in range(257)}}),
                ("component.define", {"name": "A", "type": "u8[4097]"}),
                ("component.define", {"name": "A", "fields": dict.fromkeys("abc", "f64[4096]")}),
                ("query.run", {"query": {"with": ["Health"] * 257}}),
                ("query.run", {"query": nested_join(9)}),
                ("world.step", {"count": 1000001}), ("world.configure", {"rate": 1001})]:
            with self.refused("LimitExceeded"):
                world.call(method, **params)
        self.assertEqual((world.call("world.dump"), world.rows(nested_join(8))), (before, {}))

    def test_a_cross_join_that_explodes_is_refused(self):
        world = self.capped()
        world.call("batch.spawn", count=100000, components={"Health": 1})
        query = {"select": {"all": {"cross": {"select": {"again": {"cross": {}}}}}}}
        with self.refused("LimitExceeded"):
            world.rows(query)
        with self.refused("LimitExceeded"):
            Mirror(world, query)

    def test_each_flag_lowers_its_limit(self):
        for flag, most, allowed, method, params in [
                ("--max-worlds", 3, 2, "world.create", lambda n: {"world": f"w{n}"}),
                ("--max-entities", 3, 3, "entity.spawn", lambda n: {}),
                ("--max-components", 9, 2, "component.define", lambda n: {"name": f"C{n}"}),
                ("--max-streams", 2, 2, "stream.subscribe", lambda n: {"query": "*"}),
                ("--max-queries", 2, 2, "query.register", lambda n: {"query": "*"}),
                ("--max-tables", 3, 2, "entity.spawn",
                 lambda n: {"components": [{"Health": 1}, {"Note": ""}, {"Position": {}}][n]}),
                ("--max-text", 2, 3, "entity.spawn", lambda n: {"components": {"Note": "n" * n}}),
                ("--max-world-memory", "1M", 3, "entity.spawn",
                 lambda n: {"components": {"Note": "n" * 300000}}),
                ("--max-reply", "1K", 1, "batch.spawn", lambda n: {"count": 100 + 1000 * n}),
                ("--max-file", "1K", 2, "world.load",
                 lambda n: {"part": n, "text": " " * 500, "more": True})]:
            world = self.capped(flag, most)
            for number in range(allowed):
                world.call(method, **params(number))
            with self.subTest(flag), self.refused("LimitExceeded"):
                world.call(method, **params(allowed))

    def test_visits_are_limited(self):
        world = self.capped("--max-visits", 100)
        for _ in range(2):
            world.call("batch.spawn", count=60, components={"Health": 1})
        with self.refused("LimitExceeded"):
            world.call("query.count", query="Health > 0")

    def test_an_oversized_message_is_answered_and_then_cut_off(self):
        world = self.capped("--max-message", "1K")
        reply = world.send(request("entity.spawn", components={"Note": "n" * 2000})).reply()
        self.assertEqual((Refused(reply["error"]).kind, world.farewell()), ("LimitExceeded", "oversized"))
        reply = json.loads(self.daemon.http("/rpc", b" " * 2000)[1])
        self.assertEqual(Refused(reply["error"]).kind, "LimitExceeded")

    def test_an_oversized_sender_gets_the_frame_that_is_under_way_and_no_other_before_its_end(self):
        world = self.capped("--max-message", "64K")
        world.call("batch.spawn", count=1000, components={"Note": "n" * 30000})
        sender = self.connect()
        Mirror(sender, "Health")
        notes = sender.call("stream.subscribe", query="Note")["stream"]
        self.assertEqual(Refused(sender.send(b" " * 70000 + b"\n").reply()["error"]).kind, "LimitExceeded")
        world.spawn(Health=1)
        world.step()
        while "cursor" not in (part := sender.notice()["params"]):
            self.assertEqual(part.get("stream"), notes)
        self.assertEqual((part["stream"], sender.farewell()), (notes, "oversized"))

    def test_a_connection_too_many_is_told_so(self):
        self.capped("--max-connections", 1)
        self.assertEqual(Refused(self.connect().reply()["error"]).kind, "LimitExceeded")

    def test_a_client_that_reads_no_replies_is_not_read(self):
        world = self.capped()
        entity = world.spawn(Note="n" * 1000000)
        deaf = self.connect().send(request("entity.get", entity=entity) * 1500)
        self.assertEqual(len(deaf.reply()["result"]["components"]["Note"]), 1000000)
        served = [line for line in self.daemon.http("/metrics")[1].splitlines()
                  if line.startswith("worldd_requests_total")]
        self.assertLess(int(served[0].split()[1]), 100)

    def test_a_subscriber_that_stops_reading_gets_one_frame_for_all_it_missed(self):
        world = self.capped()
        entity = world.spawn(Note="")
        mirror = Mirror(self.connect(), "Note")
        for number in range(300):
            world.set(entity, Note=f"{number:300000}")
            world.step()
        frames = []
        while mirror.tick < 300:
            frames.append(mirror.next().get("skipped", 0))
        self.assertEqual(mirror.rows, world.rows("Note"))
        self.assertGreater(sum(frames), 150)

    def test_running_out_of_files_only_turns_connections_away(self):
        world = self.world(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40)))
        crowd = [self.connect() for _ in range(60)]
        self.assertEqual(crowd[-1].lines.read(), b"")
        self.assertEqual(world.step(), 1)
        for client in crowd:
            client.close()

        def is_served():
            try:
                return self.connect().step()
            except OSError:
                return False

        eventually(is_served)

    def test_those_that_never_log_in_or_finish_a_request_are_closed(self):
        member = self.world(token="secret")
        idlers = [self.connect().send(start) for start in (b"", b"GET /ws HT", b'{"jsonrpc"')]
        self.assertEqual(idlers.pop().farewell(), "timeout")
        for idler in idlers:
            self.assertEqual(idler.lines.read(), b"", "it has not begun to speak JSON-RPC")
        self.assertEqual(member.step(), 1)
