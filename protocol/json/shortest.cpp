#include "protocol/json/shortest.h"

#include <dragonbox/dragonbox.h>

Shortest shortest_of_float(float number) {
    auto decimal = jkj::dragonbox::to_decimal(number, jkj::dragonbox::policy::sign::ignore);
    return {decimal.significand, decimal.exponent};
}

Shortest shortest_of_double(double number) {
    auto decimal = jkj::dragonbox::to_decimal(number, jkj::dragonbox::policy::sign::ignore);
    return {decimal.significand, decimal.exponent};
}
