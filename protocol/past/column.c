#include "protocol/past/column.h"

// Each loop here is compiled for each width.
#define WITH_WIDTH(width, function, ...)                                                           \
    ((width) == 1   ? function(1, __VA_ARGS__)                                                     \
     : (width) == 2 ? function(2, __VA_ARGS__)                                                     \
     : (width) == 4 ? function(4, __VA_ARGS__)                                                     \
                    : function(8, __VA_ARGS__))

void piece_free(Piece *piece) {
    buffer_free(&piece->bytes);
    buffer_free(&piece->spare);
    vector_free(&piece->breaks);
}

ALWAYS_INLINE uint64_t load(size_t width, const char *at) {
    uint64_t number = 0;
    memcpy(&number, at, width);
    return number;
}

ALWAYS_INLINE uint64_t zigzag(size_t width, uint64_t difference) {
    size_t unused_bits = 64 - 8 * width;
    uint64_t high = difference << unused_bits;
    return (high << 1 ^ -(high >> 63)) >> unused_bits;
}

// `bits` has every bit that any of the numbers has.
ALWAYS_INLINE void put_planes(size_t width, Piece *out, const char *numbers, size_t count,
                              uint64_t bits) {
    size_t mask_place = out->bytes.size;
    buffer_char(&out->bytes, 0);
    for (size_t plane = 0; plane < width; plane++) {
        if (!(bits >> 8 * plane & 0xff)) continue;
        vector_push(&out->breaks, out->bytes.size);
        char *restrict to = buffer_reserve(&out->bytes, count);
        for (size_t index = 0; index < count; index++) to[index] = numbers[index * width + plane];
        out->bytes.size += count;
        ((uint8_t *)out->bytes.bytes)[mask_place] |= 1 << plane;
    }
}

ALWAYS_INLINE void pack(size_t width, Piece *out, ColumnShape shape, const char *values) {
    const char *before[UINT8_MAX + 1] = {0};
    size_t row_bytes = width * shape.count, most_firsts = MIN(shape.rows, COUNT_OF(before));
    char *firsts = buffer_reserve(&out->spare, (most_firsts + shape.rows) * row_bytes);
    char *others = firsts + most_firsts * row_bytes, *first = firsts, *other = others;
    uint64_t first_bits = 0, other_bits = 0;
    for (size_t row = 0; row < shape.rows; row++) {
        const char *last = before[shape.places[row]];
        before[shape.places[row]] = values;
        for (const char *end = values + row_bytes; values < end; values += width) {
            uint64_t number = load(width, values);
            if (last) {
                other_bits |= number = zigzag(width, number - load(width, last));
                other = mempcpy(other, &number, width);
                last += width;
            } else {
                first_bits |= number;
                first = mempcpy(first, &number, width);
            }
        }
    }
    put_planes(width, out, firsts, (size_t)(first - firsts) / width, first_bits);
    put_planes(width, out, others, (size_t)(other - others) / width, other_bits);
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
        for (size_t index = 0; from && index < count; index++)
            numbers[index * width + plane] = from[index];
    }
}

static size_t count_places(ColumnShape shape) {
    bool is_used[UINT8_MAX + 1] = {0};
    size_t count = 0;
    for (size_t row = 0; row < shape.rows; row++) is_used[shape.places[row]] = true;
    for (size_t place = 0; place < COUNT_OF(is_used); place++) count += is_used[place];
    return count;
}

ALWAYS_INLINE void unpack(size_t width, Reader *in, ColumnShape shape, char *values,
                          Buffer *spare) {
    const char *before[UINT8_MAX + 1] = {0};
    size_t row_bytes = width * shape.count, first_count = count_places(shape);
    char *first = buffer_reserve(spare, shape.rows * row_bytes);
    char *other = first + first_count * row_bytes;
    take_planes(width, in, first, first_count * shape.count);
    take_planes(width, in, other, (shape.rows - first_count) * shape.count);
    for (size_t row = 0; row < shape.rows; row++) {
        const char *last = before[shape.places[row]];
        before[shape.places[row]] = values;
        for (const char *end = values + row_bytes; values < end; values += width) {
            uint64_t number = load(width, last ? other : first);
            if (last) {
                number = load(width, last) + (number >> 1 ^ -(number & 1));
                other += width;
                last += width;
            } else {
                first += width;
            }
            memcpy(values, &number, width);
        }
    }
}

void column_unpack(Reader *in, ColumnShape shape, char *values, Buffer *spare) {
    WITH_WIDTH(shape.width, unpack, in, shape, values, spare);
}
