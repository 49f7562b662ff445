# Writing and comparing JSON values. Godot's own writer cuts numbers to six decimals and leaves
# control characters in strings; its `==` compares dictionaries by identity.
extends Reference

const _EXACT_INTEGERS := 1 << 53
const _LARGEST_SCALED := 1.797693134862315e108  # Times 1e200. Any more may round to infinity.

var problem := ""  # Why the last `encode` failed, or "".


func encode(value) -> String:
	problem = ""
	return _value(value)


static func equal(left, right) -> bool:
	if typeof(left) != typeof(right):
		return false
	if left is Dictionary:
		return left.size() == right.size() and right.has_all(left.keys()) \
				and _items_equal(left, right, left.keys())
	if left is Array:
		return left.size() == right.size() and _items_equal(left, right, range(left.size()))
	return left == right


static func _items_equal(left, right, keys: Array) -> bool:
	for key in keys:
		if not equal(left[key], right[key]):
			return false
	return true


static func number(value: float) -> String:
	if is_nan(value):
		return '"NaN"'
	if is_inf(value):
		return '"Infinity"' if value > 0 else '"-Infinity"'
	# Godot prints at most 16 decimals, so a small number needs an exponent to keep its digits.
	var exponent := 0
	if value != 0 and abs(value) < 0.1:
		exponent = int(floor(log(abs(value)) / log(10)))
		exponent = int(max(exponent, -308))  # Or the power would overflow.
		value *= pow(10, -exponent)
	elif abs(value) >= 1e200:  # It would not fit Godot's buffer for digits.
		exponent = 200
		value /= pow(10, exponent)
		if abs(value) > _LARGEST_SCALED:  # Godot 3.2's `clamp` has only single precision.
			value = sign(value) * _LARGEST_SCALED
	var digits := ("%.16f" % value).rstrip("0").rstrip(".")
	return digits if exponent == 0 else "%se%d" % [digits, exponent]


func _value(value) -> String:
	match typeof(value):
		TYPE_REAL:
			return number(value)
		TYPE_INT:
			var exact: bool = value > -_EXACT_INTEGERS and value < _EXACT_INTEGERS
			return str(value) if exact else '"%s"' % str(value)
		TYPE_STRING:
			return _string(value)
		TYPE_BOOL:
			return "true" if value else "false"
		TYPE_NIL:
			return "null"
		TYPE_DICTIONARY:
			var members := []
			for key in value:
				members.append(_string(str(key)) + ":" + _value(value[key]))
			return "{" + PoolStringArray(members).join(",") + "}"
		TYPE_VECTOR2:
			return _value({"x": value.x, "y": value.y})
		TYPE_VECTOR3:
			return _value({"x": value.x, "y": value.y, "z": value.z})
		TYPE_ARRAY, TYPE_RAW_ARRAY, TYPE_INT_ARRAY, TYPE_REAL_ARRAY, TYPE_STRING_ARRAY:
			var items := []
			for item in value:
				items.append(_value(item))
			return "[" + PoolStringArray(items).join(",") + "]"
	problem = "the value %s cannot be sent as JSON" % str(value)
	return "null"


func _string(text: String) -> String:
	text = text.replace("\\", "\\\\").replace('"', '\\"')
	if text.strip_escapes() != text:
		for code in range(1, 0x20):
			text = text.replace(char(code), "\\u%04x" % code)
		if text.strip_escapes() != text:
			text = _escape_nuls(text)
	return '"' + text + '"'


# A `json` value that was received may hold U+0000, but `char(0)` is empty.
func _escape_nuls(text: String) -> String:
	var pieces := PoolStringArray()
	for index in text.length():
		pieces.append(text[index] if text.ord_at(index) != 0 else "\\u0000")
	return pieces.join("")
