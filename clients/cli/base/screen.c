#include "clients/cli/base/screen.h"

#include "clients/cli/base/interrupt.h"
#include "clients/cli/base/terminal.h"

#include <poll.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

static struct termios saved_modes;
static bool is_entered;

bool screen_is_possible(void) {
    return is_terminal(stdout) && is_terminal(stdin);
}

// Safe in a signal handler.
static void restore(void) {
    static const char sequence[] = "\033[?7h\033[?25h\033[?1049l";
    if (write(STDOUT_FILENO, sequence, sizeof sequence - 1) < 0) return;
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved_modes);
}

void screen_enter(void) {
    if (is_entered) return;
    is_entered = true;
    tcgetattr(STDIN_FILENO, &saved_modes);
    struct termios modes = saved_modes;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VSUSP] = _POSIX_VDISABLE;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    interrupt_calls(restore);
    fputs("\033[?1049h\033[?25l\033[?7l", stdout);
}

void screen_leave(void) {
    if (!is_entered) return;
    is_entered = false;
    fflush(stdout);
    restore();
    interrupt_calls(NULL);
}

void screen_clear(void) {
    fputs("\033[H\033[J", stdout);
}

void screen_footer(const char *warning) {
    printf("\033[%zuH\033[K", terminal_lines(stdout));
    print(stdout, DIM, "q quits");
    if (warning) print_format(stdout, YELLOW, "  %s", warning);
    fflush(stdout);
}

bool screen_reads_quit(int wait_ms) {
    struct pollfd keys = {is_entered ? STDIN_FILENO : -1, POLLIN};
    char key;
    return poll(&keys, 1, wait_ms) > 0 &&
           (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q');
}

double now_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}
