// Rows and groups as CSV, in the form that docs/importing.md describes.
#pragma once

#include "protocol/codec/results.h"

// Both stop soon after the encoder's limit, or the end of its budget. The caller checks for that.

// For matches of a prepared query.
void encode_csv_rows(const Encoder *encoder, const wd_query *query, const Entities *rows);
// `by` is the list of paths that the table was made with, or NULL.
void encode_csv_groups(const Encoder *encoder, const GroupTable *table, const Json *by);
