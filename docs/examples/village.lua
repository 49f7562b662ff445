-- The world for the examples of the C, Godot and C# clients: three villagers who walk to and fro,
-- a shop, and a door for guests. It is also the template of their matches.
define { name = "Position", fields = { x = "f32", y = "f32" } }
define { name = "Heading", type = "f32" }
define { name = "Health", type = "i32", default = 100 }
define { name = "Team", type = "string" }

if not find("ann") then
  spawn { Name = "ann", Position = { y = 1 }, Heading = 0, Health = 100, Team = "red" }
  spawn { Name = "bob", Position = { y = 2 }, Heading = 0, Health = 70, Team = "red" }
  spawn { Name = "cat", Position = { y = 3 }, Heading = 0, Health = 40, Team = "blue" }
end

local PRICES, MOST = { sword = 30, potion = 5 }, 3

worldd.procedure("buy", {
  item = { type = "enum", values = { "sword", "potion" } },
  count = { type = "u8", default = 1 },
}, function(args)
  if args.count > MOST then worldd.refuse("too many", { most = MOST }) end
  return PRICES[args.item] * args.count
end)

worldd.admit(function(join)
  local entity = join.entity or spawn { Position = {} }
  return { entity = entity, read = { "Position" }, call = { "buy", "play", "finish" } }
end)

worldd.procedure("play", {}, function()
  return worldd.create_world { template = "village", idle = 60 }
end)

worldd.procedure("finish", {}, function()
  if worldd.world == "main" then worldd.refuse("this is no match") end
  worldd.drop_world()
end)

worldd.input { x = "f32" }

local villagers = query "mut Position, mut Heading"

function tick(_, number)
  local steps = number % 200
  for _, position, heading in villagers:each() do
    position.x = math.min(steps, 200 - steps) / 10
    heading.value = steps < 100 and 0 or 180
  end
  for player, input in worldd.inputs() do
    local position = get(player, "Position")
    position.x = position.x + math.max(-1, math.min(input.x, 1))
  end
end
