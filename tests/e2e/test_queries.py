"""What the seeded simulation leaves out: the text form, order, and the methods around a query."""

from case import Case, at
from wire import Mirror


class Queries(Case):
    def setUp(self):
        super().setUp()
        self.w = self.world()
        self.ship = self.w.spawn(Name="ship", Position=at(3, 4), Health=9)
        self.crew = self.w.spawn(Name="crew", ChildOf=self.ship, Health=2, Frozen=True)
        self.rock = self.w.spawn(Position=at(50))

    def test_each_term_of_the_text_form(self):
        ship, crew, rock = self.ship, self.crew, self.rock
        self.w.step()
        self.w.set(ship, Health=8, Frozen=True)
        self.w.call("entity.remove", entity=crew, components=["Frozen"])
        self.w.step()
        for text, entities in {
                "mut Position, ?Health": [ship, rock], "+Health, !Frozen": [crew],
                "Frozen | ChildOf": [ship, crew], "Health < 5": [crew], 'Name == "ship"': [ship],
                "Position.x in [3, 50]": [ship, rock], 'ChildOf("ship")': [crew],
                "ChildOf -> (Position)": [crew], "ChildOf <- (Health)": [ship],
                "within(Position, 0, 0, 5)": [ship], "Position, exclusive": [rock],
                "added(Frozen)": [ship], "changed(Health)": [ship], "removed(Frozen)": [crew]}.items():
            self.assertEqual(sorted(self.w.rows(text)), entities, text)

    def test_a_text_error_gives_the_column(self):
        for text, column in {"Position,, Health": 10, "Health <": 9, "ChildOf -> (Name": 17}.items():
            with self.refused("InvalidQuery", column=column):
                self.w.rows(text)

    def test_order_puts_those_without_the_field_last(self):
        def ordered(direction, **params):
            return list(self.w.rows("*", order=[["Health", direction]], **params))

        self.assertEqual(ordered("asc"), [self.crew, self.ship, self.rock])
        self.assertEqual(ordered("desc"), [self.ship, self.crew, self.rock])
        self.assertEqual(ordered("desc", offset=1, limit=1), [self.crew])

    def test_order_compares_each_type_and_breaks_ties_by_id(self):
        self.w.call("component.define", name="Key", fields={"real": "f64", "wide": "u64", "text": "string"})
        keys = [("NaN", str(2 ** 64 - 1), "b"), (-1, "10", "a"), (-1, "9", "é")]
        first, second, third = (self.w.spawn(Key=dict(zip(("real", "wide", "text"), key))) for key in keys)
        for field, entities in {"real": [second, third, first], "wide": [third, second, first],
                                "text": [second, first, third]}.items():
            self.assertEqual(list(self.w.rows("Key", order=[[f"Key.{field}", "asc"]])), entities)

    def test_a_region_may_have_three_axes_in_an_array(self):
        self.w.call("component.define", name="At", type="i16[3]")
        inside, _ = self.w.spawn(At=[2, 3, 6]), self.w.spawn(At=[2, 3, 7])
        self.assertEqual(list(self.w.rows("within(At, 0, 0, 0, 7)")), [inside])

    def test_get_gives_just_the_components_asked_for(self):
        self.assertEqual(self.w.call("entity.get", entity="crew", components=["Health", "Position"]),
                         {"entity": self.crew, "components": {"Health": 2}})

    def test_listeners_of_the_same_events_each_get_them(self):
        mirrors = [Mirror(self.connect(), events=names) for names in (["a", "b"], ["a", "b"], ["a"])]
        for name in "ab":
            self.w.call("event.emit", name=name)
        self.w.step()
        self.assertEqual([len(mirror.next()["events"]) for mirror in mirrors], [2, 2, 1])

    def test_single_and_at_name_what_went_wrong(self):
        self.assertEqual(self.w.call("query.single", query="+Frozen")["entity"], self.crew)
        self.assertIsNone(self.w.call("query.single", query="Note", optional=True))
        self.assertEqual(self.w.call("query.at", query="Position", index=1)["entity"], self.rock)
        with self.refused("MultipleEntities", count=2):
            self.w.call("query.single", query="Health")
        with self.refused("NoEntities"):
            self.w.call("query.single", query="Note")
        with self.refused("IndexOutOfRange"):
            self.w.call("query.at", query="Position", index=2)

    def test_update_writes_only_write_slots_of_matches(self):
        def update(entity, **data):
            self.w.call("query.update", query="mut Position, Health", rows=[
                {"entity": self.ship, "data": {"Position": {"x": 7}}},
                {"entity": entity, "data": data}])

        with self.refused("ReadOnlySlot"):
            update(self.ship, Health=1)
        with self.refused("QueryMismatch"):
            update(self.rock, Position={})
        self.assertEqual(self.w.get(self.ship)["Position"], at(3, 4))
        update(self.ship, Position={"y": 8})
        self.assertEqual(self.w.get(self.ship)["Position"], at(7, 8))

    def test_a_registered_query_is_its_connections_own(self):
        number = self.w.call("query.register", query="Health")["query"]
        with self.refused("UnknownQuery"):
            self.connect().rows(number)
        self.assertEqual(len(self.w.rows(number)), 2)
        self.w.call("query.unregister", query=number)
        with self.refused("UnknownQuery"):
            self.w.rows(number)

    def test_a_transaction_has_aliases_and_preconditions(self):
        ops = [{"method": "entity.spawn", "as": "boat"},
               {"method": "entity.set", "params": {"entity": "crew",
                                                   "components": {"ChildOf": "$boat"}}},
               {"method": "event.emit", "params": {"name": "moved"}}]
        guard = {"method": "entity.resolve", "params": {"entity": "crew", "query": "Health > 2"}}
        listener = Mirror(self.connect(), events=["moved"])
        with self.refused("QueryMismatch", path="ops[3].params.entity"):
            self.w.call("batch.apply", ops=[*ops, guard])
        boat = self.w.call("batch.apply", ops=ops)["results"][0]["entity"]
        self.w.step()
        self.assertEqual((self.w.get("crew")["ChildOf"], len(listener.next()["events"])), (boat, 1))

    def test_columns_give_each_entity_its_own_and_create_by_name(self):
        self.w.call("batch.set", entities=["ship", "new"], create=True, remove=["Health"],
                    columns={"Position": {"x": [1, 2]}}, components={"Note": "n"})
        self.assertEqual(list(self.w.rows("Name, Note, Position, !Health").values()), [
            {"Name": "ship", "Note": "n", "Position": at(1, 4)},
            {"Name": "new", "Note": "n", "Position": at(2)}])

    def test_decimals_round_without_trailing_zeros(self):
        self.w.set(self.rock, Position=at(-0.004, 1.106))
        self.w.call("stream.subscribe", query="Position, !Name", decimals=2, format="columns")
        self.assertIn(b'{"x":[0],"y":[1.11]}', self.w.lines.readline())

    def test_a_lossless_stream_holds_the_tick_back(self):
        mirror = Mirror(self.connect(), "Health", lossless=True, window=1)
        self.w.set(self.ship, Health=1)
        self.w.send(b'{"jsonrpc":"2.0","id":1,"method":"world.step"}\n')
        self.assertEqual(self.connect().call("world.info")["tick"], 0)
        mirror.client.call("stream.ack", stream=mirror.stream, cursor=mirror.cursor)
        self.assertEqual((mirror.next()["tick"], self.w.reply()["result"]), (1, {"tick": 1}))

    def test_an_overflowing_backlog_counts_the_lost_events(self):
        mirror = Mirror(self.connect(), events=["hit"], window=1)
        self.w.call("batch.apply", ops=[{"method": "event.emit", "params": {"name": "hit", "data": n}}
                                        for n in range(20000)])
        self.w.step()
        mirror.client.call("stream.ack", stream=mirror.stream, cursor=mirror.cursor)
        frame = mirror.next()
        self.assertEqual([event["data"] for event in frame["events"]],
                         list(range(frame["events_lost"], 20000)))
