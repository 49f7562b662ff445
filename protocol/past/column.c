// Each loop over numbers is compiled for each width, and kept plain enough to be vectorized.
#include "protocol/past/column.h"

#define WITH_WIDTH(width, function, ...)                                                           \
    ((width) == 1   ? function(1, __VA_ARGS__)                                                     \
     : (width) == 2 ? function(2, __VA_ARGS__)                                                     \
     : (width) == 4 ? function(4, __VA_ARGS__)                                                     \
                    : function(8, __VA_ARGS__))

void spans_find(Spans *spans, const uint8_t *places, size_t rows) {
    uint32_t next_after[UINT8_MAX + 1] = {0}; // The last row at each place, plus one.
    Span span = {0};
    *spans = (Spans){{spans->list.items, 0, spans->list.capacity}, rows};
    for (uint32_t row = 0; row < rows; row++, span.rows++) {
        uint32_t back = next_after[places[row]] ? row + 1 - next_after[places[row]] : 0;
        next_after[places[row]] = row + 1;
        if (back == span.back) continue;
        vector_push(&spans->list, span);
        span = (Span){0, back};
    }
    vector_push(&spans->list, span);
    vector_each (each, &spans->list) spans->first_rows += each->back ? 0 : each->rows;
}

void piece_free(Piece *piece) {
    buffer_free(&piece->bytes);
    buffer_free(&piece->spare);
    vector_free(&piece->breaks);
}

ALWAYS_INLINE uint64_t load(size_t width, const char *at) {
    return width == 1   ? *(const uint8_t *)at
           : width == 2 ? *(const uint16_t *)at
           : width == 4 ? *(const uint32_t *)at
                        : *(const uint64_t *)at;
}

ALWAYS_INLINE void store(size_t width, char *at, uint64_t number) {
    if (width == 1) *(uint8_t *)at = (uint8_t)number;
    if (width == 2) *(uint16_t *)at = (uint16_t)number;
    if (width == 4) *(uint32_t *)at = (uint32_t)number;
    if (width == 8) *(uint64_t *)at = number;
}

ALWAYS_INLINE void put_planes(size_t width, Piece *out, const char *restrict numbers, size_t size) {
    size_t mask_place = out->bytes.size, count = size / width;
    uint64_t bits = 0;
    for (size_t index = 0; index < count; index++) bits |= load(width, numbers + index * width);
    buffer_char(&out->bytes, 0);
    for (size_t plane = 0; plane < width; plane++) {
        if (!(bits >> 8 * plane & 0xff)) continue;
        vector_push(&out->breaks, out->bytes.size);
        char *restrict to = buffer_reserve(&out->bytes, count);
        for (size_t index = 0; index < count; index++)
            to[index] = (char)(load(width, numbers + index * width) >> 8 * plane);
        out->bytes.size += count;
        ((uint8_t *)out->bytes.bytes)[mask_place] |= 1 << plane;
    }
}

ALWAYS_INLINE void subtract(size_t width, char *restrict to, const char *values, size_t back,
                            size_t size) {
    for (size_t at = 0; at < size; at += width) {
        uint64_t difference = load(width, values + at) - load(width, values + at - back);
        store(width, to + at, difference << 1 ^ -(difference >> (8 * width - 1) & 1));
    }
}

ALWAYS_INLINE void pack(size_t width, Piece *out, ColumnShape shape, const char *values) {
    size_t row_bytes = width * shape.count;
    char *firsts = buffer_reserve(&out->spare, shape.spans->rows * row_bytes), *first = firsts;
    char *others = firsts + shape.spans->first_rows * row_bytes, *other = others;
    vector_each (span, &shape.spans->list) {
        size_t size = span->rows * row_bytes;
        span->back ? subtract(width, other, values, span->back * row_bytes, size)
                   : (void)memcpy(first, values, size);
        *(span->back ? &other : &first) += size;
        values += size;
    }
    put_planes(width, out, firsts, (size_t)(first - firsts));
    put_planes(width, out, others, (size_t)(other - others));
}

void column_pack(Piece *out, ColumnShape shape, const char *values) {
    WITH_WIDTH(shape.width, pack, out, shape, values);
}

ALWAYS_INLINE void take_planes(size_t width, Reader *in, char *restrict numbers, size_t count) {
    uint8_t mask = 0;
    take_into(in, &mask, sizeof mask);
    memset(numbers, 0, count * width);
    for (size_t plane = 0; plane < width; plane++) {
        const char *from = mask >> plane & 1 ? take(in, count) : NULL;
        for (size_t index = 0; from && index < count; index++) {
            char *at = numbers + index * width;
            store(width, at, load(width, at) | load(1, from + index) << 8 * plane);
        }
    }
}

ALWAYS_INLINE void add(size_t width, char *values, const char *restrict from, size_t back,
                       size_t size) {
    for (size_t at = 0; at < size; at += width) {
        uint64_t zigzag = load(width, from + at);
        store(width, values + at, load(width, values + at - back) + (zigzag >> 1 ^ -(zigzag & 1)));
    }
}

ALWAYS_INLINE void unpack(size_t width, Reader *in, ColumnShape shape, char *values,
                          Buffer *spare) {
    const Spans *spans = shape.spans;
    size_t row_bytes = width * shape.count;
    char *first = buffer_reserve(spare, spans->rows * row_bytes);
    char *other = first + spans->first_rows * row_bytes;
    take_planes(width, in, first, spans->first_rows * shape.count);
    take_planes(width, in, other, (spans->rows - spans->first_rows) * shape.count);
    vector_each (span, &spans->list) {
        size_t size = span->rows * row_bytes;
        span->back ? add(width, values, other, span->back * row_bytes, size)
                   : (void)memcpy(values, first, size);
        *(span->back ? &other : &first) += size;
        values += size;
    }
}

void column_unpack(Reader *in, ColumnShape shape, char *values, Buffer *spare) {
    WITH_WIDTH(shape.width, unpack, in, shape, values, spare);
}
