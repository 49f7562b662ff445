// What a connection and whoever reads it offer each other.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// All but the first are for the loop.
typedef struct Socket {
    void *self;
    // On any thread. Takes all the bytes, and never mixes them with another call's. False if some
    // are queued; `drained` follows when none are.
    bool (*write)(void *self, const char *bytes, size_t size);
    void (*set_reading)(void *self, bool reading);
    // Writes these last bytes, and then shuts the sending side. Later writes are dropped.
    void (*end_output)(void *self, const char *bytes, size_t size);
    // Closes once all is written, unless the peer stops taking it. Each `reason` is a literal.
    void (*finish)(void *self, const char *reason);
    void (*cut)(void *self, const char *reason);
    // Asks for one call of `alarm`, in place of any that was asked for before.
    void (*set_alarm)(void *self, uint64_t delay_ns);
    const char *peer;     // Its address, as text.
    bool is_one_too_many; // It is only to be told so.
} Socket;

// All are called on the loop, with what `open` returned.
typedef struct SocketHandler {
    void *(*open)(void *context, Socket socket);
    // The bytes may be written over, and so may the one after them.
    void (*receive)(void *self, char *bytes, size_t size);
    void (*end)(void *self); // The peer will send no more.
    void (*drained)(void *self);
    // `is_draining` if in that second the peer took bytes that had been waiting for it.
    void (*pass_second)(void *self, bool is_draining);
    void (*alarm)(void *self);
    void (*say_goodbye)(void *self); // The daemon is stopping.
    void (*close)(void *self);       // No thread may write once this has returned.
} SocketHandler;
