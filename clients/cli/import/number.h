// Numbers as spreadsheets and people write them.
#pragma once

#include "clients/c/text.h"

enum { MAX_NUMBER_BYTES = 400 };

// Rewrites `cell` as a JSON number with the same digits, given the decimal mark, '.' or ','.
// Thousands may be set apart, in threes. False if it is no number with that mark.
bool number_read(const char *cell, char mark, char json[MAX_NUMBER_BYTES]);

// The protocol's JSON for NaN or an infinity in any usual spelling, or NULL.
const char *number_read_special(const char *cell);

// Whether a double gives back a JSON number's every digit, if it is whole, or else is near it.
bool number_survives_double(const char *json);

// Whether the nearest double differs from a JSON number within the digits that it is written with.
bool number_is_rounded(const char *json);

// Why a `json` field would refuse or change a value that scan_value has passed, or NULL.
const char *json_value_problem(const char *json);
