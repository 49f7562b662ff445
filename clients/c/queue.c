#include "clients/c/queue.h"

void queue_push(CallQueue *queue, Call *call) {
    call->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = call;
    queue->last = call;
    queue->bytes += call->line.size;
}

void queue_insert(CallQueue *queue, Call *call) {
    if (!queue->first || queue->last->id < call->id) {
        queue_push(queue, call);
        return;
    }
    Call **link = &queue->first;
    while ((*link)->id < call->id) link = &(*link)->next;
    call->next = *link;
    *link = call;
    queue->bytes += call->line.size;
}

Call *queue_pop(CallQueue *queue) {
    Call *call = queue->first;
    if (!call) return NULL;
    queue->first = call->next;
    queue->bytes -= call->line.size;
    return call;
}

Call *queue_pop_older(CallQueue *a, CallQueue *b) {
    return queue_pop(!b->first || (a->first && a->first->id < b->first->id) ? a : b);
}
