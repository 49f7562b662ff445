// worldctl: the command line of worldd.
#include "clients/cli/base/interrupt.h"
#include "clients/cli/command.h"

int main(int count, char **words) {
    terminal_start();
    interrupt_start();
    Session session = {0};
    if (count > 1 && equal(words[1], "__complete")) { // For the shells' completion scripts.
        session.arguments = words + 2;
        session.argument_count = (size_t)count - 2;
        run_complete(&session);
    } else {
        command_run(&session, words + 1, (size_t)count - 1);
    }
    session_disconnect(&session);
    pool_rewind(&session.pool, 0);
    text_free(&session.world);
    return (int)session.status;
}
