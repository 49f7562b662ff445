"""Worlds on the nodes of a cluster: where they go, and what any node shows of them."""

import json
import signal
import time

from case import COMPONENTS, Case, at
from clustered import Clustered, owner, persist
from link import Link
from match_case import names
from nats import Nats
from test_modules import DRIFT, build_module
from wire import Mirror, eventually, request

COUNTER = """
define { name = "Count", type = "u32" }
local count = resource "Count"
worldd.procedure("add", {}, function() count.value = count.value + 1 return count.value end)
worldd.procedure("later", {}, function() worldd.after(0.05, "due") end)
on("due", function() count.value = count.value + 100 end)
"""
VERSION = "worldd.procedure('version', {}, function() return %d end)"


def version(client, world="main"):
    return persist(lambda: client.call("procedure.call", world=world, name="version"))["value"]


def to_adopt(client):
    """The worlds whose code no node has."""
    return [world["world"] for world in client.call("node.list")["unowned"]
            if "worldctl node adopt" in world["reason"]]


def add(client, key):
    return persist(lambda: client.call("procedure.call", name="add", once=key))["value"]


def metric(node, name):
    return next(float(line.split()[-1]) for line in node.http("/metrics")[1].splitlines()
                if line.startswith(f"worldd_{name} "))


def catch_up(mirror, client):
    eventually(lambda: (persist(client.step), mirror.drain()) and mirror.rows == client.rows(mirror.params["query"]))


class Alone(Case):
    def test_flags_that_cannot_go_together_are_refused(self):
        for flags, words in [(["--data", "data"], "--data"), (["--publish", "x"], "--publish"),
                             (["--replica-of", "x"], "--replica-of"), (["--node", "a b"], "--node takes")]:
            self.assertIn(words, self.fail_to_start("--cluster", "nats://127.0.0.1:1", *flags, status=2))
        self.assertIn("needs --cluster", self.fail_to_start("--node", "a", status=2))

    def test_a_daemon_that_is_no_node_says_so(self):
        with self.refused("Unavailable", "--cluster"):
            self.world().call("node.list")

    def test_a_nats_that_is_too_old_is_refused(self):
        nats = Nats(self.folder)
        self.addCleanup(nats.kill)
        self.assertIn("older than 2.11", self.fail_to_start("--cluster", nats.url))


class Worlds(Clustered):
    def test_new_worlds_go_to_the_node_that_owns_fewest_and_every_node_lists_them(self):
        a, b = self.pair("--max-worlds", 3)
        for number in range(5):
            (a, b)[number // 3].call("world.create", world=f"w{number}", rate=0)
            b.call("batch.spawn", world=f"w{number}", count=number + 1)
        self.assertEqual([len(node["worlds"]) for node in a.call("node.list")["nodes"]], [3, 3])
        for client in a, b:
            self.assertEqual([(world["name"], world["entities"]) for world in client.call("world.list")["worlds"]],
                             [("main", 0)] + [(f"w{number}", number + 1) for number in range(5)])
        self.assertEqual([node["copies"] for node in b.call("node.list")["nodes"]], [0, 0])
        with self.refused("LimitExceeded", "--max-worlds"):
            a.call("world.create", world="more")
        with self.refused("WorldExists"):
            a.call("world.create", world="w4")
        with self.refused("UnknownWorld", 'did you mean "main"'):
            b.call("query.count", world="mian", query="*")
        self.assertEqual((a.call("server.info")["node"], b.call("world.info")["node"]), ("a", "a"))

    def test_of_two_nodes_that_make_one_name_at_once_one_succeeds(self):
        clients = self.pair()
        for number in range(10):
            for seed, client in enumerate(clients):
                client.send(request("world.create", world=f"w{number}", seed=seed + 1))
            replies = [client.reply() for client in clients]
            self.assertEqual(sorted(reply.get("error", {}).get("data", {}).get("kind", "") for reply in replies),
                             ["", "WorldExists"])
            winner = ["result" in reply for reply in replies].index(True)
            self.assertEqual([client.call("world.info", world=f"w{number}")["seed"] for client in clients],
                             [winner + 1] * 2)

    def test_a_dropped_world_ends_its_streams_everywhere_and_frees_its_name_and_its_room(self):
        a, b = self.pair()
        for _ in range(3):
            b.call("world.create", world="brief")
            a.call("world.load", world="brief", data={"components": COMPONENTS})
            self.assertEqual(a.rows(world="brief"), {})
            a.call("batch.spawn", world="brief", count=2000, components={"Note": "n" * 1000})
            mirrors = [Mirror(self.connect(daemon=node), "Frozen", world="brief") for node in self.nodes.values()]
            a.call("world.drop", world="brief")
            for mirror in mirrors:
                with self.refused("UnknownWorld", "dropped"):
                    mirror.next()
                self.assertEqual(names(mirror.client), {"main"})
        eventually(lambda: self.stream_state()["bytes"] < 10000)

    def test_jetstream_holds_a_small_multiple_of_a_world(self):
        a, _ = self.pair()
        a.call("batch.spawn", count=600, components={"Note": ""})
        for turn in range(20):
            a.call("batch.set", query="Note", components={"Note": chr(65 + turn) * 1000})
        eventually(lambda: 600_000 < self.stream_state()["bytes"] < 3 * 620_000)

    def test_pipelined_calls_keep_their_order_and_see_each_other(self):
        a, b = self.pair()
        b.call("world.create", world="near")
        self.assertEqual(owner(b, "near"), "b")
        entity, lines, wanted = b.spawn(Health=0), [], []
        for number in range(1, 1500):
            lines.append(request("entity.set", len(lines), entity=entity, components={"Health": number}))
            wanted.append({})
            if number % 400 == 0:
                lines += [request("entity.get", len(lines), entity=entity), request("no.such", len(lines) + 1),
                          request("entity.despawn", len(lines) + 2, entity=12345),
                          request("batch.despawn", len(lines) + 3, world="near", query="*")]
                wanted += [{"entity": entity, "components": {"Health": number}}, "MethodNotFound", "MissingEntity",
                           {"despawned": 0}]
        b.send(b"".join(lines))
        for number, result in enumerate(wanted):
            reply = b.reply()
            self.assertEqual((reply["id"], reply.get("result", reply.get("error", {}).get("data", {}).get("kind"))),
                             (number, result))
        self.assertLess(self.stream_state()["last_seq"], 500)  # They shared commits.
        batch = [json.loads(request("entity.set", 1, entity=entity, components={"Health": -1})),
                 json.loads(request("entity.get", 2, entity=entity))]
        self.assertEqual(b.send(json.dumps(batch).encode() + b"\n").read()[1]["result"]["components"], {"Health": -1})
        self.assertEqual(a.get(entity), {"Health": -1})

    def test_the_past_and_forks_are_asked_of_the_owner(self):
        a, b = self.pair("--retain", 60)
        entity = b.spawn(Health=1)
        tick = b.step()
        b.set(entity, Health=2)
        b.step()
        self.assertEqual(b.rows("Health", at=tick), {entity: {"Health": 1}})
        b.call("world.create", world="fork", fork={"world": "main", "at": tick})
        self.assertEqual([client.rows("Health", world="fork") for client in (a, b)], [{entity: {"Health": 1}}] * 2)
        self.assertEqual(Mirror(a, "Health", at=tick, speed=0).rows, {entity: {"Health": 1}})
        with self.refused("Unavailable", "at the world's owner"):
            Mirror(b, "Health", at=tick)
        with self.refused("Unavailable", "JetStream"):
            b.call("server.backup", part=0)

    def test_a_node_that_is_starting_has_calls_wait(self):
        self.start("--cluster", self.nats.url)
        client = self.connect()
        client.call("world.create", world="early")
        self.assertEqual(client.rows(), {})

    def test_a_world_file_seeds_main_only_once(self):
        seed = {"components": COMPONENTS, "entities": [{"components": {"Name": "first", "Health": 1}}]}
        flags = "--load", self.write("seed.json", json.dumps(seed))
        self.node("a", *flags).set("first", Health=2)
        self.assertEqual(list(self.node("b", *flags).rows("Health").values()), [{"Health": 2}])
        self.assertIn("bad.json", self.fail_to_start("--cluster", self.nats.url, "--load", self.write("bad.json", "{")))


class Moves(Clustered):
    def test_a_drain_takes_all_along_and_keeps_every_connection(self):
        a, b = self.pair()
        a.call("system.load", name="counter", source=COUNTER)
        kept, gone = a.spawn(Health=1), a.spawn(Health=2)
        handle = a.call("entity.resolve", entity=kept)["handle"]
        a.call("entity.despawn", entity=gone)
        a.call("procedure.call", name="later")
        self.assertEqual(add(a, "first"), 1)
        mirrors = [Mirror(self.connect(daemon=node), "Health") for node in self.nodes.values()]
        queries = [client.call("query.register", query="Health")["query"] for client in (a, b)]
        given = {kept, gone}
        for turn, name in enumerate("aba"):
            self.assertEqual(self.move_off(b, name), [])
            for client, query in zip((a, b), queries):
                given.add(persist(lambda: client.call("entity.spawn", components={"Health": turn},
                                                      once=str(len(given))))["entity"])
                self.assertEqual(set(client.rows(query)), given - {gone})
                self.assertEqual(client.call("world.info")["node"], "ba"[turn % 2])
            self.assertEqual(len(given), 4 + 2 * turn)
        self.assertEqual((add(a, "first"), a.call("entity.resolve", entity=handle)["entity"]), (1, kept))
        a.step(3)
        self.assertEqual(add(b, "second"), 102)
        for mirror in mirrors:
            catch_up(mirror, b)
        self.assertEqual([metric(node, "takeovers_total") for node in self.nodes.values()], [0, 0])

    def test_a_drained_node_is_given_no_worlds_and_keeps_those_in_memory(self):
        a, b = self.pair()
        a.call("world.create", world="fleeting", stored=False)
        a.call("entity.spawn", world="fleeting")
        self.assertEqual(a.call("node.drain", node="b")["worlds"], ["fleeting"])
        self.assertEqual(self.nodes["b"].http("/healthz")[0], 503)
        b.call("world.create", world="later")
        self.assertEqual((owner(b, "later"), len(a.rows(world="fleeting"))), ("a", 1))
        self.assertEqual(a.call("node.drain", node="a")["worlds"], ["main", "later"])
        with self.refused("Unavailable", "no node"):
            a.call("world.create", world="homeless")
        with self.refused("InvalidParams", 'no node "c"'):
            a.call("node.drain", node="c")
        a.call("node.resume", node="a")
        self.nodes["b"].stop()
        eventually(lambda: names(a) == {"main", "later"})

    def test_sigterm_hands_over_and_the_last_node_leaves_its_worlds_to_the_next(self):
        a, b = self.pair()
        a.call("system.load", name="counter", source=COUNTER)
        b.call("event.emit", name="due")
        b.step()
        self.nodes["a"].stop()
        self.assertEqual(add(b, "first"), 101)
        self.assertEqual(metric(self.nodes["b"], "takeovers_total"), 0)
        self.nodes["b"].stop()
        self.assertEqual(add(self.node("c"), "last"), 102)

    def test_ephemeral_entities_stay_behind_and_their_owners_are_told(self):
        a, b = self.pair()
        owners = [self.connect(daemon=node) for node in self.nodes.values()]
        for client in owners:
            client.call("entity.spawn", ephemeral=True)
        self.assertEqual(len(b.rows()), 2)
        self.move_off(a, "a")
        self.assertEqual([client.farewell() for client in owners], ["restarted"] * 2)
        eventually(lambda: a.rows() == b.rows() == {})

    def test_a_large_world_moves_in_parts(self):
        a, b = self.pair()
        a.call("batch.spawn", count=3000, components={"Note": "n" * 1000})
        a.call("batch.set", query="Note", components={"Position": at(1)})
        self.move_off(b, "a")
        b.spawn()
        self.assertEqual([client.call("query.count", query="Note, Position")["count"] for client in (a, b)], [3000] * 2)

    def test_only_a_node_with_a_worlds_code_takes_it_unless_it_is_told_to(self):
        module = build_module(self, DRIFT)
        a = self.node("a", *module, "--template", self.write("match.lua", VERSION % 1))
        a.call("world.create", world="match", template="match")
        (self.folder / "other").mkdir()
        b = self.node("b", *module, "--template", self.write("other/match.lua", VERSION % 2))
        self.node("plain", "--template", "match.lua")
        self.assertEqual(a.call("node.drain", node="a")["worlds"], ["match"])
        entity = a.spawn(Position={}, Velocity=at(30))
        a.step()
        self.assertEqual((owner(a), a.get(entity)["Position"]), ("b", at(1)))
        self.nodes["a"].stop()
        eventually(lambda: to_adopt(b))
        self.assertEqual(b.call("node.adopt", node="b")["worlds"], ["main", "match"])
        self.assertEqual(version(b, "match"), 2)

    def pair_with_own_files(self):
        """Both "main" and "match" are at "a", which has just reloaded them as version 20."""
        def write_files(node, number):
            (self.folder / node).mkdir(exist_ok=True)
            return [self.write(f"{node}/{name}.lua", VERSION % number) for name in ("rules", "match")]

        def start(node):
            script, template = write_files(node, 1)
            return self.node(node, "--script", script, "--template", template)

        a = start("a")
        a.call("world.create", world="match", template="match")
        b = start("b")
        write_files("a", 20)
        eventually(lambda: version(a) == version(a, "match") == 20)
        return b, lambda: write_files("b", 20)

    def test_a_drain_just_after_a_reload_waits_for_a_node_with_the_new_code(self):
        b, update_b = self.pair_with_own_files()
        self.assertEqual(b.call("node.drain", node="a")["worlds"], ["main", "match"])
        update_b()
        eventually(lambda: owner(b) == owner(b, "match") == "b")
        self.assertEqual((version(b), version(b, "match")), (20, 20))

    def test_a_death_just_after_a_reload_does_not_bring_the_old_code_back(self):
        b, update_b = self.pair_with_own_files()
        self.nodes["a"].kill()
        eventually(lambda: len(b.call("node.list")["unowned"]) == 2 or owner(b) == "b")
        self.assertEqual(to_adopt(b), ["main", "match"])
        update_b()
        self.assertEqual((version(b), version(b, "match")), (20, 20))

    def test_a_world_runs_on_if_the_node_that_was_to_take_it_is_drained_too(self):
        a, b = self.pair()
        for client, name in (a, "a"), (b, "b"):
            client.send(request("node.drain", node=name))
            time.sleep(0.01)  # Less than the notice that a move gives.
        a.reply(), b.reply()
        persist(lambda: a.call("entity.spawn", once="first"))
        self.assertEqual(len(a.rows()), 1)

    def test_worlds_for_which_the_others_have_no_room_are_not_disturbed_by_a_drain(self):
        a, worlds = self.node("a"), ["main", "x", "y", "z"]
        for world in worlds[1:]:
            a.call("world.create", world=world)
        owners = {world: self.connect() for world in worlds}
        for world, client in owners.items():
            client.call("entity.spawn", world=world, ephemeral=True)
        self.node("b", "--max-worlds", 1)
        eventually(lambda: [node["state"] for node in a.call("node.list")["nodes"]] == ["ready"] * 2)
        kept = a.call("node.drain", node="a")["worlds"]
        self.assertEqual([len(owners[world].rows(world=world)) for world in kept], [1, 1, 1])

    def test_a_file_that_does_not_compile_is_passed_over_and_a_failing_script_can_be_mended(self):
        files = self.write("rules.lua", VERSION % 1), self.write("match.lua", VERSION % 1)
        a, b = self.pair("--script", files[0], "--template", files[1])
        a.call("world.create", world="match", template="match")
        for file in files:
            self.write(file, "this is no Lua")
        eventually(lambda: all("cannot use match.lua" in node.log() for node in self.nodes.values()))
        for name in "ab":
            self.move_off(a, name)
        self.assertEqual((version(a), version(a, "match")), (1, 1))
        self.node("without_scripts")
        self.write("rules.lua", "error('not yet')")

        def has_failed_to_move():  # Each node sees the file change in its own time.
            for name in "ab":
                self.move_off(a, name)
            return all('cannot open the world "main"' in self.nodes[name].log() for name in "ab")

        eventually(has_failed_to_move)
        eventually(lambda: a.call("node.list")["unowned"] == [
            {"world": "main", "reason": "it did not open; a node's log says why"}])
        self.write("rules.lua", VERSION % 300)
        self.assertEqual(version(b), 300)

    def test_an_adoption_that_fails_can_be_tried_again_and_leaves_the_world_to_its_own_code(self):
        own = "--script", self.write("rules.lua", VERSION % 1)
        self.node("a", *own).spawn(Name="boss")
        b = self.node("b", "--script", self.write("other.lua", "spawn { Name = 'boss' }"))
        self.nodes["a"].stop()
        eventually(lambda: to_adopt(b))
        for attempt in 1, 2:
            self.assertEqual(b.call("node.adopt", node="b")["worlds"], [])
            self.assertEqual(self.nodes["b"].log().count('cannot open the world "main"'), attempt)
        self.assertEqual(version(self.node("again", *own)), 1)

    def test_a_world_is_made_anew_where_a_lossless_stream_holds_the_copy_of_the_old_one(self):
        a, b = self.pair()
        a.call("node.drain", node="b")
        a.call("world.create", world="w")
        Mirror(self.connect(daemon=self.nodes["b"]), "*", world="w", lossless=True, window=1)
        for method in "entity.spawn", "world.step", "entity.spawn", "world.step", "world.drop":
            a.call(method, world="w")
        b.call("node.resume", node="b")
        eventually(lambda: a.call("node.list")["nodes"][1]["state"] == "ready")
        a.call("world.create", world="w")
        a.call("entity.spawn", world="w")
        self.assertEqual((owner(a, "w"), len(b.rows(world="w"))), ("b", 1))

    def test_a_stream_of_the_past_and_a_load_in_parts_end_with_the_move_as_their_cause(self):
        a, _ = self.pair("--retain", 60)
        mirror = Mirror(self.connect(daemon=self.nodes["a"]), "*", at=a.step(), speed=0)
        a.call("world.load", part=0, text="{", more=True)
        self.move_off(a, "a")
        with self.refused("Unavailable", "moved"):
            mirror.next()
        with self.refused("Unavailable", "moved"):
            a.call("world.load", part=1, text="}")


class Faults(Clustered):
    def test_a_node_that_is_cut_off_acknowledges_nothing_and_comes_back_as_a_copy(self):
        link = self.link()
        a = self.node("a", url=link.url)
        a.call("system.load", name="counter", source=COUNTER)
        b, mirror = self.node("b"), Mirror(self.connect(daemon=self.nodes["a"]), "*")
        self.assertEqual(add(b, "first"), 1)
        link.is_silent = True
        a.send(request("auth.issue", entity=12345) + request("entity.despawn", entity=12345) +
               request("procedure.call", name="add", once="first") +
               request("event.emit", name="hi") + request("entity.spawn"))
        self.assertEqual([a.reply()["error"]["data"]["kind"] for _ in range(5)], ["Unavailable"] * 5)
        self.assertEqual((add(b, "second"), a.call("resource.get", name="Count")["value"]), (2, 1))
        entity = b.spawn()
        link.is_silent = False
        self.assertEqual(add(a, "third"), 3)
        catch_up(mirror, b)
        self.assertEqual((list(mirror.rows), metric(self.nodes["b"], "takeovers_total")), ([entity], 1))

    def test_a_world_that_is_given_to_a_dead_node_does_not_bring_that_back_to_life(self):
        link, news = self.link(), '"c" has fallen silent'
        a, b = self.node("a"), self.node("b", url=link.url)
        self.node("c")
        b.call("node.drain", node="b")
        link.is_silent = True  # So that it takes "c" for alive when "a" no longer does.
        self.nodes["c"].kill()
        eventually(lambda: news in self.nodes["a"].log())
        link.is_silent = False
        eventually(lambda: b.call("server.info")["replication"]["connected"])
        persist(lambda: b.call("world.create", world="w"))
        persist(lambda: a.call("entity.spawn", world="w"))
        self.assertEqual(self.nodes["a"].log().count(news), 1)

    def test_a_call_that_was_given_up_does_not_come_after_a_later_one(self):
        a, slow, other = self.node("a"), self.link(), self.link()
        a.call("world.load", data={"components": COMPONENTS})
        other.is_cut = True
        b = self.node("b", url=f"{slow.url},{other.url}")
        entity = b.spawn(Health=0)
        slow.is_silent, other.is_cut = True, False
        with self.refused("Unavailable"):
            b.set(entity, Health=1)
        persist(lambda: b.set(entity, Health=2))
        slow.is_silent = False
        eventually(lambda: not slow.ends)
        b.spawn()
        self.assertEqual(a.get(entity), {"Health": 2})

    def test_a_paused_owner_of_a_world_in_memory_acknowledges_nothing_once_that_has_gone(self):
        a, b = self.pair()
        a.call("world.create", world="fleeting", stored=False)
        b.call("entity.spawn", world="fleeting")
        self.nodes["b"].process.send_signal(signal.SIGSTOP)
        b.send(request("entity.spawn", world="fleeting"))
        eventually(lambda: names(a) == {"main"})
        self.nodes["b"].process.send_signal(signal.SIGCONT)
        self.assertIn(b.reply()["error"]["data"]["kind"], ["Unavailable", "UnknownWorld"])

    def test_without_nats_reads_go_on_and_writes_are_refused_until_it_is_back(self):
        a, b = self.pair()
        entity = b.spawn(Health=1)
        b.rows()
        self.nats.kill()
        for client in a, b:
            eventually(lambda: not client.call("server.info")["replication"]["connected"])
            with self.refused("Unavailable", "cannot reach JetStream"):
                client.set(entity, Health=2)
            self.assertEqual((client.get(entity), names(client)), ({"Health": 1}, {"main"}))
        self.assertEqual(self.nodes["a"].http("/healthz")[0], 200)
        self.nats.start()
        persist(lambda: b.set(entity, Health=3))
        self.assertEqual((a.get(entity), owner(b)), ({"Health": 3}, "a"))

    def test_a_deleted_stream_is_not_taken_for_an_empty_cluster(self):
        a = self.node("a")
        entity = a.spawn()
        self.nats.ask("STREAM.DELETE.worldd-main_worlds")
        self.node("b")
        eventually(lambda: "has been deleted" in a.call("server.info")["replication"].get("error", ""))
        self.assertEqual(list(a.rows()), [entity])

    def test_a_server_that_overlooks_the_fence_is_refused(self):
        link = Link(self.nats.port, lambda data: data.replace(b"Nats-Expected", b"Nats-Xxxxxxxx"))
        self.addCleanup(link.close)
        self.assertIn("older than 2.11.7", self.fail_to_start("--cluster", link.url))

    def test_a_stream_that_could_lose_worlds_is_refused(self):
        self.nats.ask("STREAM.CREATE.worldd-main_worlds", name="worldd-main_worlds", subjects=["worldd.main.world.>"])
        self.assertIn("discard: new", self.fail_to_start("--cluster", self.nats.url))
