// The fewest decimal digits that read back as the same float, from the Dragonbox library.
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Shortest {
    uint64_t digits;
    int exponent; // Of ten.
} Shortest;

// Of a finite number other than zero. The sign is ignored.
Shortest shortest_of_float(float number);
Shortest shortest_of_double(double number);

#ifdef __cplusplus
}
#endif
