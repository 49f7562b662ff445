#include "protocol/stream/messages.h"

#include "protocol/codec/failure.h"
#include "protocol/json/write.h"

typedef enum MessageKind { MESSAGE_TEXT, MESSAGE_RESULT, MESSAGE_ERROR } MessageKind;

struct Message {
    Message *next;
    Confirmation *awaits;
    MessageKind kind;
    char separator; // Before a reply in a batch. Zero for one that has a line to itself.
    size_t id_size, body_size;
    char bytes[]; // The id, and then the body.
};

static const char REPLY_START[] = "{\"jsonrpc\":\"2.0\",\"id\":";

static void write_id(Buffer *out, const Json *id) {
    id ? write_json(out, id) : buffer_text(out, "null");
}

static void write_outcome(Buffer *out, bool is_error, const char *body, size_t size) {
    buffer_reserve(out, size + 16);
    is_error ? buffer_text(out, ",\"error\":") : buffer_text(out, ",\"result\":");
    buffer_append(out, body, size);
}

void write_reply(Buffer *out, const Reply *reply) {
    buffer_text(out, REPLY_START);
    write_id(out, reply->id);
    write_outcome(out, reply->is_error, reply->body, reply->size);
    buffer_text(out, "}\n");
}

static void push(Messages *queue, Message *message) {
    message->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = message;
    queue->last = message;
    queue->bytes += sizeof *message + message->id_size + message->body_size;
}

static Message *pop(Messages *queue) {
    Message *message = queue->first;
    queue->first = message->next;
    queue->bytes -= sizeof *message + message->id_size + message->body_size;
    return message;
}

static void add(Messages *queue, const Message *head, const char *id, const char *body) {
    Message *message = memory_allocate(sizeof *message + head->id_size + head->body_size);
    *message = *head;
    memcpy(message->bytes, id, head->id_size);
    memcpy(message->bytes + head->id_size, body, head->body_size);
    if (head->awaits) confirmation_retain(head->awaits);
    push(queue, message);
}

void messages_add_text(Messages *queue, const char *text, size_t size) {
    add(queue, &(Message){.body_size = size}, "", text);
}

void messages_add_reply(Messages *queue, const Reply *reply) {
    Buffer id = {0};
    bool is_number = reply->id && reply->id->type == JSON_NUMBER; // Which needs no writing.
    if (!is_number) write_id(&id, reply->id);
    add(queue,
        &(Message){.awaits = reply->awaits,
                   .kind = reply->is_error ? MESSAGE_ERROR : MESSAGE_RESULT,
                   .id_size = is_number ? reply->id->size : id.size,
                   .body_size = reply->size},
        is_number ? reply->id->text : id.bytes, reply->body);
    buffer_free(&id);
}

void messages_add_wait(Messages *queue, Confirmation *awaits) {
    add(queue, &(Message){.awaits = awaits}, "", "");
}

void messages_add_batch(Messages *queue, Messages *replies) {
    if (!replies->first) return;
    // The line goes whole or not at all, so it first waits for all that any of its replies awaits.
    for (const Message *reply = replies->first; reply; reply = reply->next) {
        bool is_repeat = queue->first && queue->last->awaits == reply->awaits;
        if (reply->awaits && !is_repeat) messages_add_wait(queue, reply->awaits);
    }
    for (char separator = '['; replies->first; separator = ',') {
        replies->first->separator = separator;
        push(queue, pop(replies));
    }
    messages_add_text(queue, "]\n", 2);
}

static void write_message(Buffer *out, const Message *message, Usage *usage) {
    const char *body = message->bytes + message->id_size;
    if (message->kind == MESSAGE_TEXT) {
        buffer_append(out, body, message->body_size);
        return;
    }
    const wd_error *error = message->awaits ? confirmation_error(message->awaits) : NULL;
    const RelayedReply *relayed = message->awaits ? confirmation_reply(message->awaits) : NULL;
    if (message->separator) buffer_char(out, message->separator);
    buffer_text(out, REPLY_START);
    buffer_append(out, message->bytes, message->id_size);
    if (error) {
        usage->errors[error->status]++;
        write_outcome(out, true, "", 0);
        write_failure(out, &(Failure){.error = *error}, NULL);
    } else if (relayed) {
        write_outcome(out, relayed->is_error, relayed->body.bytes, relayed->body.size);
    } else {
        write_outcome(out, message->kind == MESSAGE_ERROR, body, message->body_size);
    }
    buffer_text(out, message->separator ? "}" : "}\n");
}

static void drop_first(Messages *queue) {
    Message *message = pop(queue);
    confirmation_release(message->awaits);
    free(message);
}

void messages_release(Messages *queue, Buffer *out, Actor *actor, Usage *usage) {
    while (queue->first &&
           (!queue->first->awaits || confirmation_await(queue->first->awaits, actor))) {
        write_message(out, queue->first, usage);
        drop_first(queue);
    }
}

void messages_free(Messages *queue) {
    while (queue->first) drop_first(queue);
}
