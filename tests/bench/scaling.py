"""Whether each method and each kind of stream costs what its job does.

Every case runs at a size and at ten times that. Where the size is the job's, the cost of one item
should stay the same. Where it is only the world's, the cost of the whole should.
"""

from stage import Stage, best_ns, chance
from wire import request

TARGET = 3  # Caches alone make an item of the larger job up to about twice as dear.
CASES = []


def case(size, is_job=True, rounds=1):
    def add(prepare):
        CASES.append((prepare.__name__.replace("_", " "), prepare, size, is_job, rounds))
        return prepare
    return add


def pipeline(client, requests):
    """Makes the requests now, and returns what sends them."""
    pieces = [(b"".join(requests[first:first + 200]), len(requests[first:first + 200]))
              for first in range(0, len(requests), 200)]

    def send():
        for piece, count in pieces:
            client.send(piece)
            for _ in range(count):
                reply = client.reply()
                assert "result" in reply, reply
        client.notices.clear()
    return send


def once(stage, method, **params):
    return pipeline(stage.world, [request(method, **params)])


def define(stage, name, **definition):
    stage.world.call("component.define", name=name, **definition)


def chain(stage, count):
    entities = stage.fill(count)
    stage.world.call("batch.set", entities=entities[1:], columns={"ChildOf": entities[:-1]})
    return entities


def family(stage, count):
    """Parents of ten children each."""
    parents, children = stage.fill(count // 10), stage.fill(count)
    stage.world.call("batch.set", entities=children, columns={"ChildOf": parents * 10})
    return children


# The job grows.

@case(10000)
def spawn_with_names(stage, count):
    return once(stage, "batch.spawn", count=count, columns={"Name": [f"n{number}" for number in range(count)]})


@case(10000)
def set_by_query(stage, count):
    stage.fill(count)
    return once(stage, "batch.set", query="Position", components={"Velocity": {"x": 1}})


@case(10000)
def update_rows(stage, count):
    rows = [{"entity": entity, "data": {"Position": {"x": 1}}} for entity in stage.fill(count)]
    return once(stage, "query.update", query="mut Position", rows=rows)


@case(5000)
def apply_with_aliases(stage, count):
    ops = [{"method": "entity.spawn", "as": f"a{number}",
            "params": {"components": {"ChildOf": f"$a{number - 1}"} if number else {}}} for number in range(count)]
    return once(stage, "batch.apply", ops=ops)


@case(10000)
def despawn_a_deep_cascade(stage, count):
    return once(stage, "entity.despawn", entity=chain(stage, count)[0])


@case(10000)
def despawn_the_targets_of_a_list(stage, count):
    define(stage, "Members", relation={"many": True})
    stage.world.spawn(Members=stage.fill(count) + [stage.world.spawn()])
    return once(stage, "batch.despawn", query="Position")


@case(2000)
def link_to_a_list(stage, count):
    define(stage, "Members", relation={"many": True})
    owner = stage.world.spawn()
    return pipeline(stage.world, [request("entity.link", entity=owner, relation="Members", target=target)
                                  for target in stage.fill(count)])


@case(2000)
def unlink_from_a_list(stage, count):
    define(stage, "Members", relation={"many": True})
    targets = stage.fill(count)
    owner = stage.world.spawn(Members=targets)
    return pipeline(stage.world, [request("entity.unlink", entity=owner, relation="Members", target=target)
                                  for target in chance.sample(targets, count)])


@case(2000)
def write_a_chain_again(stage, count):
    entities = chain(stage, count)
    return once(stage, "batch.set", entities=entities[1:], columns={"ChildOf": entities[:-1]})


@case(2000)
def load_a_chain_out_of_order(stage, count):
    labels = [*range(1, count, 2), *range(2, count, 2)]
    return once(stage, "world.load", data={"entities": [{"entity": 0}] + [
        {"entity": label, "components": {"ChildOf": label - 1}} for label in labels]})


@case(10000)
def dump(stage, count):
    stage.fill(count)
    return once(stage, "world.dump")


@case(10000)
def run_in_order(stage, count):
    stage.fill(count)
    return once(stage, "query.run", query="Position", order=[["Position.x", "asc"]])


@case(10000)
def run_a_reverse_join(stage, count):
    family(stage, count)
    return once(stage, "query.run", query="ChildOf <- (Position)")


@case(10000)
def alter(stage, count):
    stage.fill(count)
    return once(stage, "component.alter", name="Position", add={"w": "f32"})


@case(10000)
def drop_a_component(stage, count):
    stage.fill(count)
    return once(stage, "component.drop", name="Position")


@case(100)
def define_components(stage, count):
    return pipeline(stage.world, [request("component.define", name=f"C{number}", type="u8") for number in range(count)])


@case(100, rounds=5)
def spawn_with_many_components(stage, count):
    define_components(stage, count)()
    return once(stage, "batch.spawn", count=100, components={f"C{number}": 1 for number in range(count)})


@case(25, rounds=5)
def write_many_fields(stage, count):
    fields = [f"field{number}" for number in range(count)]
    define(stage, "Wide", fields=dict.fromkeys(fields, "u8"))
    write = request("entity.set", entity=stage.world.spawn(), components={"Wide": dict.fromkeys(fields, 1)})
    return pipeline(stage.world, [write] * 200)


@case(400)
def define_an_enum(stage, count):
    return once(stage, "component.define", name="Kind", type="enum", values=[f"k{n}" for n in range(count)])


@case(400)
def register_queries(stage, count):
    return pipeline(stage.world, [request("query.register", query=f"Position.x < {n}") for n in range(count)])


@case(400)
def subscribe_and_unsubscribe(stage, count):
    return pipeline(stage.world, [request("stream.subscribe", query=f"Position.x < {n}") for n in range(count)]
                    + [request("stream.unsubscribe", stream=n + 1) for n in range(count)])


@case(100)
def create_and_drop_worlds(stage, count):
    return pipeline(stage.world, [request(method, world=f"w{number}")
                                  for method in ("world.create", "world.drop") for number in range(count)])


@case(2000)
def issue_tokens(stage, count):
    return pipeline(stage.world, [request("auth.issue", entity=stage.world.spawn())] * count)


@case(2000)
def spawn_ephemeral(stage, count):
    return pipeline(stage.world, [request("entity.spawn", ephemeral=True)] * count)


@case(2000)
def emit_to_a_stream(stage, count):
    stage.world.call("stream.subscribe", events=["shot"])
    return pipeline(stage.world, [request("event.emit", name="shot")] * count + [request("world.step")])


@case(25)
def load_systems(stage, count):
    return pipeline(stage.world, [request("system.load", name=f"s{n}", source="function tick() end")
                                  for n in range(count)])


@case(100)
def ticks_of_toggling_markers(stage, count):
    entities, markers = stage.fill(1000), [f"Status{number}" for number in range(20)]
    for marker in markers:
        define(stage, marker)
    stage.world.call("stream.subscribe", query="Position")
    return pipeline(stage.world, [message for _ in range(count) for message in (
        request("batch.set", entities=chance.sample(entities, 500), components={chance.choice(markers): True}),
        request("batch.set", entities=chance.sample(entities, 500), remove=[chance.choice(markers)]),
        request("world.step"))])


# Only the world grows.

@case(20000, is_job=False, rounds=5)
def get_set_and_resolve(stage, count):
    return pipeline(stage.world, [message for entity in chance.sample(stage.fill(count), 200) for message in (
        request("entity.get", entity=entity), request("entity.resolve", entity=entity, query="Position"),
        request("entity.set", entity=entity, components={"Velocity": {}}),
        request("entity.remove", entity=entity, components=["Velocity"]))])


@case(20000, is_job=False, rounds=5)
def count_page_and_describe(stage, count):
    stage.fill(count)
    return pipeline(stage.world, [request("query.count", query="Position"), request("world.info"),
                                  request("query.at", query="Position", index=count - 1), request("world.list"),
                                  request("query.run", query="Position", offset=count - 10, limit=10)] * 100)


@case(400, is_job=False, rounds=5)
def write_values_of_a_long_enum(stage, count):
    values = [f"k{number}" for number in range(count)]
    define(stage, "Kind", type="enum", values=values)
    return once(stage, "batch.set", entities=stage.fill(10000), columns={"Kind": chance.choices(values, k=10000)})


@case(20000, is_job=False, rounds=5)
def ask_within_a_scope(stage, count):
    me = stage.world.spawn(Position={"x": -500})
    stage.fill(count)
    player = stage.connect()
    player.call("auth.login", token=stage.world.call("auth.issue", entity=me, read=["Position"], scope={
        "component": "Position", "around": me, "radius": 50})["token"])
    return pipeline(player, [request("query.run", query="Position")] * 40)


def stream_case(name, **params):
    def prepare(stage, count):
        children = family(stage, count)
        stage.world.call("stream.subscribe", **params)
        stage.world.step(3)
        stage.world.notices.clear()
        return pipeline(stage.world, [message for _ in range(10) for message in (
            request("batch.set", entities=chance.sample(children, 50), components={"Position": {"z": 1}}),
            request("batch.set", entities=chance.sample(children, 10), components={"Velocity": {}}),
            request("event.emit", name="shot"), request("world.step"))])
    prepare.__name__ = f"a stream of {name}"
    case(20000, is_job=False, rounds=5)(prepare)


stream_case("everything", query="*")
stream_case("optional slots", query="Position, ?Velocity", every=2)
stream_case("what changed", query="Position, changed(Position)")
stream_case("a region", query="Position, within(Position, 500, 500, 400)")
stream_case("a join", query="Position, ChildOf -> (Position)")
stream_case("a reverse join", query="ChildOf <- (Position)")
stream_case("a cross join", query={"select": {"at": {"read": "Position"},
                                              "named": {"cross": "Name", "optional": True}}})
stream_case("a condition", query="Position, Position.x < 500")
stream_case("alternatives", query="Position, Position.x < 100 | Velocity | within(Position, 500, 500, 100)")
stream_case("a value", query="Position, Position.z == 1")
stream_case("few in a large region", query="Position.z == 2, within(Position, 500, 500, 400)")
stream_case("a top hundred", query="Position", order=[["Position.z", "asc"]], limit=100)
stream_case("the nearest", query="Position", limit=5,
            order=[[{"distance": {"component": "Position", "center": [500, 500]}}, "asc"]])
stream_case("groups", query="Position", aggregate={"by": ["ChildOf"], "values": {"low": ["min", "Position.z"]}})
stream_case("events and resources", events=["shot"], resources=["Position"])


def cost_ns(prepare, size, rounds):
    with Stage() as stage:
        return best_ns(stage.pid, prepare(stage, size), rounds=rounds)


def scaling():
    for name, prepare, size, is_job, rounds in CASES:
        small, large = (min(cost_ns(prepare, count, rounds) for _ in range(3 if rounds == 1 else 1))
                        / (count if is_job else 1) for count in (size, 10 * size))
        print(f"{name}: {large / 1e3:,.2f} µs{' each' if is_job else ''} at {10 * size:,}; {small / 1e3:,.2f} at "
              f"{size:,}; ratio {large / small:.2f}, target {TARGET}{'' if large <= TARGET * small else ' MISSED'}")
