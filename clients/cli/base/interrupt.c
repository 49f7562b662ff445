#include "clients/cli/base/interrupt.h"

#include <signal.h>
#include <stddef.h>
#include <unistd.h>

static volatile sig_atomic_t is_catching, is_interrupted;
static const char *volatile doomed_path;
static void (*volatile last_cleanup)(void);

static void on_signal(int number) {
    if (number == SIGINT && is_catching && !is_interrupted) {
        is_interrupted = true;
        return;
    }
    if (doomed_path) unlink(doomed_path);
    if (last_cleanup) last_cleanup();
    signal(number, SIG_DFL);
    raise(number);
}

void interrupt_start(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action = {.sa_handler = on_signal}, old;
        sigaction(numbers[i], NULL, &old);
        if (old.sa_handler != SIG_IGN) sigaction(numbers[i], &action, NULL); // As under nohup.
    }
    signal(SIGXFSZ, SIG_IGN); // A file that grows too large is then an ordinary failed write.
}

bool interrupt_catch(bool is_on) {
    bool was_on = is_catching;
    is_catching = is_on;
    is_interrupted = false;
    return was_on;
}

bool interrupted(void) {
    return is_interrupted;
}

void interrupt_deletes(const char *path) {
    doomed_path = path;
}

void interrupt_calls(void (*cleanup)(void)) {
    last_cleanup = cleanup;
}
