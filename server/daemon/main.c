#include <fcntl.h>
#include <malloc.h>
#include <openssl/crypto.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "server/daemon/daemon.h"

// The next file or socket would get a closed one's number, and then the log's lines.
static void open_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
    }
}

static void prepare_signals(void) {
    // A closed socket and a file at its size limit are errors to handle, not reasons to die.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGHUP, SIG_IGN); // Until the daemon listens for it.
    // The mask is inherited. Stopping needs signals, and so does a script's budget of time.
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void prepare_process(void) {
    open_standard_streams();
    prepare_signals();
    // At exit libnats frees a list of OpenSSL's, which OpenSSL would then free again.
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
#ifdef __GLIBC__
    // A frame's buffers come and go each tick, and should not cost page faults each time. A large
    // world's columns should grow by remapping, and leave no holes behind.
    memory_mapped_bytes = 2 << 20;
    mallopt(M_MMAP_THRESHOLD, (int)memory_mapped_bytes);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
#endif
}

int main(int count, char **arguments) {
    Options options;
    int status = options_read(&options, count, arguments);
    if (status < 0) {
        prepare_process();
        status = daemon_run(&options);
    }
    options_free(&options);
    return status;
}
