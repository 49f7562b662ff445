-- Declares the procedures and the input of world.json. The language server finds no fault in it.
local ITEM = { type = "enum", values = { "sword", "potion" } }

worldd.procedure("buy", { item = ITEM, count = { type = "u8", default = 1 } }, function(args, from)
  local health = get(from, "Health")
  health.value = health.value - args.count
  return args.item
end)
worldd.procedure("rest", {}, function() end)
worldd.procedure("3d.go-to:x", { from = { type = "entity", optional = true } }, function(args)
  return args.from
end)
worldd.procedure("3d_go_to_x", { ["class"] = "string" }, function(args) return args.class end)
worldd.input { x = "f32", fire = "bool" }

local moving, children = query "mut Position, Health", query "ChildOf -> (Position)"

local ship = spawn { Position = { x = 1 }, Health = 3, Frozen = true, Likes = { "ann" }, Odd = "" }
set(ship, { Position = get("ann", "Position"), None = {} })
set(ship, { Every = { gold = "12", owner = "ann", tint = { 1, 2, 3 } } })
link(ship, "ChildOf", "ann")
resource("Score").blue = get("ann", "Every").tint[1] * 2

local odd, none = get(ship, "Odd"), get(ship, "None")
odd.value = "a\"b"
odd.value = "line\nend"
odd.value = "]]"
odd.value = "größe"
odd.value = "😀"
odd.value = "back\\"
odd.value = "'q'"
odd.value = '"q"'
odd.value = "# a|b"
none.private = none["end"]

---@param position world.Position
local function push(position, distance) position.x = position.x + distance end

function tick(dt)
  for _, position, health in moving:each() do push(position, health.value * dt) end
  for entities, position in moving:chunks() do position.y[#entities] = 0 end
  for _, parents in children:each() do print(parents[1].entity, parents[1].Position.x) end
  for player, input in worldd.inputs() do push(get(player, "Position"), input.x) end
end
