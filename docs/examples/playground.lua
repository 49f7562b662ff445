-- The small world that the examples of the JavaScript, netcode, Python and inspector pages use.

define { name = "Position", fields = { x = "f32", y = "f32" } }
define { name = "Sprite", type = "string" }
define { name = "Health", type = "i32" }
define { name = "Team", type = "string" }
define { name = "Gold", type = "u32" }
define { name = "Age", type = "u32" } -- In ticks.

if not find("drone") then
  spawn { Name = "ann", Team = "red", Health = 80, Position = { x = 0, y = 0 } }
  spawn { Name = "bob", Team = "red", Health = 90, Position = { x = 30, y = 40 } }
  spawn { Name = "cat", Team = "blue", Health = 100, Position = { x = -60, y = 80 } }
  spawn { Name = "drone", Sprite = "drone.png", Age = 0, Position = { x = 150, y = 0 } }
end

worldd.admit(function(join)
  return {
    entity = join.entity or spawn { Gold = 100, Position = {} },
    read = { "Position", "Sprite", "Gold" },
    call = { "buy", "play" },
  }
end)

worldd.procedure("buy", { item = "string" }, function(_, from)
  local gold, price = get(from, "Gold"), 60
  if gold.value < price then worldd.refuse("not enough gold", { short = price - gold.value }) end
  gold.value = gold.value - price
  return { left = gold.value }
end)

worldd.procedure("play", {}, function()
  return worldd.create_world { template = "playground", idle = 60 }
end)

local function fly(dt)
  local drone = find("drone")
  if not drone then return end
  local age, position = get(drone, "Age"), get(drone, "Position")
  age.value = age.value + 1
  position.x, position.y = 150 * math.cos(age.value * dt), 150 * math.sin(age.value * dt)
end

worldd.input { x = "f32", y = "f32" }

local function walk(dt)
  for player, input in worldd.inputs() do
    local position = get(player, "Position")
    local length = math.max(math.sqrt(input.x * input.x + input.y * input.y), 1)
    position.x = position.x + input.x / length * 200 * dt
    position.y = position.y + input.y / length * 200 * dt
  end
end

function tick(dt)
  fly(dt)
  walk(dt)
end
