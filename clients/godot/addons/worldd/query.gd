# The little that a client must know of a query. The daemon checks everything else.
extends Reference

const Json := preload("json.gd")


# Whether it selects `*`, under which a lost slot loses its key instead of becoming null.
static func selects_all(query) -> bool:
	if query is String:
		return "*" in _terms(query)
	return query is Dictionary and Json.equal(query.get("select"), "*")


# Whether the query can name this region, as it must to resume there. Text has only circles.
static func can_hold(query, within: Dictionary) -> bool:
	return not query is String or (
			within.size() == 3 and within.has_all(["component", "center", "radius"]))


# The query that resumes a stream after the daemon has accepted a move to `within`.
static func with_region(query, within: Dictionary):
	if not query is String:
		var spec: Dictionary = query.duplicate() if query else {}
		spec["within"] = within
		return spec
	var terms := PoolStringArray()
	for term in _terms(query):
		if term != "" and not term.replace(" ", "").begins_with("within("):
			terms.append(term)
	var arguments := PoolStringArray([within["component"]])
	for value in Array(within["center"]) + [within["radius"]]:
		arguments.append(Json.number(value))
	terms.append("within(%s)" % arguments.join(", "))
	return terms.join(", ")


# Splits the text form at the commas outside of strings and brackets.
static func _terms(text: String) -> Array:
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
		elif character == "," and depth == 0:
			terms.append("")
			continue
		terms[-1] += character
	for index in terms.size():
		terms[index] = terms[index].strip_edges()
	return terms
