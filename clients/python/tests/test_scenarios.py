from scenario_runner import each_scenario, run_scenario


class Adapter:
    def __init__(self, connect):
        self._connect = connect
        self.events = []
        self.end_error = None

    def connect(self, address, **options):
        self.world = self._connect(address, **options)

    def call(self, method, /, **params):
        return self.world.call(method, **params)

    def subscribe(self, query):
        self.stream = self.world.subscribe(
            query,
            added=lambda entity, data: self.events.append(["added", entity, data]),
            changed=lambda entity, data: self.events.append(["changed", entity, data]),
            removed=lambda entity: self.events.append(["removed", entity, None]),
            ended=lambda error: setattr(self, "end_error", error),
        )

    def move(self, within):
        self.stream.move(within)

    def unsubscribe(self):
        self.stream.unsubscribe()

    def work(self):
        self.world.run(0.005)

    def mirror(self):
        return dict(self.stream.mirror)

    def close(self):
        pass  # The `connect` fixture closes what it opened.


@each_scenario
def test_scenario(scenario, connect, tmp_path):
    run_scenario(scenario, Adapter(connect), tmp_path)
