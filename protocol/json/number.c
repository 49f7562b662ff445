#include "protocol/json/number.h"

enum { EXACT_POWERS = 22 };
#define EXACT_LIMIT ((uint64_t)1 << 53)

// The number is digits × 10^exponent, unless `cut`: then digits that were not zero did not fit.
typedef struct Decimal {
    uint64_t digits;
    int64_t exponent;
    bool negative, cut;
} Decimal;

static int64_t read_exponent(const char *at, const char *end) {
    bool negative = *at == '-';
    int64_t exponent = 0;
    for (at += *at == '-' || *at == '+'; at < end; at++) {
        exponent = MIN(exponent * 10 + (*at - '0'), (int64_t)1 << 40);
    }
    return negative ? -exponent : exponent;
}

static inline Decimal split(const Json *number) {
    const char *at = number->text, *end = at + number->size;
    Decimal decimal = {.negative = *at == '-'};
    bool fraction = false;
    for (at += decimal.negative; at < end; at++) {
        unsigned digit = (unsigned char)*at - '0';
        if (digit < 10 && decimal.digits < 1000000000000000000) {
            decimal.digits = decimal.digits * 10 + digit;
            decimal.exponent -= fraction;
        } else if (digit < 10) {
            decimal.cut |= digit != 0;
            decimal.exponent += !fraction;
        } else if (*at == '.') {
            fraction = true;
        } else {
            decimal.exponent += read_exponent(at + 1, end);
            break;
        }
    }
    return decimal;
}

// If the digits and the power of ten are both exact as doubles, one operation rounds correctly.
static inline bool read_quickly(const Json *number, double *value) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    Decimal decimal = split(number);
    if (decimal.digits > EXACT_LIMIT || llabs(decimal.exponent) > EXACT_POWERS) return false;
    double digits = (double)(int64_t)decimal.digits;
    *value = decimal.exponent < 0 ? digits / powers[-decimal.exponent]
                                  : digits * powers[decimal.exponent];
    if (decimal.negative) *value = -*value;
    return true;
}

// The C library would read on into whatever follows a number that ends the text, so it gets a copy.
static double read_slowly(const Json *number, bool as_float) {
    char small[64];
    char *text = number->size < sizeof small ? small : memory_allocate(number->size + 1);
    memcpy(text, number->text, number->size);
    text[number->size] = '\0';
    double value = as_float ? strtof(text, NULL) : strtod(text, NULL);
    if (text != small) free(text);
    return value;
}

double json_double(const Json *number) {
    double value = 0;
    return read_quickly(number, &value) ? value : read_slowly(number, false);
}

float json_float(const Json *number) {
    double value = 0;
    if (read_quickly(number, &value)) {
        // Rounding twice goes wrong only if the first time lands halfway between two floats.
        uint64_t bits = 0;
        memcpy(&bits, &value, sizeof bits);
        if ((bits & 0x1fffffff) != 0x10000000) return (float)value;
    }
    return (float)read_slowly(number, true);
}

bool json_integer(const Json *value, int64_t *integer) {
    if (value->type != JSON_NUMBER) return false;
    Decimal decimal = split(value);
    for (; decimal.digits && decimal.exponent < 0 && decimal.digits % 10 == 0; decimal.exponent++) {
        decimal.digits /= 10;
    }
    for (; decimal.digits && decimal.exponent > 0 && decimal.digits < EXACT_LIMIT;
         decimal.exponent--) {
        decimal.digits *= 10;
    }
    if (decimal.cut || decimal.digits >= EXACT_LIMIT || (decimal.digits && decimal.exponent)) {
        return false;
    }
    *integer = decimal.negative ? -(int64_t)decimal.digits : (int64_t)decimal.digits;
    return true;
}
