-- The language server reports each line that is marked, and no other.
local moving = query "mut Position"
print(get(1, "Positon")) -- wrong
print(get(1, "Position").z) -- wrong
print(worldd.get(1, "Health").x) -- wrong
print(get(1, "Every").injected) -- wrong
get(1, "Position").z = 1 -- wrong
get(1, "Mood").value = "walk" -- wrong
get(1, "Odd").value = "q" -- wrong
print(resource("Score").green) -- wrong
print(resource "Frozen") -- wrong
print(worldd.past(1, "Position", 2.5).z) -- wrong
spawn { Positon = {} } -- wrong
spawn { Position = { z = 1 } } -- wrong
set(1, { Health = "full" }) -- wrong
remove(1, "Frozn") -- wrong
link(1, "Health", 2) -- wrong
define { name = "Mass", feilds = { kg = "f32" } } -- wrong
worldd.aftr(1, "boom") -- wrong
worldd.create_world { template = "match", idel = 60 } -- wrong
worldd.admit(function(join) return { entity = join.idenity } end) -- wrong
worldd.procedure("buy", {}, function(args) return args.itme end) -- wrong
worldd.procedure("new", { what = "u8" }, function(args) return args.what end)
for _, input in worldd.inputs() do print(input.fier) end -- wrong
for _, position in moving:each() do print(position.xx) end -- wrong
for _, position in moving:chunks() do print(position.xx) end -- wrong
for _ in moving:eech() do end -- wrong
