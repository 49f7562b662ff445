-- The rules of Shoal. Save this file while the game runs, and it changes.
local SPEED, DASH_SPEED, REACH = 260, 900, 32
local DASH_SECONDS, REST_SECONDS, ROUND_SECONDS, ABSENT_SECONDS = 0.35, 1.5, 60, 120

define { name = "Diver", fields = { nick = "string", hue = "u16", score = "u32" } }
define { name = "Steering", fields = { x = "f32", y = "f32" } }
define {
  name = "Body", -- `dashed` and `idle` are the seconds since its last dash and its last steering.
  fields = { x_speed = "f32", y_speed = "f32", dashed = "f32", idle = "f32" },
}
define { name = "Coin", type = "u8" }
define { name = "Round", fields = { elapsed = "f64" } }
define { name = "Board", fields = { seconds = "u16", leaders = "json", tick = "f64" } }

local arena, round, board = resource "Arena", resource "Round", resource "Board"
local divers = query "mut Position, mut Body, mut Diver, Steering, Crowd"

-- Arriving and leaving.
local newcomers = query "+Diver, !Body"
local active = query "mut Body, changed(Steering)"

local function inside(value) return math.max(0, math.min(value, arena.size)) end

local function scatter(x, y, spread)
  local function about(value) return inside(value + (math.random() - 0.5) * spread) end
  return { x = about(x), y = about(y) }
end

local function start(entity)
  local spread = math.min(400 * math.sqrt(divers:count()), arena.size)
  local place = scatter(arena.size / 2, arena.size / 2, spread)
  set(entity, { Position = place, Body = { dashed = REST_SECONDS }, Steering = {}, Crowd = 0 })
end

local function attend(dt)
  for entity in newcomers:each() do start(entity) end
  for _, body in active:each() do body.idle = 0 end
  for entity, _, body in divers:each() do
    body.idle = body.idle + dt
    if body.idle > ABSENT_SECONDS then despawn(entity) end
  end
end

-- Swimming. A player chooses these numbers, so anything but a direction counts as none.
local function direction(x, y)
  if type(x) ~= "number" or type(y) ~= "number" then return 0, 0 end
  local length = math.sqrt(x ^ 2 + y ^ 2)
  if length ~= length or length == math.huge then return 0, 0 end
  return x / math.max(length, 1), y / math.max(length, 1)
end

local function swim(position, body, steering, crowd, dt)
  local x, y = direction(steering.x, steering.y)
  local speed = body.idle < 3 and SPEED / (1 + crowd.value / 4) or 0
  local grip = math.min(5 * dt, 1)
  body.x_speed = body.x_speed + (x * speed - body.x_speed) * grip
  body.y_speed = body.y_speed + (y * speed - body.y_speed) * grip
  body.dashed = body.dashed + dt
  position.x = inside(position.x + body.x_speed * dt)
  position.y = inside(position.y + body.y_speed * dt)
end

-- Coins.
local coins = query "Position, Coin"

local function collect(entity, position, diver)
  for coin, place, worth in coins:near(position, REACH) do
    diver.score = diver.score + worth.value
    emit("scored", { x = place.x, y = place.y, points = worth.value }, { entity })
    despawn(coin)
  end
end

local function mint()
  for _ = 1, math.min(arena.size ^ 2 // 40000 - coins:count(), 100) do
    local place = scatter(arena.size / 2, arena.size / 2, arena.size)
    spawn { Position = place, Coin = math.random(10) == 1 and 5 or 1 }
  end
end

-- Dashing into a rival spills its coins.
on("dash", function(data, from)
  local body = from and get(from, "Body")
  if not body or body.dashed < REST_SECONDS or type(data) ~= "table" then return end
  local x, y = direction(data.x, data.y)
  body.x_speed, body.y_speed, body.dashed = x * DASH_SPEED, y * DASH_SPEED, 0
end, { isolate = true })

local function ram(entity, position, body)
  for rival, place, rival_body, diver in divers:near(position, 1.5 * REACH) do
    if rival ~= entity then
      local lost = math.min(diver.score, 5)
      diver.score = diver.score - lost
      for _ = 1, lost do spawn { Position = scatter(place.x, place.y, 300), Coin = 1 } end
      emit("scored", { x = place.x, y = place.y, points = -lost }, { entity, rival })
      rival_body.x_speed, rival_body.y_speed = body.x_speed, body.y_speed
      body.dashed = DASH_SECONDS
      return
    end
  end
end

-- Rounds. A player sees only who is near, so the leaders go into a resource.
local function rank()
  local all = {}
  for entity, _, _, diver in divers:each() do
    all[#all + 1] = { entity = entity, nick = diver.nick, hue = diver.hue, score = diver.score }
  end
  table.sort(all, function(a, b)
    return a.score > b.score or a.score == b.score and a.entity < b.entity
  end)
  return table.move(all, 1, 5, 1, {})
end

local function referee(dt, number)
  round.elapsed = round.elapsed + dt
  if round.elapsed >= ROUND_SECONDS then
    round.elapsed = 0
    emit("won", rank()[1])
    for _, _, _, diver in divers:each() do diver.score = 0 end
  end
  if number % 6 == 0 then
    board.seconds, board.leaders = math.ceil(ROUND_SECONDS - round.elapsed), rank()
    board.tick = number -- Tells the pages that the rules still run.
  end
end

function tick(dt, number)
  attend(dt)
  for entity, position, body, diver, steering, crowd in divers:each() do
    swim(position, body, steering, crowd, dt)
    collect(entity, position, diver)
    if body.dashed < DASH_SECONDS then ram(entity, position, body) end
  end
  mint()
  referee(dt, number)
end
