"""Procedures, safe retries, timers and isolated handlers."""

import collections
import concurrent.futures
import contextlib
import random
import threading
import time
import uuid

from case import ROOT
from store_case import DATA, StoreCase
from test_modules import build_module
from wire import PATIENCE_S, Client, Mirror, Refused, eventually, free_port, request

BANK = """worldd.procedure("transfer", { payer = "entity", payee = "entity", amount = "u8" }, function(args)
  local payer, payee = get(args.payer, "Health"), get(args.payee, "Health")
  payer.value, payee.value = payer.value - args.amount, payee.value + args.amount
  local count = resource "Health"
  count.value = count.value + 1
  return count.value
end)"""
# Each does all that a rule can, and then its own part.
RECKLESS = """local function reckless(name, finish)
  worldd.procedure(name, { n = { type = "u8", optional = true } }, function()
    get("hero", "Health").value = 0
    set("hero", { Frozen = true }) spawn { Note = "trace" } emit("trace") despawn("victim")
    worldd.after(0, "trace") worldd.ttl("hero", 0) worldd.kick("hero") worldd.cancel(resource("Health").value)
    return finish()
  end)
end
reckless("loop", function() while true do end end)
reckless("hide", function() while true do pcall(function() while true do end end) end end)
reckless("hoard", function() local all = {} while true do all[#all + 1] = ("x"):rep(1 << 20) .. #all end end)
reckless("cycle", function() local t = {} t[1] = t return t end)
reckless("huge", function() return ("x"):rep(100 << 20) end)
reckless("many", function() local t, s = {}, ("x"):rep(1 << 20) for i = 1, 100 do t[i] = s end return t end)
reckless("function", function() return print end)
reckless("bytes", function() return "\\xff" end)
reckless("deep", function() local function f() return 1 + f() end return f() end)
reckless("define", function() define { name = "Late" } end)
reckless("refuse", function() worldd.refuse("no\\n\\xff", { why = list() }) end)
worldd.procedure("fine", {}, function() return get("hero", "Health") end)
if resource("Health").value == 0 then resource("Health").value = worldd.after(0, "kept") end"""


class Procedures(StoreCase):
    def load(self, world, source):
        world.call("system.load", name="rules", source=source)

    def test_one_that_fails_in_any_way_leaves_no_trace(self):
        world = self.world(*DATA, "--max-script-ms", 300, token="root")
        hero, _ = world.spawn(Name="hero", Health=7), world.spawn(Name="victim")
        player = self.connect(world.call("auth.issue", entity=hero)["token"])
        self.load(world, RECKLESS)
        mirror, before = Mirror(self.connect("root"), "*", events=["trace", "kept"]), world.rows()
        for name in "loop", "hide", "hoard", "cycle", "huge", "many", "function", "bytes", "deep", "define":
            with self.assertRaises(Refused) as caught:
                world.call("procedure.call", name=name, once=name)
            self.assertIn(caught.exception.kind, ["ScriptFailed", "LimitExceeded"], name)
            self.assertEqual(world.call("procedure.call", name="fine", once=name), {"value": 7})
        with self.refused("Refused", "no\n", detail={"why": []}):
            world.call("procedure.call", name="refuse")
        for args, path in ({"n": 256}, "args.n"), ({"n": "1"}, "args.n"), ({"m": 1}, "args.m"):
            with self.refused("InvalidValue", path=path):
                world.call("procedure.call", name="loop", args=args)
        with self.refused("MissingEntity", path="ops[1].params.entity"):
            world.call("batch.apply", ops=[{"method": "procedure.call", "params": {"name": "fine"}},
                                           {"method": "entity.despawn", "params": {"entity": "nobody"}}])
        self.assertEqual((world.call("world.step", count=2), world.rows()), ({"tick": 2}, before))
        self.assertEqual([{**frame, "events": [event["name"] for event in frame["events"]], "cursor": 0}
                          for frame in mirror.drain()], [{"stream": 1, "tick": 1, "events": ["kept"], "cursor": 0}])
        self.assertEqual(player.call("auth.info")["entity"], hero)

    def test_a_player_calls_only_its_own_and_learns_nothing_from_a_failure(self):
        world = self.world(token="root")
        hero, hidden = world.spawn(Health=1), world.spawn(Name="secret")
        self.load(world, """worldd.procedure("who", { of = { type = "entity", optional = true } },
                              function(args, from) return { from, args.of } end)
                            worldd.procedure("oops", {}, function() error("the password") end)
                            worldd.procedure("wipe", {}, function() end)""")
        player = self.connect(world.call("auth.issue", entity=hero, call=["who", "oops"], sees="Health")["token"])
        self.assertEqual([each["name"] for each in player.call("procedure.list")["procedures"]], ["who", "oops"])
        self.assertEqual(player.call("procedure.call", name="who", args={"of": "$self"}), {"value": [hero, hero]})
        for kind, params in [("Forbidden", {"name": "wipe"}), ("Forbidden", {"name": "wope"}),
                             ("Forbidden", {"name": "who", "from": hidden}),
                             ("MissingEntity", {"name": "who", "args": {"of": hidden}})]:
            with self.refused(kind):
                player.call("procedure.call", **params)
        with self.refused("ScriptFailed", "the daemon's log says why"):
            player.call("procedure.call", name="oops")
        self.assertIn("rules:3: the password", self.daemon.log())
        self.assertIn("the password", world.call("system.list")["systems"][0]["call_error"])

    def test_the_example_module_transfers_or_changes_nothing(self):
        world = self.world(*build_module(self, (ROOT / "docs/examples/c/bank.c").read_text()))
        rich, poor = world.spawn(Gold=10), world.spawn(Gold=0)
        args = {"payer": rich, "payee": poor, "amount": 6}
        self.assertEqual(world.call("procedure.call", name="transfer", args=args), {"value": {"moved": 6}})
        with self.refused("Refused", "out of range"):
            world.call("procedure.call", name="transfer", args=args)
        self.assertEqual(world.rows("Gold"), {rich: {"Gold": 4}, poor: {"Gold": 6}})
        with self.refused("SchemaConflict", "without that module"):
            world.call("component.alter", name="Gold", change={"value": "f32"})
        with self.refused("InvalidParams", 'a module has a procedure "transfer" already'):
            self.load(world, BANK)

    def test_transfers_with_once_happen_exactly_once_through_random_kills(self):
        port, chance, is_over = free_port(), random.Random(), threading.Event()
        flags = (*DATA, "--listen", f"127.0.0.1:{port}", "--rate", 100)
        world = self.world(*flags)
        accounts = world.call("batch.spawn", count=10, components={"Health": 1000})["entities"]
        self.load(world, BANK)
        done = []

        def bank():
            """Keeps ten transfers under way, and sends again those that have had no answer."""
            pending = collections.deque()
            for _ in range(100 * PATIENCE_S):
                with contextlib.suppress(OSError), contextlib.closing(Client(port)) as client:
                    client.send(b"".join(message for _, message in pending))
                    while pending or not is_over.is_set():
                        while len(pending) < 10 and not is_over.is_set():
                            payer, payee = chance.sample(accounts, 2)
                            args = {"payer": payer, "payee": payee, "amount": chance.randrange(100)}
                            message = request("procedure.call", name="transfer", args=args, once=uuid.uuid4().hex)
                            pending.append((args, message))
                            client.send(message)
                        if pending:
                            done.append((client.reply()["result"]["value"], pending.popleft()[0]))
                    return
                time.sleep(0.01)

        with concurrent.futures.ThreadPoolExecutor() as pool:
            banks = [pool.submit(bank) for _ in range(4)]
            try:
                for _ in range(20):
                    goal = len(done) + chance.randrange(1, 200)
                    eventually(lambda: len(done) >= goal or any(each.done() for each in banks))
                    self.daemon.kill()
                    self.start(*flags)
            finally:
                is_over.set()
        self.assertEqual([each.result() for each in banks], [None] * 4)
        expected = dict.fromkeys(accounts, 1000)
        for _, args in done:
            expected[args["payer"]] -= args["amount"]
            expected[args["payee"]] += args["amount"]
        self.assertEqual(sorted(number for number, _ in done), list(range(1, len(done) + 1)))
        self.assertEqual(self.connect().rows("Health"), {entity: {"Health": gold} for entity, gold in expected.items()})

    def test_a_caller_with_too_many_keys_is_refused_and_keeps_the_old_ones(self):
        world = self.world("--max-once", "1K")
        spawned = []
        with self.refused("LimitExceeded", "--max-once"):
            for key in "abcdefghijklmnopqrst":
                spawned.append(world.call("entity.spawn", once=key))
        self.assertEqual((len(world.rows()), world.call("entity.spawn", once="a")), (len(spawned), spawned[0]))

    def test_time_timers_and_ttls_outlive_a_crash(self):
        world = self.world(*DATA)
        world.call("world.configure", dt=1)
        self.load(world, """
            worldd.procedure("later", { s = "f64" }, function(args) return worldd.after(args.s, "due", args.s) end)
            worldd.procedure("cancel", { id = "i64" }, function(args) return worldd.cancel(args.id) end)
            on("due", function(data) spawn { Position = { x = data, y = worldd.time() } } end)""")
        timers = [world.call("procedure.call", name="later", args={"s": seconds})["value"] for seconds in (5, 1, 4, 3)]
        world.step(2)
        doomed, spared = world.call("batch.spawn", count=2, components={"Frozen": True}, ttl=2)["entities"]
        world.call("entity.set", entity=spared, components={}, ttl=None)
        self.daemon.kill()
        world = self.reopen()
        self.assertEqual([world.call("procedure.call", name="cancel", args={"id": timer})["value"]
                          for timer in (timers[1], timers[2], timers[2])], [False, True, False])
        self.assertNotIn(world.call("procedure.call", name="later", args={"s": 99})["value"], timers)
        self.assertEqual([list(world.step() and world.rows("Frozen")) for _ in range(3)],
                         [[doomed, spared], [spared], [spared]])
        self.assertEqual(sorted(tuple(row["Position"].values()) for row in world.rows("Position").values()),
                         [(1, 1), (3, 3), (5, 5)])

    def test_an_isolated_handler_that_spends_its_budget_loses_only_its_own_event(self):
        world = self.world("--max-script-ms", 100)
        self.load(world, """on("add", function(data)
                              spawn { Health = data } while data == 2 do end assert(data ~= 3)
                            end, { isolate = true })""")
        for number in range(1, 6):
            world.call("event.emit", name="add", data=number)
        self.assertEqual(len(world.call("world.step")["errors"]), 2)
        system, = world.call("system.list")["systems"]
        self.assertEqual((sorted(row["Health"] for row in world.rows().values()), system["running"], system["errors"]),
                         ([1, 4, 5], True, 2))
        self.assertEqual(self.daemon.http("/healthz")[1], "ok\n")

    def test_events_that_keep_spending_the_budget_are_passed_over_and_counted_but_no_others(self):
        world = self.world("--max-script-ms", 100)
        self.load(world, """on("bad", function() while true do end end, { isolate = true })
                            on("good", function() spawn { Health = 1 } end, { isolate = true })
                            function tick() spawn { Health = 2 } end""")
        for name in *["bad"] * 50, "good":
            world.call("event.emit", name=name)
        self.assertIn("passed over", world.call("world.step")["errors"][-1]["message"])
        self.assertEqual((list(world.rows().values()), world.call("system.list")["systems"][0]["errors"]),
                         ([{"Health": 1}, {"Health": 2}], 50))

    def test_a_batchs_procedures_share_one_budget_of_time(self):
        world = self.world("--max-script-ms", 100)
        self.load(world, 'worldd.procedure("slow", {}, function() spawn() for _ = 1, 1e6 do end end)')
        with self.refused("LimitExceeded", "--max-script-ms"):
            world.call("batch.apply", ops=[{"method": "procedure.call", "params": {"name": "slow"}}] * 5000)
        self.assertEqual(world.rows(), {})

    def test_a_long_refusal_is_cut_between_characters(self):
        world = self.world()
        self.load(world, 'worldd.procedure("no", {}, function() worldd.refuse(("é"):rep(300)) end)')
        self.assertEqual(world.send(request("procedure.call", name="no")).reply()["error"]["message"], "é" * 255)

    def test_the_values_that_a_loads_alters_replace_need_room(self):
        world = self.world("--max-world-memory", "8M")
        world.call("batch.spawn", count=20000, components={"Position": {}})
        with self.refused("InvalidParams", "would pass its limit"):
            self.load(world, """for i = 1, 100 do
                define { name = "Position", fields = { x = { type = "f32", default = i } }, extend = true } end""")
        self.assertEqual(world.get(world.spawn(Position={})), {"Position": {"x": 0, "y": 0}})
