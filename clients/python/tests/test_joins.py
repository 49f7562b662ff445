"""Joining as a player, moving between worlds, and inputs."""

import asyncio
import math
import pickle

import pytest
from harness import wait_until
from lobby import SECRET, Issuer, Lobby

import worldd.aio
from worldd import errors


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    return Issuer(tmp_path_factory.mktemp("keys"))


@pytest.fixture
def daemon(tmp_path, issuer):
    with Lobby(tmp_path, issuer) as daemon:
        yield daemon


def run_until(world, condition):
    wait_until(condition, lambda: world.run(0.01))


def test_a_guest_moves_with_its_secret_and_its_old_streams_end_quietly(connect, relay, monkeypatch):
    monkeypatch.setenv("WORLDD_TOKEN", "secret")
    world = connect(relay.address, guest=SECRET)
    at_home, ends = world.entity, []
    quiet, heard = world.subscribe("Name"), world.subscribe("Name", ended=ends.append)
    name = quiet.mirror[at_home]["Name"]
    assert world.join("match") == world.entity == world.call("auth.info")["entity"]
    world.run()
    assert [(error.kind, error.reason) for error in ends] == [("Unauthorized", "joined")]
    assert (quiet.error.reason, heard.mirror[at_home]) == ("joined", {"Name": name})
    assert dict(world.subscribe("Name").mirror) == {world.entity: {"Name": name}}
    assert world.procedure("pay") == "match"
    assert (world.join("main"), world.procedure("pay"), relay.connections) == (at_home, "main", 1)


def test_a_refused_move_leaves_the_client_as_it_was(connect, daemon):
    world = connect(daemon.address, guest=SECRET)
    stream = world.subscribe("Paid")
    with pytest.raises(errors.Refused, match="not you") as refusal:
        world.join("match", data="rude")
    assert refusal.value.detail == {"why": "rude"}
    with pytest.raises(errors.Unauthorized):
        world.join("nowhere")
    with pytest.raises(errors.InvalidParams):
        world.join("match", guest="short")
    assert world.procedure("pay") == "main"
    daemon.call("world.step")
    run_until(world, lambda: stream.mirror[world.entity] == {"Paid": 1})


def test_a_move_that_is_refused_on_a_new_connection_goes_back(connect, daemon, relay):
    world = connect(relay.address, guest=SECRET)
    stream = world.subscribe("Paid")
    relay.replies_to_lose = 1
    with pytest.raises(errors.Refused):
        world.join("match", data="rude")
    assert (world.procedure("pay"), relay.connections) == ("main", 2)
    daemon.call("world.step")
    run_until(world, lambda: stream.mirror[world.entity] == {"Paid": 1})


@pytest.mark.parametrize("has_heard", [False, True])
def test_a_client_moves_out_of_a_dropped_world(connect, daemon, has_heard):
    statuses = []
    world = connect(daemon.address, world="match", guest=SECRET,
                    status=lambda status, error: statuses.append(status))
    stream = world.subscribe("Name")
    world.procedure("finish")
    if has_heard:
        wait_until(lambda: daemon.call("server.info")["connections"] == 1)
        with pytest.raises(errors.Unauthorized):
            world.join("nowhere")
        with pytest.raises(errors.UnknownWorld):
            world.call("server.ping")
    world.join("main")
    world.run()
    assert (world.procedure("pay"), world.error) == ("main", None)
    assert stream.error.kind == "UnknownWorld" or stream.error.reason == "joined"
    assert statuses.count("closed") <= 1


def test_a_callback_can_move_when_the_match_ends(daemon):
    def go_home(status, error):
        if status == "closed":
            world.join("main")
            homes.append(world.subscribe("Name"))

    homes = []
    with worldd.connect(daemon.address, world="match", guest=SECRET, status=go_home) as world:
        world.subscribe("Name", ended=lambda error: None)
        daemon.call("world.drop", world="match")
        run_until(world, lambda: homes)
        assert list(homes[0].mirror) == [world.entity]


def test_a_client_joins_again_and_its_streams_resume(connect, daemon, relay, issuer):
    answers = [issuer.sign("ann"), OSError("down"), issuer.sign("ann"), issuer.sign("ann")]

    def jwt():
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    world = connect(relay.address, world="match", jwt=jwt)
    entity, added = world.entity, []
    stream = world.subscribe("Name, Paid", added=lambda entity, data: added.append(entity))
    relay.replies_to_lose = 1
    assert world.procedure("pay", once=True) == "match"
    daemon.call("world.step", world="match")
    run_until(world, lambda: stream.mirror[entity] == {"Name": "user:ann", "Paid": 1})
    assert (world.entity, added, len(answers)) == (entity, [entity], 1)
    assert (daemon.player(world.join("main"))["Name"], answers) == ("user:ann", [])


def test_a_retry_is_given_up_when_the_player_comes_back_as_another_entity(connect, daemon, relay):
    def despawn(status, error):
        if status == "reconnecting":
            daemon.call("entity.despawn", entity=first)

    world = connect(relay.address, guest=SECRET, status=despawn)
    first = world.entity
    relay.replies_to_lose = 1
    with pytest.raises(errors.Disconnected, match="another entity.*may or may not"):
        world.procedure("pay", once=True)
    assert world.entity != first and daemon.player(world.entity)["Paid"] == 0


def test_a_client_joins_again_when_its_rights_expire_but_not_after_a_kick(connect, daemon):
    reasons = []
    world = connect(daemon.address, guest=SECRET,
                    status=lambda status, error: reasons.append(error and error.reason))
    world.join("match", data="brief")
    run_until(world, lambda: reasons == ["expired", None])
    daemon.call("auth.revoke", world="match", entity=world.entity)
    with pytest.raises(errors.Unauthorized):
        world.run(30)
    assert reasons[2:] == ["revoked"]


def test_a_client_closes_when_its_world_went_while_it_was_away(connect, daemon, relay):
    world = connect(relay.address, world="match", guest=SECRET)
    relay.cut()
    daemon.call("world.drop", world="match")
    relay.restore()
    with pytest.raises(errors.Unauthorized):
        world.run(30)
    world.join("main")
    world.close()
    with pytest.raises(errors.Disconnected, match="the client is closed"):
        world.join("main")


def test_a_move_is_tried_again_until_its_time_is_up(connect, relay):
    world = connect(relay.address, token="secret")
    assert world.entity is None
    relay.replies_to_spoil = 1
    world.join("match", guest=SECRET)
    assert relay.sent.count(b"auth.join") == 2
    hasty = connect(relay.address, guest=SECRET, retry_timeout=0.01)
    relay.replies_to_spoil = 1000
    with pytest.raises(errors.Unavailable):
        hasty.join("match")
    relay.cut()
    with pytest.raises(errors.Disconnected, match="cannot reach"):
        hasty.join("match")


def test_a_first_join_that_is_put_off_is_tried_again_until_the_timeout(connect, relay):
    relay.spoils_only, relay.replies_to_spoil = b'"result":{"role"', 2
    assert connect(relay.address, guest=SECRET).procedure("pay") == "main"
    assert relay.sent.count(b"auth.join") == 3
    relay.replies_to_spoil = 1000
    with pytest.raises(errors.Unavailable):
        connect(relay.address, guest=SECRET, timeout=1)
    relay.sent.clear()
    with pytest.raises(errors.Refused):
        connect(relay.address, guest=SECRET, join_data="rude")
    assert relay.sent.count(b"auth.join") == 1


def test_no_call_follows_the_client_into_another_world(daemon, relay):
    async def main():
        async with await worldd.aio.connect(relay.address, guest=SECRET) as world:
            relay.replies_to_spoil = 1
            return await asyncio.gather(
                world.procedure("pay", once=True), world.join("match"), world.procedure("pay"),
                world.subscribe("Paid"), return_exceptions=True,
            )

    retried, entity, late, stream = asyncio.run(main())
    assert str(retried) == "the client has joined 'match'; the call may or may not have happened"
    assert (str(late), stream.reason) == ("the client has joined 'match'", "joined")
    assert daemon.player(entity, "match")["Paid"] == 0


def test_work_of_several_calls_ends_at_a_move(daemon):
    async def main():
        async with await worldd.aio.connect(daemon.address, guest=SECRET) as world:
            await asyncio.gather(world.to_pandas("Paid"), world.join("match"))

    with pytest.raises(errors.Disconnected, match="the client has joined 'match'"):
        asyncio.run(main())


def test_moves_take_turns_and_a_cancelled_one_is_left_out(daemon, issuer):
    async def jwt():
        await asyncio.sleep(0)
        return issuer.sign("ann")

    async def main():
        async with await worldd.aio.connect(daemon.address, guest=SECRET) as world:
            moves = world.join("match", jwt=jwt), world.join("main"), world.join("match")
            tasks = [asyncio.create_task(move) for move in moves]
            await asyncio.sleep(0)
            tasks.pop().cancel()
            await asyncio.gather(*tasks)
            return world.entity, await world.procedure("pay")

    entity, where = asyncio.run(main())
    assert (daemon.player(entity)["Name"], where) == ("user:ann", "main")
    with pytest.raises(TypeError, match="jwt must be a plain function"):
        worldd.connect(daemon.address, jwt=jwt)


def test_a_copy_joins_where_the_client_is(daemon):
    with worldd.connect(daemon.address, guest=SECRET) as world:
        world.join("match")
        with pickle.loads(pickle.dumps(world)) as copy:
            assert (copy.procedure("pay"), copy.entity) == ("match", world.entity)


def test_inputs_are_numbered_for_life_and_dropped_while_offline(connect, daemon, relay):
    def apply_inputs(seq):
        world.call("world.clock")  # The inputs before it have arrived.
        daemon.call("world.step", count=2)
        run_until(world, lambda: stream.input == seq)
        return stream.mirror[world.entity]

    world = connect(relay.address, guest=SECRET)
    frames = []
    stream = world.subscribe("Steps, Seen", inputs=True, frame=frames.append)
    assert (stream.input, world.subscribe("Steps").input) == (0, None)
    daemon.call("world.step", count=3)
    assert world.send_input({"steps": 1}, seen=1) == 1
    assert world.send_input({"steps": 2}, seen=1.5) == 2
    assert (apply_inputs(2), frames[-1].input) == ({"Steps": 3, "Seen": 1.5}, 2)
    relay.cut()
    run_until(world, lambda: not world.connected)
    assert world.send_input({"steps": 100}) == 3
    relay.restore()
    run_until(world, lambda: world.connected)
    assert world.send_input({"steps": 4}) == 4
    assert apply_inputs(4)["Steps"] == 7
    world.join("match")
    assert world.send_input({}) == 5


def test_bad_options_are_refused_with_their_cause(connect, daemon, issuer):
    for options, cause in [
        ({"guest": SECRET, "jwt": "a.b.c"}, "either guest or jwt"), ({"join_data": 1}, "either guest"),
        ({"guest": SECRET, "token": "secret"}, "not both"), ({"guest": True}, "string, not bool"),
        ({"jwt": b"a.b.c"}, "string or a function, not bytes"),
    ]:
        with pytest.raises(TypeError, match=cause):
            connect(daemon.address, **options)
    with pytest.raises(errors.Unauthorized):
        connect(daemon.address, jwt=issuer.sign("ann", seconds=-600))
    with pytest.raises(errors.Disconnected, match="the jwt function failed.*not NoneType"):
        connect(daemon.address, jwt=lambda: None)
    with pytest.raises(TypeError, match="a token function cannot join"):
        connect(daemon.address, token=lambda: "secret").join(guest=SECRET)
    admin = connect(daemon.address, token="secret")
    with pytest.raises(TypeError, match="either guest or jwt"):
        admin.join("match")
    with pytest.raises(TypeError, match="a mapping by field, not list"):
        admin.send_input([1])
    with pytest.raises(ValueError, match="seen must be a tick, not nan"):
        admin.send_input({}, seen=math.nan)
    with pytest.raises(errors.UnknownTemplate):
        admin.call("world.create", world="other", template="gaem")
