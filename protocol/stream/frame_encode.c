// Cutting a frame into parts of JSON.
#include "protocol/codec/encode.h"
#include "protocol/stream/frame.h"

// A whole line is at most 64,000 bytes. The rest is for what each stream puts in front, and for
// the brackets and the cursor behind.
enum { PART_ROOM = 64000 - 256, MAX_ROWS_AT_ONCE = 2048, KEEP_STRIP_BYTES = 128 << 10 };

typedef struct PartWriter {
    Frame *frame;
    Buffer *out;
    bool has_item; // Until it has one, an item goes in however large it is.
} PartWriter;

// Each item is followed by a comma. If the one just written does not fit, it is taken back.
static bool keep_item(PartWriter *writer, size_t size_before) {
    if (writer->out->size > PART_ROOM && writer->has_item) {
        writer->out->size = size_before;
        return false;
    }
    return writer->has_item = true;
}

static void close_list(Buffer *out, char closer) {
    out->size -= out->bytes[out->size - 1] == ',';
    buffer_char(out, closer);
}

static void write_lane_key(const PartWriter *writer, const Lane *lane) {
    buffer_append(writer->out, writer->frame->keys.bytes + lane->key_offset, lane->key_size);
}

static void write_lane_item(const Encoder *encoder, const Lane *lane, size_t row) {
    if (lane->absent) {
        buffer_text(encoder->out, "null");
    } else if (lane->schema) {
        const char *value = lane->values ? lane->values + row * lane->schema->size : NULL;
        encode_value(encoder, lane->schema, value);
    } else {
        size_t start = row ? lane->ends[row - 1] : 0;
        buffer_append(encoder->out, lane->text.bytes + start, lane->ends[row] - start);
    }
    buffer_char(encoder->out, ',');
}

// These write from the item `row` on, and return the first that did not fit.

static size_t write_rows(PartWriter *writer, const Capture *capture, size_t row) {
    Buffer *out = writer->out;
    Encoder encoder = {out, writer->frame->decimals};
    for (; row < capture->count; row++) {
        size_t size_before = out->size;
        buffer_text(out, "{\"entity\":");
        write_natural(out, capture->entities[row]);
        buffer_text(out, ",\"data\":{");
        vector_each (lane, &capture->lanes) {
            write_lane_key(writer, lane);
            write_lane_item(&encoder, lane, row);
        }
        close_list(out, '}');
        buffer_text(out, "},");
        if (!keep_item(writer, size_before)) break;
    }
    return row;
}

static size_t write_ids(PartWriter *writer, const Entities *ids, size_t row) {
    for (; row < ids->count; row++) {
        size_t size_before = writer->out->size;
        encode_entity_run(writer->out, &ids->items[row], 1);
        if (!keep_item(writer, size_before)) break;
    }
    return row;
}

static bool write_text_item(PartWriter *writer, const char *text, size_t size) {
    size_t size_before = writer->out->size;
    buffer_append(writer->out, text, size);
    buffer_char(writer->out, ',');
    return keep_item(writer, size_before);
}

static size_t write_resources(PartWriter *writer, size_t row) {
    for (; row < writer->frame->resources.count; row++) {
        const Buffer *member = &writer->frame->resources.items[row];
        if (!write_text_item(writer, member->bytes, member->size)) break;
    }
    return row;
}

static size_t write_events(PartWriter *writer, size_t row) {
    for (; row < writer->frame->events.count; row++) {
        const char *event = writer->frame->events.items[row];
        if (!write_text_item(writer, event, shared_size(event) - 1)) break;
    }
    return row;
}

// The columns format. How many rows fit is only known once they are written, so each list (the ids,
// each field of a record, each other slot) grows in a strip of its own, and they are joined last.

static bool is_record(const Lane *lane) {
    return lane->schema && lane->schema->kind == SCHEMA_RECORD;
}

// Counts the strips of a capture, and the bytes of a group around them.
static size_t count_strips(const Capture *capture, size_t *frame_bytes) {
    size_t count = 1;
    *frame_bytes = 32;
    vector_each (lane, &capture->lanes) {
        *frame_bytes += lane->key_size + 6;
        count += is_record(lane) ? lane->schema->fields.count : !lane->absent;
        if (!is_record(lane)) continue;
        vector_each (field, &lane->schema->fields) *frame_bytes += field->name_length + 6;
    }
    return count;
}

static void fill_strips(const Frame *frame, const Capture *capture, size_t row, size_t count) {
    Encoder encoder = {frame->hub->strips.items, frame->decimals};
    encode_entity_run(encoder.out++, capture->entities + row, count);
    vector_each (lane, &capture->lanes) {
        const Schema *schema = lane->schema;
        if (schema && schema->fields.count) {
            vector_each (field, &schema->fields) {
                encode_field_run(&encoder, field, lane->values + row * schema->size + field->offset,
                                 schema->size, count);
                encoder.out++;
            }
        } else if (!lane->absent) {
            for (size_t each = row; each < row + count; each++)
                write_lane_item(&encoder, lane, each);
            encoder.out++;
        }
    }
}

static void write_strip(Buffer *out, const Buffer *strip) {
    buffer_char(out, '[');
    buffer_append(out, strip->bytes, strip->size - 1);
    buffer_text(out, "],");
}

static void join_strips(const PartWriter *writer, const Capture *capture) {
    Buffer *out = writer->out;
    const Buffer *strip = writer->frame->hub->strips.items;
    buffer_text(out, "{\"entities\":");
    write_strip(out, strip++);
    buffer_text(out, "\"data\":{");
    vector_each (lane, &capture->lanes) {
        write_lane_key(writer, lane);
        if (lane->absent) {
            buffer_text(out, "null,");
        } else if (is_record(lane)) {
            buffer_char(out, '{');
            vector_each (field, &lane->schema->fields) {
                buffer_char(out, '"');
                buffer_append(out, field->name, field->name_length);
                buffer_text(out, "\":");
                write_strip(out, strip++);
            }
            close_list(out, '}');
            buffer_char(out, ',');
        } else {
            write_strip(out, strip++);
        }
    }
    close_list(out, '}');
    buffer_text(out, "},");
}

static size_t write_columns(PartWriter *writer, const Capture *capture, size_t first) {
    Hub *hub = writer->frame->hub;
    size_t around = 0, strip_count = count_strips(capture, &around);
    while (hub->strips.count < strip_count) vector_push(&hub->strips, (Buffer){0});
    Buffer *strips = hub->strips.items;
    size_t few[64], *sizes = strip_count <= 64 ? few : memory_allocate(strip_count * sizeof *sizes);
    size_t room = PART_ROOM - MIN(PART_ROOM, writer->out->size + around), used = 0, row = first;

    // The rows so far say how many more should fit; a guess that was too bold is taken back.
    for (size_t count = 1; count && row < capture->count;) {
        count = MIN(count, capture->count - row);
        for (size_t index = 0; index < strip_count; index++) sizes[index] = strips[index].size;
        fill_strips(writer->frame, capture, row, count);
        size_t total = 0;
        for (size_t index = 0; index < strip_count; index++) total += strips[index].size;
        if (total > room && (writer->has_item || count > 1)) {
            for (size_t index = 0; index < strip_count; index++) strips[index].size = sizes[index];
            count /= 4;
            continue;
        }
        writer->has_item = true;
        row += count;
        used = total;
        size_t likely = (room - MIN(room, used)) * (row - first) / used * 7 / 8;
        count = MIN(likely, MIN(count * 32, MAX_ROWS_AT_ONCE));
    }
    if (row > first) {
        buffer_reserve(writer->out, around + used + 128);
        join_strips(writer, capture);
    }
    for (size_t index = 0; index < strip_count; index++) {
        buffer_reset(&strips[index], index < 64 ? KEEP_STRIP_BYTES : 0);
    }
    if (sizes != few) free(sizes);
    return row;
}

// Writes on in the frame's current section; true if that is then finished.
static bool write_section_items(PartWriter *writer) {
    Frame *frame = writer->frame;
    size_t *item = &frame->next.item;
    Section section = frame->next.section;
    if (section == SECTION_EVENTS)
        return (*item = write_events(writer, *item)) == frame->events.count;
    if (section == SECTION_RESOURCES) {
        return (*item = write_resources(writer, *item)) == frame->resources.count;
    }
    if (section >= SECTION_REMOVED) {
        const Entities *ids = section == SECTION_REMOVED ? &frame->removed : &frame->despawned;
        return (*item = write_ids(writer, ids, *item)) == ids->count;
    }
    for (; frame->next.capture < frame->captures.count; frame->next.capture++, *item = 0) {
        const Capture *capture = &frame->captures.items[frame->next.capture];
        if (capture->added != (section == SECTION_ADDED)) continue;
        *item = (frame->columns ? write_columns : write_rows)(writer, capture, *item);
        if (*item < capture->count) return false;
    }
    return true;
}

void frame_encode_part(Frame *frame, Buffer *out) {
    static const char *const openers[] = {",\"added\":[",     ",\"changed\":[",   ",\"removed\":[",
                                          ",\"despawned\":[", ",\"resources\":{", ",\"events\":["};
    PartWriter writer = {frame, out};
    buffer_reserve(out, MIN(1024 + 2 * frame->bytes, PART_ROOM + 1024));
    buffer_text(out, "\"tick\":");
    write_natural(out, frame->tick);
    if (frame->reset && !frame->parts.count) buffer_text(out, ",\"reset\":true");
    if (frame->events_lost && !frame->parts.count)
        write_natural_member(out, "events_lost", frame->events_lost);
    for (bool finished = true; finished && frame->next.section < SECTION_END;) {
        Section section = frame->next.section;
        size_t before_opener = out->size;
        buffer_text(out, openers[section]);
        size_t after_opener = out->size;
        finished = write_section_items(&writer);
        if (out->size == after_opener) {
            out->size = before_opener;
        } else {
            close_list(out, section == SECTION_RESOURCES ? '}' : ']');
        }
        if (finished) frame->next = (FramePlace){.section = section + 1};
    }
    if (frame->next.section < SECTION_END) {
        buffer_text(out, ",\"more\":true}}\n");
        return;
    }
    buffer_text(out, ",\"cursor\":\"");
    buffer_text(out, frame->cursor);
    buffer_text(out, "\"}}\n");
}
