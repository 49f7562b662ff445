// Prints docs/methods.md.
#include <stdio.h>

#include "protocol/methods/describe.h"

int main(void) {
    Buffer text = {0};
    write_method_reference(&text);
    fputs(buffer_string(&text), stdout);
    buffer_free(&text);
    return 0;
}
