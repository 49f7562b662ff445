# Applies frames to the groups of an aggregate stream, and says what each did.
extends Reference

const Json := preload("json.gd")

var values := {}  # From key to values. Godot looks an array up by its items.


# A dictionary tells 1 from 1.0, and every number in a frame is a float.
func find(key: Array):
	var exact := []
	for item in key:
		exact.append(float(item) if item is int else item)
	return values.get(exact)


# Takes parts as the mirror does. Returns the keys of the groups that are new, differ or have gone.
func apply(parts: Array) -> Array:
	var before := {}  # Of each group that is touched: its values, or null.
	for part in parts:
		if part.get("reset", false):
			for key in values.keys():
				_write(key, null, before)
		for group in part.get("groups", []):
			_write(group["key"], group["values"], before)
	var changed := []
	for key in before:
		if not Json.equal(before[key], values.get(key)):
			changed.append(key)
	return changed


func _write(key: Array, new_values, before: Dictionary) -> void:
	if not before.has(key):
		before[key] = values.get(key)
	if new_values == null:
		var _was_there := values.erase(key)
	else:
		values[key] = new_values
