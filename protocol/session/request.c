#include "protocol/session/request.h"

wd_status check_message(Failure *failure, const JsonDocument *document, const Json *root,
                        const char *text) {
    if (!root) {
        TextPlace place = text_place(text, document->problem_offset);
        fail(failure, NULL, WD_PARSE_ERROR, "not JSON: expected %s at line %zu, column %zu",
             document->problem, place.line, place.column);
        failure->place = place;
        return WD_PARSE_ERROR;
    }
    if (document->depth > MAX_NESTING) {
        return fail(failure, NULL, WD_LIMIT_EXCEEDED, "a message nests at most %d deep",
                    MAX_NESTING);
    }
    if (root->type == JSON_ARRAY && root->size > MAX_CALLS) {
        return fail(failure, NULL, WD_LIMIT_EXCEEDED, "a batch has at most %d calls", MAX_CALLS);
    }
    if (root->type == JSON_ARRAY && !root->size) {
        return fail(failure, NULL, WD_INVALID_REQUEST, "a batch needs at least one call");
    }
    return WD_OK;
}

const Json *salvage_id(const Json *root) {
    const Json *id = root ? json_member(root, "id") : NULL;
    return id && (id->type == JSON_NUMBER || id->type == JSON_STRING) ? id : NULL;
}

wd_status read_request(Failure *failure, Request *request) {
    const Json *message = request->message;
    if (message->type != JSON_OBJECT) {
        return fail(failure, NULL, WD_INVALID_REQUEST, "a request is an object, not %s",
                    json_type_name(message->type));
    }
    const Json *version = NULL, *odd = NULL;
    json_each_key (key, message) {
        const Json **member = json_is(key, "jsonrpc")  ? &version
                              : json_is(key, "id")     ? &request->id
                              : json_is(key, "method") ? &request->method
                              : json_is(key, "params") ? &request->params
                                                       : NULL;
        if (member && !key->repeated) {
            *member = key + 1;
        } else {
            odd = key;
        }
    }
    if (request->id && !((IS_NULL | IS_NUMBER | IS_STRING) >> request->id->type & 1)) {
        request->id = NULL;
        return fail(failure, NULL, WD_INVALID_REQUEST, "an id is a string, a number or null");
    }
    if (odd) {
        return fail(failure, NULL, WD_INVALID_REQUEST, "%s key \"%.80s\" in the request",
                    odd->repeated ? "repeated" : "unknown", odd->text);
    }
    if (!version || !json_is(version, "2.0")) {
        return fail(failure, NULL, WD_INVALID_REQUEST, "a request needs \"jsonrpc\": \"2.0\"");
    }
    if (!request->method || request->method->type != JSON_STRING) {
        return fail(failure, NULL, WD_INVALID_REQUEST, "a request needs a \"method\", as a string");
    }
    if (request->params && request->params->type < JSON_ARRAY) {
        return fail(failure, NULL, WD_INVALID_REQUEST, "\"params\" must be an object");
    }
    return WD_OK;
}
