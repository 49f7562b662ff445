// What a connection and whoever reads it offer each other.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// All but the first are for the loop.
typedef struct Socket {
    void *self;
    // On any thread. Takes all the bytes, and never mixes them with another call's. False if some
    // are queued; `drained` follows when none are.
    bool (*write)(void *self, const char *bytes, size_t size);
    void (*set_reading)(void *self, bool reading);
    void (*finish)(void *self); // Closes once all is written.
    void (*cut)(void *self, const char *reason);
} Socket;

// All are called on the loop, with what `open` returned.
typedef struct SocketHandler {
    void *(*open)(void *context, Socket socket);
    // The bytes may be written over, and so may the one after them.
    void (*receive)(void *self, char *bytes, size_t size);
    void (*end)(void *self); // The peer will send no more.
    void (*drained)(void *self);
    void (*pass_second)(void *self);
    void (*say_goodbye)(void *self); // The daemon is stopping.
    void (*close)(void *self);       // No thread may write once this has returned.
} SocketHandler;
