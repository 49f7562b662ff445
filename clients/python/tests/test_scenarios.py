from scenario_runner import each_scenario, run_scenario

from worldd import WorlddError


class Adapter:
    def __init__(self, connect):
        self._connect = connect
        self.events = []
        self.end_error = None
        self.close_error = None
        self.heard_order = []
        self.heard_groups = {}

    def connect(self, address, **options):
        self.world = self._connect(address, **options)

    def call(self, method, /, **params):
        return self.world.call(method, **params)

    def procedure(self, name, args, once):
        return self.world.procedure(name, args, once=once)

    def subscribe(self, query, **options):
        if "limit" in options:
            options["reordered"] = self.hear_order
        if "aggregate" in options:
            options["group"] = self.hear_group
        self.stream = self.world.subscribe(
            query,
            added=lambda entity, data: self.events.append(["added", entity, data]),
            changed=lambda entity, data: self.events.append(["changed", entity, data]),
            removed=lambda entity: self.events.append(["removed", entity, None]),
            ended=lambda error: setattr(self, "end_error", error),
            **options,
        )

    def hear_order(self, order):
        assert order != self.heard_order
        self.heard_order = order

    def hear_group(self, key, values):
        assert values != self.heard_groups.pop(key, None)
        if values is not None:
            self.heard_groups[key] = values

    def move(self, within):
        self.stream.move(within)

    def seek(self, **options):
        self.stream.seek(**options)

    def history(self, entity, components, **options):
        return self.world.history(entity, components, **options)

    def past(self):
        return self.stream.past

    def unsubscribe(self):
        self.stream.unsubscribe()

    def work(self):
        try:
            self.world.run(0.005)
        except WorlddError as error:
            assert error is self.world.error
            self.close_error = error

    def mirror(self):
        return dict(self.stream.mirror)

    def order(self):
        assert self.stream.mirror.order == list(self.stream.mirror) == self.heard_order
        return self.heard_order

    def groups(self):
        assert self.stream.groups == self.heard_groups
        return [{"key": list(key), "values": values} for key, values in self.heard_groups.items()]

    def close(self):
        pass  # The `connect` fixture closes what it opened.


@each_scenario
def test_scenario(scenario, connect, tmp_path):
    run_scenario(scenario, Adapter(connect), tmp_path)
