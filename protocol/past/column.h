// Numbers in a form that compresses well.
//
// A column has rows of equally many numbers of one width, and each row has a *place*, a byte that
// stands for its entity. The first row at a place is kept as it is. Each later one is kept as the
// differences of its numbers' bits from those of the row before at that place, zigzagged so that
// small ones are small. The first rows come first, and then the others. Each of the two sets is a
// byte with a bit for each *plane* that is not all zero, and those planes: the lowest byte of every
// number, then the second, and so on.
#pragma once

#include "core/base/bytes.h"
#include "core/base/vector.h"

// Rows whose rows before, at their places, all lie so many rows back. That is zero for first rows.
typedef struct Span {
    uint32_t rows, back;
} Span;

// What columns with the same places share. All zeros is an empty one.
typedef struct Spans {
    VECTOR(Span) list;
    size_t rows, first_rows;
} Spans;

// In place of what it held.
void spans_find(Spans *spans, const uint8_t *places, size_t rows);

typedef struct ColumnShape {
    const Spans *spans;
    uint32_t width; // 1, 2, 4 or 8 bytes.
    uint32_t count; // Of numbers in a row.
} ColumnShape;

// Bytes on their way to being compressed.
typedef struct Piece {
    Buffer bytes;
    VECTOR(size_t) breaks; // Where they begin to be of another kind.
    Buffer spare;
} Piece;

void piece_free(Piece *piece);

// Both take `values` that are aligned for their width.
void column_pack(Piece *out, ColumnShape shape, const char *values);
// `spare` is memory to work in.
void column_unpack(Reader *in, ColumnShape shape, char *values, Buffer *spare);
