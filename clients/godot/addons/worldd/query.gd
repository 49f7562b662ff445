# The little that a client must know of a query. The daemon checks everything else.
extends Reference

const Json := preload("json.gd")


# Whether it selects `*`, under which a lost slot loses its key instead of becoming null.
static func selects_all(query) -> bool:
	if query is String:
		return "*" in _split(query, ",")
	return query is Dictionary and Json.equal(query.get("select"), "*")


# Whether the query can name this region, as it must to resume there. Text has only circles.
static func can_hold(query, within: Dictionary) -> bool:
	return not query is String or (
			within.size() == (4 if within.has("geo") else 3)
			and within.has_all(["component", "radius"])
			and (within.has("center") or within.has("around")))


# The query that resumes a stream after the daemon has accepted a move to `within`. If it cannot
# hold that, its region shrinks to a point: the old one may be large, or around an entity that has
# gone.
static func with_region(query, within: Dictionary):
	if not query is String:
		var spec: Dictionary = query.duplicate() if query else {}
		spec["within"] = within
		return spec
	var terms := PoolStringArray()
	for term in _split(query, ","):
		if _is_region(term) and not can_hold(query, within):
			terms.append(term.split(",")[0] + ", 0, 0, 0)")
		elif term != "" and not _is_region(term):
			terms.append(term)
	if can_hold(query, within):
		terms.append(_spell(within))
	return terms.join(", ")


# Whether this is the region that a stream can move, which one among alternatives is not.
static func _is_region(term: String) -> bool:
	return "(" in term and term.split("(")[0].strip_edges() in ["within", "within_geo"] \
			and _split(term, "|").size() == 1


static func _spell(within: Dictionary) -> String:
	var arguments := PoolStringArray([within["component"]])
	var place := Array(within["center"]) if within.has("center") else [within["around"]]
	for value in place + [within["radius"]]:
		arguments.append("$self" if Json.equal(value, "$self") else Json.new().encode(value))
	return "%s(%s)" % ["within_geo" if within.get("geo") else "within", arguments.join(", ")]


# Splits the text form at a separator, where it is outside of strings and brackets.
static func _split(text: String, separator: String) -> Array:
	var terms := [""]
	var depth := 0
	var quoted := false
	var escaped := false
	for character in text:
		if quoted:
			quoted = escaped or character != '"'
			escaped = not escaped and character == "\\"
		elif character == '"':
			quoted = true
		elif character in "([":
			depth += 1
		elif character in ")]":
			depth -= 1
		elif character == separator and depth == 0:
			terms.append("")
			continue
		terms[-1] += character
	for index in terms.size():
		terms[index] = terms[index].strip_edges()
	return terms
