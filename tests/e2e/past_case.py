"""What the tests of the past start from."""

from store_case import StoreCase


class PastCase(StoreCase):
    def walk(self, world, count):
        """One entity, whose Health after each tick is that tick."""
        entity, first = world.spawn(Name="walker"), world.step(0) + 1
        for tick in range(first, first + count):
            world.set(entity, Health=tick)
            world.step()
        return entity

    def changes(self, world, entity, *components, **params):
        result = world.call("entity.history", entity=entity, **{"components": components} if components else {},
                            **params)
        return [(each["tick"], "despawned" if each.get("despawned") else each["components"])
                for each in result["changes"]]

    def play_as(self, world, entity, **rights):
        return self.connect(world.call("auth.issue", entity=entity, **rights)["token"])
