-- Each call leaves an entity with its number in Op, and its place in this world's order in `turn`.
define { name = "Op", type = "u32" }
define { name = "Turn", type = "u32" }
define { name = "Gold", type = "u32" }
define {
  name = "Transfer",
  fields = { payer = "string", payee = "string", amount = "u32", turn = "u32" },
}
define { name = "Sent", fields = { to = "string", turn = "u32" } }
define { name = "Received", fields = { sender = "string", number = "u32", turn = "u32" } }

local turn = resource "Turn"

local function next_turn()
  turn.value = turn.value + 1
  return turn.value
end

local TRANSFER = { op = "u32", payer = "string", payee = "string", amount = "u32" }

worldd.procedure("transfer", TRANSFER, function(args)
  local payer, payee = get(args.payer, "Gold"), get(args.payee, "Gold")
  local transfer = { payer = args.payer, payee = args.payee, amount = args.amount }
  transfer.turn = next_turn()
  local entity = spawn { Op = args.op, Transfer = transfer }
  if payer.value < args.amount then worldd.refuse("not enough gold") end
  payer.value = payer.value - args.amount
  payee.value = payee.value + args.amount
  return { entity = entity, turn = transfer.turn }
end)

worldd.procedure("send", { op = "u32", to = "string" }, function(args)
  local number = next_turn()
  assert(worldd.send(args.to, "numbered", { op = args.op, number = number }), "no such world")
  return { entity = spawn { Op = args.op, Sent = { to = args.to, turn = number } }, turn = number }
end)

on("numbered", function(data, _, sender)
  spawn { Op = data.op, Received = { sender = sender, number = data.number, turn = next_turn() } }
end)
