define { name = "Op", type = "u32" }
define { name = "Room", type = "string" }

worldd.procedure("open", { op = "u32" }, function(args)
  local name = args.op % 2 == 0 and "room-" .. args.op or nil
  local room = worldd.create_world {
    template = "room", world = name, args = args.op, rate = 10, sleep = true,
  }
  assert(worldd.send(room, "welcome"), "no such world")
  return { entity = spawn { Op = args.op, Room = room }, room = room }
end)
