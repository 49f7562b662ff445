-- The template of the worlds in cluster.py. All that happens leaves a Mark, which is counted at the
-- end. A world whose args name a maker was made by `make`.
define { name = "Mark", fields = { kind = "string", op = "u32", number = "u32", text = "string" } }
define { name = "Books", fields = { left = "i32", right = "i32", heard = "u32" } }
define { name = "Code", fields = { version = "u32", setbacks = "u32" } }
define { name = "Sent", fields = { a = "u32", b = "u32", c = "u32" } }
define { name = "Guest" }
define { name = "Ballast", type = "string" }

local books, sent, args = resource "Books", resource "Sent", worldd.args
local code = resource "Code"
local version = 1 -- A reload makes it 2.

local function mark(kind, op, number, text)
  if version < code.version then code.setbacks = code.setbacks + 1 end
  code.version = version
  return spawn { Mark = { kind = kind, op = op, number = number or 0, text = text or "" } }
end

worldd.procedure("transfer", { op = "u32", amount = "u32" }, function(call)
  books.left, books.right = books.left - call.amount, books.right + call.amount
  return mark("transfer", call.op, call.amount)
end)

worldd.procedure("ring", { op = "u32", seconds = "f64" }, function(call)
  worldd.after(call.seconds, "rang", call.op)
  return mark("ring", call.op)
end)
on("rang", function(op) mark("rang", op) end)

worldd.procedure("tell", { op = "u32", to = "string" }, function(call)
  sent[call.to] = sent[call.to] + 1
  assert(worldd.send(call.to, "number", { op = call.op, number = sent[call.to] }))
  return mark("tell", call.op, sent[call.to], call.to)
end)

-- The text is the sender, and the place among all that this world has heard.
on("number", function(data, _, sender)
  books.heard = books.heard + 1
  mark("heard", data.op, data.number, sender .. " " .. books.heard)
end)

worldd.procedure("make", { op = "u32", name = "string", life = "f64" }, function(call)
  local is_made, name = pcall(worldd.create_world, {
    template = "bank", world = call.name ~= "" and call.name or nil, rate = 5,
    args = { op = call.op, maker = worldd.world, life = call.life },
  })
  if not is_made then worldd.refuse(tostring(name)) end
  assert(worldd.send(name, "greeting", 1) and worldd.send(name, "greeting", 2))
  return mark("make", call.op, call.life < 0 and 0 or 1, name)
end)

local function answer(number)
  assert(worldd.send(args.maker, "number", { op = args.op, number = number }))
end

on("greeting", function(number)
  answer(number)
  if number == 2 and args.life >= 0 then worldd.after(args.life, "end") end
end)

on("end", function()
  answer(3)
  worldd.drop_world()
end)

worldd.procedure("meddle", { with = "string" }, function(call)
  worldd.send(call.with, "nothing")
  local options = { template = "bank", rate = 5, args = { stray = true } }
  local is_made, why = pcall(worldd.create_world, options)
  if not is_made then worldd.refuse(tostring(why)) end
end)

function tick()
  if args and args.stray and worldd.time() > 1 then
    worldd.send("x", "nothing")
    worldd.drop_world()
  end
end

worldd.admit(function(join)
  local entity = join.entity or spawn { Guest = true }
  return { entity = entity, read = { "Mark" }, call = { "transfer" } }
end)
