"""What `entity.history` must tell."""

from model import World
from schema import Json, Values


def check_history(changes: list[Json], worlds: dict[int, World], entity: int, names: list[str],
                  vague: set[int]) -> None:
    """`worlds` has the ticks that are kept. At a `vague` one, a write that changed nothing need not be told."""
    told = {change["tick"]: change for change in changes}
    assert list(told) == sorted(told) and len(told) == len(changes) and told.keys() <= worlds.keys()
    held: Values = {}
    has_begun = False
    for tick, world in worlds.items():
        change = told.get(tick, {"components": {}})
        is_there = entity in world.entities
        now = {name: value for name, value in world.entities.get(entity, {}).items() if name in names}
        if change.get("despawned"):
            assert not is_there and not change["components"] and tick == max(told), (tick, changes)
            return
        assert is_there or not has_begun or not world.is_whole, ("its despawn is missing", tick)
        if tick == min(worlds) and not is_there:  # It may have gone out of sight just then.
            assert set(change["components"].values()) <= {None} and (tick not in told or not world.is_whole)
            continue
        must = {name for name in {*now, *held} if now.get(name) != held.get(name)}
        may = set(now)
        if is_there and (not has_begun or tick - 1 not in worlds):
            assert tick in told, tick
            must |= may
        elif tick not in vague:
            may = {name for name in now
                   if world.happened(world.written, entity, name, worlds.get(tick - 1, world).clock)}
            must |= may
        assert must <= change["components"].keys() <= must | may, (tick, must, may, change)
        assert all(now.get(name) == value for name, value in change["components"].items()), (tick, now, change)
        held, has_begun = now, has_begun or is_there
