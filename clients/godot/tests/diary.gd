# A scene's script that notes what it is told.
extends Node

var entries := []


func _entity_added(entity, data):
	entries.append(["added", entity, data.Health])


func _entity_changed(entity, data):
	entries.append(["changed", entity, data.Health])


func _entity_removed(entity):
	entries.append(["removed", entity])
