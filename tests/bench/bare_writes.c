// Usage: bare-writes SOCKETS BYTES
//
// Prints the CPU nanoseconds of one write() to a loopback socket, in a loop over that many.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { MAX_SOCKETS = 8192, ROUNDS = 7, PASSES = 10 };

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void check(int succeeded) {
    if (succeeded) return;
    perror("bare-writes");
    exit(EXIT_FAILURE);
}

int main(int count, char **arguments) {
    static int readers[MAX_SOCKETS], writers[MAX_SOCKETS];
    static char message[1 << 16];
    check(count == 3);
    long sockets = strtol(arguments[1], NULL, 10), size = strtol(arguments[2], NULL, 10);
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    check(sockets <= MAX_SOCKETS && size <= (long)sizeof message &&
          !bind(listener, (void *)&address, sizeof address) && !listen(listener, 1) &&
          !getsockname(listener, (void *)&address, &(socklen_t){sizeof address}));
    for (long index = 0; index < sockets; index++) {
        readers[index] = socket(AF_INET, SOCK_STREAM, 0);
        check(!connect(readers[index], (void *)&address, sizeof address));
        writers[index] = accept(listener, NULL, NULL);
        check(!setsockopt(writers[index], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)));
    }
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double total = 0;
        for (int pass = 0; pass < PASSES; pass++) {
            double start_ns = now_ns();
            for (long index = 0; index < sockets; index++) {
                check(write(writers[index], message, size) == size);
            }
            total += now_ns() - start_ns;
            for (long index = 0; index < sockets; index++) {
                check(recv(readers[index], message, size, MSG_WAITALL) == size);
            }
        }
        if (!best || total < best) best = total;
    }
    printf("%f\n", best / PASSES / (double)sockets);
    return EXIT_SUCCESS;
}
