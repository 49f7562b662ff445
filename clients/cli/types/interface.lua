-- The script interface. What is nil only in cases that a script foresees, such as the result of
-- `get`, is typed as present, as a table's items are.

---An id, a `Name` or a handle.
---@alias worldd.Entity integer|string

---@alias worldd.Type "bool"|"i8"|"i16"|"i32"|"i64"|"u8"|"u16"|"u32"|"u64"|"f32"|"f64"|"string"|"enum"|"entity"|"json"|string

---@class worldd.Field
---@field type worldd.Type Or a list of bools or numbers, such as `f32[3]`.
---@field values? string[] Of an enum.
---@field default? any
---@field [string] "no such key"

---@class worldd.Argument: worldd.Field
---@field optional? boolean It may be left out, and then has its type's own default.

---A marker, unless it has `fields`, `type` or `relation`.
---@class worldd.Definition
---@field name string
---@field fields? table<string, worldd.Type|worldd.Field> Of a record. They go in alphabetical order.
---@field type? worldd.Type|worldd.Field Of a single value.
---@field values? string[] If that is an enum.
---@field default? any Of a single value.
---@field relation? { many?: boolean, acyclic?: boolean, cascade?: boolean }
---@field extend? boolean Adds the fields and enum values that the world's definition lacks.
---@field [string] "no such key"

---A ball with `radius`, a box with `min` and `max`, or a polygon.
---@class worldd.Region
---@field component world.ComponentName
---@field center? number[]
---@field around? worldd.Entity In place of `center`.
---@field radius? number
---@field min? number[]
---@field max? number[]
---@field polygon? table
---@field geo? boolean On the globe, with the radius in metres.
---@field axes? string[] The fields that hold the coordinates.
---@field [string] "no such key"

---@class worldd.Ranking
---@field order? table[] Such as `{ { "Stats.hp", "desc" } }`.
---@field offset? integer
---@field limit? integer
---@field [string] "no such key"

---@class worldd.Aggregate
---@field by? string[] The paths to group by.
---@field values? table<string, string[]> Such as `{ n = { "count" }, mean = { "avg", "Health" } }`.
---@field [string] "no such key"

---@class worldd.Group
---@field key any[]
---@field values table<string, any>

---@class worldd.Join
---@field identity string `guest:` or `user:` and an id, which is the same in every world.
---@field entity? integer The one that this identity was given last time, if it lives.
---@field data any What the client sent. Check it.
---@field claims any All that a JSON Web Token says.

---The params of `auth.issue`.
---@class worldd.Rights
---@field entity worldd.Entity The player's own.
---@field read? world.ComponentName[] The components and resources that it may read.
---@field write? world.ComponentName[] Those that it may write on its own entity.
---@field emit? string[] The events that it may emit.
---@field listen? string[] The events that it may hear.
---@field call? string[] The procedures that it may call.
---@field sees? string|table A query. It sees only the matches, and its own entity.
---@field read_where? table<world.ComponentName, string|table> It reads each on the matches only.
---@field scope? worldd.Region It sees nothing outside.
---@field ttl? number Seconds until it must join again.
---@field stored? boolean The rights outlive a restart.
---@field past? number Seconds of the past that it may ask for.
---@field [string] "no such key"

---@class worldd.NewWorld
---@field template string
---@field world? string Its name; by default the template's, and 16 random digits.
---@field args? any What its scripts read as `worldd.args`.
---@field seed? integer For `math.random`.
---@field rate? number Ticks a second.
---@field dt? number Seconds that systems see pass in a tick.
---@field retain? number Seconds of its past that are kept.
---@field idle? number Seconds without a player after which it is dropped.
---@field sleep? boolean Without a player it stops ticking.
---@field stored? boolean False keeps it in memory only.
---@field [string] "no such key"

---@alias worldd.Loop fun(): (entity: integer, ...: world.Slot)

---@class worldd.Query
local Query = {}

---Loops over the entity and then its slots. You may spawn and despawn inside the loop.
---@return worldd.Loop
function Query:each() end

---Loops faster, over up to 256 entities at a time. Each field of a slot is an array.
---@return fun(): (entities: integer[], ...: world.Chunk)
function Query:chunks() end

---Loops over the matches that lie so near a component's value.
---@param position table
---@param radius number
---@param tick? number Where they were then; it needs `worldd.rewind`.
---@return worldd.Loop
function Query:near(position, radius, tick) end

---Loops over the matches that lie nearest to a component's value, nearest first.
---@param position table
---@param count integer
---@return worldd.Loop
function Query:nearest(position, count) end

---Loops over the matches in a region.
---@param region worldd.Region
---@return worldd.Loop
function Query:within(region) end

---Loops over the matches in an order.
---@param ranking worldd.Ranking
---@return worldd.Loop
function Query:ranked(ranking) end

---Gives figures for groups of the matches.
---@param aggregate worldd.Aggregate
---@return worldd.Group[]
function Query:aggregate(aggregate) end

---Counts the matches.
---@return integer
function Query:count() end

---@class worldd
---@field world string This world's name.
---@field args any What this world was created with, or nil.
worldd = {}

---Defines a component. Defining the same again is fine.
---@param definition worldd.Definition
function worldd.define(definition) end

---Declares a query, at the top level.
---@param query string|table Such as `"mut Position, Velocity"`, or a spec.
---@return worldd.Query
function worldd.query(query) end

---Gives a resource, writable. One that was unset is set to its defaults.
---@param name world.ResourceName
---@return any
function worldd.resource(name) end

---Declares a handler of an event, at the top level. `from` is a player's entity, or nil. `world` is
---the sender of a message.
---@param name "_connected"|"_disconnected"|string
---@param handler fun(data: any, from: integer, world?: string)
---@param options? { isolate?: boolean } With `isolate`, an error undoes only that call.
function worldd.on(name, handler, options) end

---Emits an event.
---@param name string
---@param data? any
---@param to? worldd.Entity[] The players that hear it; by default all.
function worldd.emit(name, data, to) end

---Makes an entity. Fields that are left out take their defaults.
---@param components? world.Patch
---@return integer entity
function worldd.spawn(components) end

---Deletes an entity.
---@param entity worldd.Entity
---@return boolean was_alive
function worldd.despawn(entity) end

---Gives an entity's id, or nil if it is not alive.
---@param entity? worldd.Entity
---@return integer?
function worldd.find(entity) end

---Gives a component's value, writable, or `true` for a marker. It is nil if the entity or the
---component is missing.
---@param entity worldd.Entity
---@param component world.ComponentName
---@return any
function worldd.get(entity, component) end

---Adds missing components, writes the fields given, and keeps the rest.
---@param entity worldd.Entity
---@param components world.Patch
function worldd.set(entity, components) end

---Removes a component.
---@param entity worldd.Entity
---@param component world.ComponentName
function worldd.remove(entity, component) end

---Adds a target, or replaces the one of a single relation.
---@param entity worldd.Entity
---@param relation world.RelationName
---@param target worldd.Entity
function worldd.link(entity, relation, target) end

---Takes a target away, and the relation with the last.
---@param entity worldd.Entity
---@param relation world.RelationName
---@param target worldd.Entity
function worldd.unlink(entity, relation, target) end

---Makes a table that is `[]` in JSON while it is empty. A plain one is `{}`.
---@return any[]
function worldd.list() end

---Writes to the daemon's log, up to 100 lines a tick.
---@param ... any
function worldd.print(...) end

---Declares a procedure, at the top level. `from` is the calling player's entity, or nil.
---@param name string
---@param args table<string, worldd.Type|worldd.Argument>
---@param run fun(args: any, from: integer): any
function worldd.procedure(name, args, run) end

---Refuses a call or a join, and undoes what it wrote. It does not return.
---@param message string
---@param detail? any
---@return any
function worldd.refuse(message, detail) end

---Gives the world's time in seconds: the sum of its ticks' `dt`.
---@return number
function worldd.time() end

---Gives the seconds since 1970. It stays the same throughout a tick or a call.
---@return number
function worldd.now() end

---Emits an event later.
---@param seconds number
---@param name string
---@param data? any
---@return integer timer
function worldd.after(seconds, name, data) end

---Cancels a timer.
---@param timer? integer
---@return boolean was_waiting
function worldd.cancel(timer) end

---Despawns an entity later, in place of any earlier ttl.
---@param entity worldd.Entity
---@param seconds? number nil clears it.
function worldd.ttl(entity, seconds) end

---Lets players join, at the top level. The function returns their rights, or refuses.
---@param admit fun(join: worldd.Join): worldd.Rights
function worldd.admit(admit) end

---Ends a player's tokens and connections.
---@param entity worldd.Entity
function worldd.kick(entity) end

---Makes a world from a template.
---@param options worldd.NewWorld
---@return string name
function worldd.create_world(options) end

---Drops this world, after this tick or call.
function worldd.drop_world() end

---Emits an event in another world.
---@param world string
---@param name string
---@param data? any
---@return boolean exists
function worldd.send(world, name, data) end

---Declares the fields of a player's input, at the top level.
---@param fields table<string, worldd.Type|worldd.Argument>
function worldd.input(fields) end

---Loops over this tick's inputs. `seen` is the tick that the player was looking at.
---@return fun(): (player: integer, input: world.Input, seen: number?)
function worldd.inputs() end

---Keeps a component's recent values for `worldd.past` and `near`, at the top level.
---@param component world.ComponentName
---@param seconds number At most 60.
function worldd.rewind(component, seconds) end

---Gives a copy of a component as of the end of a tick, or nil if the entity had none.
---@param entity worldd.Entity
---@param component world.ComponentName
---@param tick? number It may have a fraction; nil is now.
---@return any
function worldd.past(entity, component, tick) end

define = worldd.define
query = worldd.query
resource = worldd.resource
on = worldd.on
emit = worldd.emit
spawn = worldd.spawn
despawn = worldd.despawn
find = worldd.find
get = worldd.get
set = worldd.set
remove = worldd.remove
link = worldd.link
unlink = worldd.unlink
list = worldd.list

---A script may define this. It runs in each tick, after the handlers.
---@param dt number Seconds.
---@param number integer The tick's.
function tick(dt, number) end
