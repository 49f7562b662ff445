define { name = "Op", type = "u32" }

on("welcome", function()
  spawn { Op = worldd.args }
end)
