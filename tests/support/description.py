"""Holds real messages against what rpc.discover says of them."""

import functools

import fastjsonschema

MOST_BYTES = 20000  # Larger messages have only more of the same, and take long to check.


def closed(schema):
    """A later version may add keys to a result, but this one must describe all that it sends."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    more = {"additionalProperties": False} if "properties" in schema else {}
    return {**{key: closed(value) for key, value in schema.items()}, **more}


class Description:
    def __init__(self, document):
        self.methods = {method["name"]: method for method in document["methods"]}
        self.notifications = {each["name"]: each["schema"] for each in document["x-notifications"]}
        self.components = closed(document["components"])

    @functools.cache
    def validator(self, part, name):
        if part == "params":
            params = self.methods[name]["params"]
            schema = {"properties": {param["name"]: param["schema"] for param in params},
                      "required": [param["name"] for param in params if param["required"]]}
        elif part == "result":
            schema = self.methods[name]["result"]["schema"]
        else:
            schema = self.notifications[name] if part == "notification" else self.components["schemas"]["Error"]
        return fastjsonschema.compile({**closed(schema), "components": self.components})

    def check(self, part, name, value):
        try:
            self.validator(part, name)(value)
        except fastjsonschema.JsonSchemaValueException as error:
            raise AssertionError(f"rpc.discover is wrong about {name} {part}: {error.message}: {value}") from None

    def check_call(self, method, params, reply):
        """What the daemon took must be described too, or a typed client could not send it."""
        if "result" in reply:
            self.check("params", method, params)
            self.check("result", method, reply["result"])
            return
        error = reply["error"]
        self.check("error", "", error)
        if method in self.methods:
            listed = [(each["code"], kind) for each in self.methods[method]["errors"] for kind in each["data"]["kinds"]]
            assert (error["code"], error["data"]["kind"]) in listed, f"rpc.discover omits this of {method}: {error}"

    def check_notification(self, message):
        self.check("notification", message["method"], message.get("params", {}))
