// GET /query and GET /stream: one call, made from the URL, and its outcome as an HTTP status.
#include <math.h>

#include "protocol/json/number.h"
#include "protocol/json/write.h"
#include "server/transport/request.h"
#include "server/transport/url_call.h"

static int status_of(const Json *error) {
    static const struct {
        wd_status kind;
        int status;
    } statuses[] = {{WD_UNAUTHORIZED, 401},   {WD_FORBIDDEN, 403},     {WD_UNKNOWN_WORLD, 404},
                    {WD_MISSING_ENTITY, 404}, {WD_NOT_RETAINED, 404},  {WD_LIMIT_EXCEEDED, 422},
                    {WD_UNAVAILABLE, 503},    {WD_STORAGE_FAILED, 503}};
    const Json *data = json_member(error, "data");
    if (json_member(data, "retry_ms")) return 429;
    for (size_t index = 0; index < COUNT_OF(statuses); index++) {
        if (json_is(json_member(data, "kind"), wd_status_name(statuses[index].kind)))
            return statuses[index].status;
    }
    return 400;
}

static void respond_with_error(Transport *transport, const Json *error) {
    Buffer body = {0}, headers = {0};
    int status = status_of(error);
    const Json *retry = json_member(json_member(error, "data"), "retry_ms");
    if (status == 401) buffer_text(&headers, "WWW-Authenticate: Bearer\r\n");
    if (status == 429 || status == 503)
        buffer_format(&headers, "Retry-After: %d\r\nAccess-Control-Expose-Headers: Retry-After\r\n",
                      retry ? (int)ceil(json_double(retry) / 1000) : 1);
    buffer_text(&body, "{\"error\":");
    write_json(&body, error);
    buffer_text(&body, "}\n");
    http_respond(transport, (Response){status, "application/json", body.bytes, body.size,
                                       buffer_string(&headers)});
    buffer_free(&body);
    buffer_free(&headers);
}

void asking_respond(Transport *transport) {
    Http *http = transport->http;
    Buffer *line = &http->reply;
    size_t start_size = strlen(URL_CALL_RESULT);
    // A result in JSON may be large, and needs no reading.
    if (http->asks == ASKS_JSON && strncmp(buffer_string(line), URL_CALL_RESULT, start_size) == 0) {
        line->bytes[line->size - 2] = '\n';
        http_respond(transport, (Response){200, "application/json", line->bytes + start_size,
                                           line->size - start_size - 1});
        return;
    }
    JsonDocument document = {0};
    const Json *message =
        json_parse_prefix(&document, buffer_string(line), line->size, &(size_t){0});
    const Json *result = json_member(message, "result"), *params = json_member(message, "params");
    if (result) {
        const Json *text = json_member(result, "text");
        http_respond(transport, (Response){200, "text/csv; charset=utf-8; header=present",
                                           text->text, text->size});
    } else { // A reply, stream.end or connection.end.
        respond_with_error(transport, json_member(params ? params : message, "error"));
    }
    json_free(&document);
}

// The answer is then the same as to a failure of the call.
static void refuse(Transport *transport, const Failure *failure) {
    Buffer *line = &transport->http->reply;
    if (transport->event_stream) transport_close_session(transport); // It could write there too.
    buffer_text(line, "{\"error\":");
    write_failure(line, failure, NULL);
    buffer_char(line, '}');
    if (transport->event_stream) transport_close_when_done(transport);
}

static wd_status check_caller(Session *session, const char *token, const UrlCall *call,
                              Failure *failure) {
    const char *refusal = token ? session_login(session, token) : NULL;
    if (refusal == PLAYER_IS_FULL) {
        fail(failure, NULL, WD_LIMIT_EXCEEDED, "%s", refusal);
        failure->retry_ms = 1000;
        return WD_LIMIT_EXCEEDED;
    }
    if (refusal && session_login_later(session, token, true)) return WD_OK; // The call then tells.
    if (refusal) return fail(failure, NULL, WD_UNAUTHORIZED, "%s", refusal);
    if (session_policy(session)->role == ROLE_NONE) {
        return fail(
            failure, NULL, WD_UNAUTHORIZED,
            "this daemon needs a token: send \"Authorization: Bearer TOKEN\", or add token=TOKEN");
    }
    if (call->request.size <= session_message_limit(session)) return WD_OK;
    return fail(failure, NULL, WD_LIMIT_EXCEEDED, "a message is at most %zu bytes",
                session_message_limit(session));
}

static wd_status read_call(Http *http, UrlCall *call, Failure *failure) {
    const char *mark = strchrnul(buffer_string(&http->url), '?');
    TRY(url_call_read(call, mark + (*mark == '?'), failure));
    if (!call->token.size || !http_bearer(http)) return WD_OK;
    return fail(failure, NULL, WD_INVALID_PARAMS,
                "give a token in the URL or in an Authorization header, and not in both");
}

void asking_start(Transport *transport) {
    if (!admit_embedding(transport)) return;
    Http *http = transport->http;
    UrlCall call = {http->route == ROUTE_STREAM, http_header(http, HEADER_LAST_EVENT_ID)};
    Failure failure;
    wd_status status = read_call(http, &call, &failure);
    const char *token = call.token.size ? buffer_string(&call.token) : http_bearer(http);
    http->asks = call.is_csv ? ASKS_CSV : ASKS_JSON;
    // Before the login, after which a session that lasts may send at any time.
    if (status == WD_OK && call.is_stream) event_stream_start(transport);
    if (status == WD_OK) status = check_caller(transport->session, token, &call, &failure);
    if (status == WD_OK) {
        session_receive(transport->session, call.request.bytes, call.request.size);
        if (call.is_stream) session_await(transport->session, AWAIT_DONE);
    } else {
        refuse(transport, &failure);
    }
    url_call_free(&call);
}
