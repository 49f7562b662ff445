import asyncio
import math
import socket
import threading

import numpy
import pytest
from harness import Daemon

import worldd.aio
from worldd import WorlddError, errors
from worldd._wire import decode_error, parse_address


def test_an_error_has_the_class_of_its_kind(world):
    with pytest.raises(errors.InvalidValue) as caught:
        world.call("entity.spawn", components={"Position": {"x": "left"}})
    assert (caught.value.kind, caught.value.path) == ("InvalidValue", "components.Position.x")
    world.call("batch.spawn", count=3, components={"Health": 1})
    with pytest.raises(errors.MultipleEntities) as caught:
        world.call("query.single", query="Health")
    assert caught.value.data["count"] == 3


def test_an_unknown_kind_is_a_plain_error():
    error = decode_error({"code": -32000, "message": "too warm", "data": {"kind": "Melted"}})
    assert (type(error), error.kind, str(error)) == (WorlddError, "Melted", "too warm")


def test_an_unreadable_request_fails_alone(world):
    with pytest.raises(errors.ParseError):
        world.call("entity.spawn", components={"Name": "\ud800"})
    with pytest.raises(TypeError, match="a set cannot be sent"):
        world.call("entity.spawn", components={"Name": {"a"}})
    assert world.call("query.count", query={}) == {"count": 0}


def test_numpy_values_and_odd_floats_are_sent_exactly(world, daemon):
    columns = {
        "big": numpy.array([2**53 + 1, -5]),
        "real": numpy.array([math.nan, -math.inf]),
        "flag": numpy.array([True, False]),
        "tint": numpy.array([[0.1, 2, 3], [4, 5, math.inf]], "float32"),
    }
    made = world.call("batch.spawn", count=numpy.int32(2), columns={"Mixed": columns})["entities"]
    rows = daemon.rows("Mixed")
    assert {name: [rows[entity]["Mixed"][name] for entity in made] for name in columns} == {
        "big": ["9007199254740993", "-5"],
        "real": ["NaN", "-Infinity"],
        "flag": [True, False],
        "tint": [[0.1, 2, 3], [4, 5, "Infinity"]],
    }


def test_a_request_larger_than_the_socket_buffers_goes_through(world):
    extra = ["é" * 1000] * 1500
    entity = world.call("entity.spawn", components={"Mixed": {"extra": extra}})["entity"]
    assert world.call("entity.get", entity=entity)["components"]["Mixed"]["extra"] == extra


def test_every_method_takes_the_world_that_the_client_adds(connect, daemon):
    daemon.call("world.create", world="arena")
    session = connect(daemon.address, world="arena")._session
    for method in daemon.call("rpc.discover")["methods"]:
        takes_world = any(param["name"] == "world" for param in method["params"])
        adds_world = b"arena" in session._calls.make(method["name"], {}, None).line
        if method["name"] not in ("world.create", "world.drop"):  # These must name theirs.
            assert adds_world == takes_world, method["name"]


def test_the_token_comes_from_the_environment(connect, tmp_path, monkeypatch):
    with Daemon(tmp_path, tokens=[{"token": "secret", "role": "admin"}]) as daemon:
        monkeypatch.setenv("WORLDD_TOKEN", "secret")
        assert connect(daemon.address).call("world.info")["name"] == "main"
        with pytest.raises(errors.Unauthorized):
            connect(daemon.address, token="other")


def test_a_unix_socket_and_a_host_name_are_addresses(connect, tmp_path):
    path = str(tmp_path / "s")
    with Daemon(tmp_path, flags=["--socket", path]) as daemon:
        connect(path).call("entity.spawn")
        assert connect(f"localhost:{daemon.port}").call("world.info")["entities"] == 1


def test_addresses_are_parsed_or_refused():
    assert parse_address("[::1]:80") == ("::1", 80)
    assert parse_address("localhost") == ("localhost", 7373)
    for address in "", "ws://localhost:7373", "localhost:70000", "localhost:http", ":7373":
        with pytest.raises(ValueError, match="neither HOST:PORT"):
            parse_address(address)


def test_the_first_connection_fails_with_its_cause(connect, tmp_path):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{bound.getsockname()[1]}"
        with pytest.raises(errors.Disconnected, match=f"{address}: Connection refused"):
            connect(address)
        bound.listen()
        with pytest.raises(errors.Disconnected, match="no answer for 0.05 s"):
            connect(address, timeout=0.05)
    with pytest.raises(ConnectionError, match="No such file"):
        connect(str(tmp_path / "none"))


def test_another_kind_of_server_is_named_as_such(connect):
    def greet():
        with server.accept()[0] as peer:
            peer.recv(1000)
            peer.sendall(b"220 mail ready\r\n")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=greet).start()
        with pytest.raises(errors.Disconnected, match="does not speak worldd.*220 mail"):
            connect(f"127.0.0.1:{server.getsockname()[1]}")


def test_a_closed_client_refuses_calls(world):
    world.close()
    with pytest.raises(errors.Disconnected, match="closed"):
        world.call("server.ping")


def test_tasks_share_a_connection_and_may_be_cancelled(daemon):
    async def main():
        async with await worldd.aio.connect(daemon.address) as world:
            tasks = [
                asyncio.create_task(world.call("entity.spawn", components={"Health": health}))
                for health in range(200)
            ]
            subscribing = asyncio.create_task(world.subscribe("Health"))
            await asyncio.sleep(0)
            tasks[0].cancel()
            subscribing.cancel()
            results = await asyncio.gather(*tasks[1:])
            await world.call("server.ping")
            assert (await world.call("world.info"))["streams"] == []
            return [result["entity"] for result in results]

    entities = asyncio.run(main())
    rows = daemon.rows("Health")
    assert [rows[entity]["Health"] for entity in entities] == list(range(1, 200))


def test_the_clients_world_is_not_added_to_a_node_method(connect, daemon):
    with pytest.raises(errors.Unavailable, match="in no cluster"):
        connect(daemon.address, world="main").call("node.list")
