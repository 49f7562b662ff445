-- Flies each aircraft along a great circle. On landing, it takes one of that airport's routes.
local EARTH_KM, KM_PER_SECOND = 6371.0088, 0.25
local sin, cos, atan, rad, deg = math.sin, math.cos, math.atan, math.rad, math.deg

define { name = "Place", fields = { lon = "f64", lat = "f64" } }
define {
  name = "Airport",
  fields = {
    code = "string", title = "string", city = "string", country = "string", routes = "u32",
  },
}
define { name = "Routes", relation = { many = true } } -- From an airport to those that it serves.
define { name = "Flight", fields = { from = "entity", to = "entity", country = "string" } }
define { name = "Course", fields = { heading = "f64", km = "f64" } } -- What is left to fly.

local boarding = query "mut Flight, !Place"
local flying = query "mut Flight, mut Place, mut Course"

-- The heading at `place` of the shortest way to `goal`, and that way's length.
local function aim(place, goal)
  local here, there, across = rad(place.lat), rad(goal.lat), rad(goal.lon - place.lon)
  local east = cos(there) * sin(across)
  local north = cos(here) * sin(there) - sin(here) * cos(there) * cos(across)
  local up = sin(here) * sin(there) + cos(here) * cos(there) * cos(across)
  return deg(atan(east, north)), EARTH_KM * atan(math.sqrt(east ^ 2 + north ^ 2), up)
end

-- Where one comes to from `place`. This form holds at the poles too.
local function advance(place, heading, km)
  local here, turn, arc = rad(place.lat), rad(heading), km / EARTH_KM
  local x = cos(here) * cos(arc) - sin(here) * sin(arc) * cos(turn)
  local y = sin(arc) * sin(turn)
  local z = sin(here) * cos(arc) + cos(here) * sin(arc) * cos(turn)
  return (place.lon + deg(atan(y, x)) + 180) % 360 - 180, deg(atan(z, math.sqrt(x ^ 2 + y ^ 2)))
end

-- A new aircraft starts somewhere along its route, so that the sky is full at once.
local function board(entity, flight)
  local start = get(flight.from, "Place")
  local heading, km = aim(start, get(flight.to, "Place"))
  local lon, lat = advance(start, heading, km * math.random())
  flight.country = get(flight.to, "Airport").country
  set(entity, { Place = { lon = lon, lat = lat }, Course = {} })
end

local function turn_around(flight)
  local routes = get(flight.to, "Routes")
  local choices = routes and routes.value or { flight.from }
  flight.from, flight.to = flight.to, choices[math.random(#choices)]
  flight.country = get(flight.to, "Airport").country
end

local function fly(flight, place, course, step_km)
  local heading, km = aim(place, get(flight.to, "Place"))
  place.lon, place.lat = advance(place, heading, math.min(step_km, km))
  if km <= step_km then turn_around(flight) end
  course.heading, course.km = aim(place, get(flight.to, "Place"))
end

-- A flight goes with either of its airports.
local function is_cancelled(entity, flight)
  if find(flight.from) and find(flight.to) then return false end
  despawn(entity)
  return true
end

function tick(dt)
  for entity, flight in boarding:each() do
    if not is_cancelled(entity, flight) then board(entity, flight) end
  end
  for entity, flight, place, course in flying:each() do
    if not is_cancelled(entity, flight) then fly(flight, place, course, KM_PER_SECOND * dt) end
  end
end
