# Applies frames to a query's rows, and says what each did.
extends Reference

const Json := preload("json.gd")

var rows := {}  # From entity id to data. A row stays the same dictionary while its entity stays.
var resources := {}

var _null_deletes: bool


func _init(null_deletes: bool) -> void:
	_null_deletes = null_deletes


# Takes the parts of one frame. Returns the dictionary that a stream's `frame` signal carries.
func apply(parts: Array) -> Dictionary:
	var frame := {
		"tick": int(parts[0]["tick"]), "reset": parts[0].get("reset", false), "skipped": 0,
		"added": [], "changed": [], "removed": [], "despawned": [],
	}
	if frame["reset"]:
		resources.clear()
		_reset(parts, frame)
	else:
		_patch(parts, frame)
	for part in parts:
		frame["skipped"] = int(part.get("skipped", frame["skipped"]))
		for key in part.get("resources", {}):
			resources[key] = part["resources"][key]
			if resources[key] == null:
				var _was_there := resources.erase(key)
	return frame


func _patch(parts: Array, frame: Dictionary) -> void:
	var removed := {}
	for part in parts:
		# A lifecycle stream may name entities that it never showed, so what counts as added or
		# removed is decided by what is held.
		for id in part.get("removed", []):
			if rows.erase(int(id)):
				removed[int(id)] = true
		for row in part.get("added", []) + part.get("changed", []):
			var entity := int(row["entity"])
			var data: Dictionary = row.get("data", {})
			if not rows.has(entity):
				rows[entity] = {}
				frame["added"].append(entity)
			else:
				frame["changed"].append(entity)
			_merge(rows[entity], data)
	frame["removed"] = removed.keys()
	for part in parts:
		for id in part.get("despawned", []):
			if removed.has(int(id)):
				frame["despawned"].append(int(id))


func _merge(held: Dictionary, data: Dictionary) -> void:
	for slot in data:
		held[slot] = data[slot]
		if _null_deletes and data[slot] == null:
			var _was_there := held.erase(slot)


func _reset(parts: Array, frame: Dictionary) -> void:
	var unseen := rows.duplicate()
	for part in parts:
		for row in part.get("added", []):
			var entity := int(row["entity"])
			var data: Dictionary = row.get("data", {})
			if not unseen.erase(entity):
				rows[entity] = data
				frame["added"].append(entity)
			elif not Json.equal(rows[entity], data):
				rows[entity].clear()
				_merge(rows[entity], data)
				frame["changed"].append(entity)
	frame["removed"] = unseen.keys()
	for entity in unseen:
		var _was_there := rows.erase(entity)
