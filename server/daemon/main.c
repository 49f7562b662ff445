#include <malloc.h>
#include <openssl/crypto.h>
#include <signal.h>
#include <sys/resource.h>

#include "server/daemon/daemon.h"

static void prepare_process(void) {
    // A closed socket and a file at its size limit are errors to handle, not reasons to die.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGHUP, SIG_IGN); // Until the daemon listens for it.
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
