from harness import Daemon, wait_until
from puppet import Puppet
from scenario_runner import each_scenario, run_scenario


@each_scenario
def test_scenario(scenario, tmp_path):
    run_scenario(scenario, Puppet(tmp_path), tmp_path)


def test_a_silent_daemon_is_noticed_and_the_stream_resumed(daemon, relay, client):
    entity = daemon.spawn(Health=1)
    client.connect(relay.address, timeout=1)
    client.subscribe("Health")
    relay.mute()
    daemon.call("entity.set", entity=entity, components={"Health": 1})  # A reset would hide it.
    daemon.call("world.step")
    wait_until(lambda: len(client.events) == 2, client.work)
    assert client.events[1] == ["changed", entity, {"Health": 1}]


def test_a_text_query_comes_back_to_a_polygon(daemon, relay, client):
    origin, near, far = (daemon.spawn(Position={"x": x}) for x in (0, 10, 11))
    client.connect(relay.address)
    client.subscribe(
        "within(Position, 0, 0, 5), Position.x", order=[["Position.x", "asc"]], limit=5
    )
    assert client.order() == [origin]
    client.move({"component": "Position", "polygon": [[[8, -1], [20, -1], [8, 9]]]})
    daemon.call("world.step")
    wait_until(lambda: client.order() == [near, far], client.work)
    client.events.clear()
    relay.cut(0)
    daemon.call("entity.set", entity=near, components={"Position": {"x": 12}})
    wait_until(lambda: relay.is_cut, client.work)
    relay.restore()
    wait_until(lambda: client.order() == [far, near], lambda: daemon.call("world.step"))
    assert client.events == [["changed", near, {"Position": {"x": 12}}]]


def test_the_token_comes_from_the_environment_and_the_host_may_be_a_name(tmp_path):
    with (
        Daemon(tmp_path, tokens=[{"token": "secret", "role": "admin"}]) as daemon,
        Puppet(tmp_path, WORLDD_TOKEN="secret") as client,
    ):
        client.connect(f"localhost:{daemon.port}")
        assert client.call("world.info")["name"] == "main"
