"""Worlds side by side. A world is held by a module that waits for a file, so nothing is timed."""

import socket
import struct
import subprocess
import threading

from case import ROOT, Case
from wire import Mirror, eventually, request

# While the file `hold` exists, a world with a `Gate` resource stays in its tick. The file `inside`
# has a line for each time that one comes in, with how many are then inside. As one leaves, the file
# `hold-next` becomes `hold`.
GATE = r"""
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>
#include <worldd/module.h>

static atomic_int inside;

static void wait_at_gate(wd_system_context *context) {
    if (!wd_resource_get(context->world, wd_component_find(context->world, "Gate"), sizeof(int))) return;
    FILE *log = fopen("inside", "a");
    fprintf(log, "%d\n", ++inside);
    fclose(log);
    while (access("hold", F_OK) == 0) usleep(1000);
    rename("hold-next", "hold");
    inside--;
}

static wd_status set_up(wd_world *world) {
    wd_component_define(world, &(wd_component_desc){.name = "Gate", .value.type = WD_I32});
    return wd_system_add(world, &(wd_system_desc){.name = "gate", .run = wait_at_gate});
}
"""
SAFE = "WD_MODULE(set_up);\nWD_MODULE_THREAD_SAFE;"
AS_IN_0_1 = 'WD_API const wd_module wd_this_module = {"0.1.0", set_up};'


class Threads(Case):
    def start_gated(self, ending, *flags, worlds=("a", "b")):
        subprocess.run(["cc", "-shared", "-fPIC", "-I", ROOT / "core/include", "-o", "gate.so",
                        self.write("gate.c", GATE + ending)], cwd=self.folder, check=True)
        self.w = self.world("--module", "gate.so", *flags)
        for name in worlds:
            self.w.call("world.create", world=name)
            self.w.call("resource.set", world=name, name="Gate", value=1)
        self.write("inside", "")
        self.write("hold", "")
        self.addCleanup(self.release)

    def release(self):
        (self.folder / "hold").unlink(missing_ok=True)

    def release_one(self):
        (self.folder / "hold").rename(self.folder / "hold-next")

    def inside(self):
        return (self.folder / "inside").read_text().split()

    def loads(self):
        return {world["name"]: world for world in self.w.call("server.workers")["worlds"]}

    def hold(self, name, state="running"):
        """The client that waits for the tick."""
        client = self.connect().send(request("world.step", world=name))
        eventually(lambda: self.loads()[name]["state"] == state and self.inside())
        return client

    def test_a_busy_world_delays_only_those_who_wait_for_it(self):
        self.start_gated(SAFE, "--threads", 2, "--data", "data")
        stepper = self.hold("a")
        waiter = self.connect().send(request("entity.spawn", world="a") + request("entity.spawn", id=2))
        eventually(lambda: self.loads()["a"]["queued"] == 1)
        mirror = Mirror(self.connect(), "Health")
        entity = self.w.spawn(Health=1)
        self.w.step()
        self.assertEqual(mirror.next()["added"], [{"entity": entity, "data": {"Health": 1}}])
        self.assertEqual([world["name"] for world in self.w.call("world.list")["worlds"]], ["main", "a", "b"])
        self.assertIn("data", self.w.call("server.backup", part=0))
        self.assertEqual(len(self.w.call("world.dump")["data"]["entities"]), 1)
        self.release()
        self.assertEqual(stepper.reply()["result"], {"tick": 1})
        self.assertEqual([waiter.reply()["id"], waiter.reply()["result"]["entity"]], [1, entity + 1])

    def test_a_connection_that_has_its_answer_waits_for_the_world_no_longer(self):
        self.start_gated(SAFE, "--threads", 2)
        first = self.hold("a")
        second = self.connect().send(request("world.step", world="a"))
        eventually(lambda: self.loads()["a"]["queued"] == 1 and self.loads()["a"]["state_ms"] > 20)
        self.release_one()
        self.assertEqual(first.reply()["result"], {"tick": 1})
        eventually(lambda: len(self.inside()) == 2)
        self.assertEqual(first.call("server.ping"), {})
        self.release()
        self.assertEqual(second.reply()["result"], {"tick": 2})

    def test_with_every_worker_busy_the_daemon_still_answers_and_says_who_waits(self):
        self.start_gated(SAFE, "--threads", 1)
        steppers = self.hold("a"), self.hold("b", "waiting")
        self.assertEqual(self.connect("any").call("server.ping"), {})
        self.assertEqual(self.daemon.http("/healthz")[0], 200)
        self.assertLessEqual({"worldd_workers 1", "worldd_workers_busy 1", 'worldd_world_queued{world="b"} 1'},
                             set(self.daemon.http("/metrics")[1].splitlines()))
        before = self.loads()
        eventually(lambda: self.loads()["b"]["waited_ms"] > before["b"]["waited_ms"] + 5)
        after = self.loads()
        self.assertGreater(after["a"]["busy_ms"], before["a"]["busy_ms"])
        self.assertEqual((after["b"]["busy_ms"], after["main"]["state"]), (before["b"]["busy_ms"], "idle"))
        self.release()
        self.assertEqual([each.reply()["result"] for each in steppers], [{"tick": 1}] * 2)

    def test_a_module_that_says_it_is_safe_runs_in_two_worlds_at_once(self):
        self.start_gated(SAFE, "--threads", 3)
        self.hold("a"), self.hold("b")
        eventually(lambda: len(self.inside()) == 2)
        self.assertEqual(sorted(self.inside()), ["1", "2"])

    def test_a_module_of_the_first_release_runs_in_one_world_at_a_time(self):
        self.start_gated(AS_IN_0_1, "--threads", 2, worlds="abcd")
        steppers = [self.hold("a")]
        for name in "bcd":
            steppers.append(self.connect().send(request("server.ping") + request("world.step", world=name)))
            steppers[-1].reply()
        self.w.call("world.configure", rate=1000)
        for name in "b", "c", "d", "main":  # Their ticks wait, and take no worker meanwhile.
            self.assertEqual(self.w.call("world.info", world=name)["tick"], 0)
        self.w.call("world.drop", world="b")
        self.assertEqual(steppers.pop(1).reply()["error"]["data"]["kind"], "UnknownWorld")
        self.release()
        self.assertEqual([each.reply()["result"] for each in steppers], [{"tick": 1}] * 3)
        self.assertEqual(self.inside(), ["1"] * 3)
        eventually(lambda: self.w.call("world.info")["tick"])

    def test_worlds_take_such_a_module_in_turns(self):
        self.start_gated(AS_IN_0_1, "--threads", 3)
        eager = self.connect().send(request("world.step", world="a", count=1000000))
        eventually(self.inside)
        patient = self.connect().send(request("server.ping") + request("world.step", world="b", count=50))
        patient.reply()
        self.w.call("world.info", world="b")
        for turn, (holder, waiter) in enumerate(["ab", "ba"] * 5, 1):
            # A world is in line only once it has asked, after which it is idle.
            eventually(lambda: len(self.inside()) == turn and self.loads()[waiter]["state"] == "idle")
            self.assertEqual(self.loads()[holder]["state"], "running")
            self.release_one()
        eventually(lambda: len(self.inside()) == turn + 1)
        self.release()
        self.assertEqual(patient.reply()["result"], {"tick": 50})
        self.w.call("world.create", world="c")
        self.assertEqual(set(self.inside()), {"1"})
        eager.close()

    def test_connections_that_were_reset_count_until_their_world_has_served_them(self):
        def is_full():
            client = self.connect()
            client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            try:
                client.send(request("server.ping") + request("entity.spawn", world="a"))
                return "error" in client.reply()
            except OSError:
                return True
            finally:
                client.close()

        self.start_gated(SAFE, "--threads", 2, "--max-connections", 10)
        self.hold("a")
        self.assertTrue([is_full() for _ in range(30)][-1])
        self.assertLessEqual(self.loads()["a"]["queued"], 8)
        self.release()
        eventually(lambda: not is_full())

    def test_a_world_that_is_dropped_fails_the_calls_that_were_in_line_behind_the_drop(self):
        self.start_gated(SAFE, "--threads", 2)
        self.hold("a")
        clients = []
        for method in "entity.spawn", "world.drop", "entity.spawn", "world.create", "world.info":
            clients.append(self.connect().send(request(method, world="a")))
            eventually(lambda: self.loads()["a"]["queued"] == len(clients))
        self.release()
        replies = [client.reply() for client in clients]
        self.assertEqual([reply.get("error", {}).get("data", {}).get("kind") for reply in replies],
                         [None, None, "UnknownWorld", None, None])
        self.assertEqual(replies[-1]["result"]["entities"], 0)

    def test_mirrors_of_many_ticking_worlds_end_equal_to_them(self):
        def play(name, client, viewers):
            entities = client.call("batch.spawn", world=name, count=3000, components={"Health": 0})["entities"]
            for turn in range(30):
                client.call("batch.set", world=name, entities=entities[turn::3], components={"Health": turn})
                client.call("entity.despawn", world=name, entity=entities.pop())
                client.call("world.step", world=name)
                viewers[turn % len(viewers)].drain()

        self.w = self.world("--threads", 4, "--data", "data")
        plays = []
        for name in "abcd":
            self.w.call("world.create", world=name, rate=200)
            self.w.call("component.define", world=name, name="Health", type="i32")
            plays.append((name, self.connect(), [Mirror(self.connect(), f"Health, Health > {least}", world=name)
                                                 for least in (-1, -1, 5, 20)]))
        threads = [threading.Thread(target=play, args=each) for each in plays]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        for name, _, viewers in plays:
            self.assertEqual(self.w.call("world.info", world=name)["entities"], 2970)
            for viewer in viewers:
                rows = self.w.rows(viewer.params["query"], world=name)
                eventually(lambda: (viewer.drain(), viewer.rows == rows)[1])
