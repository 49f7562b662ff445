// Cutting a frame into parts of JSON. server/transport/frame_joiner.c joins them again. It counts
// on no list being empty, and on a list that goes on being the first of the next part.
#include "core/base/timestamp.h"
#include "protocol/codec/encode.h"
#include "protocol/stream/frame.h"
#include "protocol/world/scratch.h"

// A whole line is at most 64,000 bytes. The rest is for what each stream puts in front, and for
// the brackets and the cursor behind.
enum { PART_ROOM = 64000 - 256, MAX_ROWS_AT_ONCE = 2048, KEEP_LIST_BYTES = 128 << 10 };

typedef struct PartWriter {
    Frame *frame;
    Buffer *out;
    size_t full_size; // Of `out`, when the part is full.
    bool has_item;    // Until it has one, an item goes in however large it is.
} PartWriter;

// Each item is followed by a comma. If the one just written does not fit, it is taken back.
static bool keep_item(PartWriter *writer, size_t size_before) {
    if (writer->out->size > writer->full_size && writer->has_item) {
        writer->out->size = size_before;
        return false;
    }
    return writer->has_item = true;
}

static void close_json_list(Buffer *out, char closer) {
    out->size -= out->bytes[out->size - 1] == ',';
    buffer_char(out, closer);
}

static void write_column_key(const PartWriter *writer, const FrameColumn *column) {
    buffer_append(writer->out, writer->frame->keys.bytes + column->key_offset, column->key_size);
}

static void write_column_item(const Encoder *encoder, const FrameColumn *column, size_t row) {
    if (column->absent) {
        buffer_text(encoder->out, "null");
    } else if (column->schema) {
        const char *value = column->values ? column->values + row * column->schema->size : NULL;
        encode_value(encoder, column->schema, value);
    } else {
        size_t start = row ? column->ends[row - 1] : 0;
        buffer_append(encoder->out, column->text.bytes + start, column->ends[row] - start);
    }
    buffer_char(encoder->out, ',');
}

// These write from the item `row` on, and return the first that did not fit.

static size_t write_rows(PartWriter *writer, const RowGroup *group, size_t row, size_t end) {
    Buffer *out = writer->out;
    Encoder encoder = {out, writer->frame->decimals};
    for (; row < end; row++) {
        size_t size_before = out->size;
        buffer_text(out, "{\"entity\":");
        write_natural(out, group->entities[row]);
        buffer_text(out, ",\"data\":{");
        vector_each (column, &group->columns) {
            write_column_key(writer, column);
            write_column_item(&encoder, column, row);
        }
        close_json_list(out, '}');
        buffer_text(out, "},");
        if (!keep_item(writer, size_before)) break;
    }
    return row;
}

static size_t write_rows_in_order(PartWriter *writer, bool added, size_t item) {
    const Frame *frame = writer->frame;
    for (; item < frame->by_id.count; item++) {
        RowPlace place = frame->by_id.items[item];
        const RowGroup *group = &frame->groups.items[place.group];
        if (group->added == added &&
            write_rows(writer, group, place.row, place.row + 1) == place.row)
            break;
    }
    return item;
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

static size_t write_aggregates(PartWriter *writer, size_t row) {
    const Frame *frame = writer->frame;
    for (; row < frame->aggregate_ends.count; row++) {
        size_t start = row ? frame->aggregate_ends.items[row - 1] : 0;
        if (!write_text_item(writer, frame->aggregates.bytes + start,
                             frame->aggregate_ends.items[row] - start))
            break;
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
// each field of a record, each other slot) grows in a list of its own, and they are joined last.

static bool is_record(const FrameColumn *column) {
    return column->schema && column->schema->kind == SCHEMA_RECORD;
}

// Counts the lists of a group, and the bytes of a group around them.
static size_t count_lists(const RowGroup *group, size_t *frame_bytes) {
    size_t count = 1;
    *frame_bytes = 32;
    vector_each (column, &group->columns) {
        *frame_bytes += column->key_size + 6;
        count += is_record(column) ? column->schema->fields.count : !column->absent;
        if (!is_record(column)) continue;
        vector_each (field, &column->schema->fields) *frame_bytes += field->name_length + 6;
    }
    return count;
}

static void fill_lists(const Frame *frame, const RowGroup *group, size_t row, size_t count) {
    Encoder encoder = {scratch.lists.items, frame->decimals};
    encode_entity_run(encoder.out++, group->entities + row, count);
    vector_each (column, &group->columns) {
        const Schema *schema = column->schema;
        if (schema && schema->fields.count) {
            vector_each (field, &schema->fields) {
                encode_field_run(&encoder, field,
                                 column->values + row * schema->size + field->offset, schema->size,
                                 count);
                encoder.out++;
            }
        } else if (!column->absent) {
            for (size_t each = row; each < row + count; each++)
                write_column_item(&encoder, column, each);
            encoder.out++;
        }
    }
}

static void write_list(Buffer *out, const Buffer *list) {
    buffer_char(out, '[');
    buffer_append(out, list->bytes, list->size - 1);
    buffer_text(out, "],");
}

static void join_lists(const PartWriter *writer, const RowGroup *group) {
    Buffer *out = writer->out;
    const Buffer *list = scratch.lists.items;
    buffer_text(out, "{\"entities\":");
    write_list(out, list++);
    buffer_text(out, "\"data\":{");
    vector_each (column, &group->columns) {
        write_column_key(writer, column);
        if (column->absent) {
            buffer_text(out, "null,");
        } else if (is_record(column)) {
            buffer_char(out, '{');
            vector_each (field, &column->schema->fields) {
                buffer_char(out, '"');
                buffer_append(out, field->name, field->name_length);
                buffer_text(out, "\":");
                write_list(out, list++);
            }
            close_json_list(out, '}');
            buffer_char(out, ',');
        } else {
            write_list(out, list++);
        }
    }
    close_json_list(out, '}');
    buffer_text(out, "},");
}

static size_t write_columns(PartWriter *writer, const RowGroup *group, size_t first) {
    size_t around = 0, list_count = count_lists(group, &around);
    while (scratch.lists.count < list_count) vector_push(&scratch.lists, (Buffer){0});
    Buffer *lists = scratch.lists.items;
    size_t few[64], *sizes = list_count <= 64 ? few : memory_allocate(list_count * sizeof *sizes);
    size_t room = writer->full_size - MIN(writer->full_size, writer->out->size + around), used = 0,
           row = first;

    // The rows so far say how many more should fit; a guess that was too bold is taken back.
    for (size_t count = 1; count && row < group->count;) {
        count = MIN(count, group->count - row);
        for (size_t index = 0; index < list_count; index++) sizes[index] = lists[index].size;
        fill_lists(writer->frame, group, row, count);
        size_t total = 0;
        for (size_t index = 0; index < list_count; index++) total += lists[index].size;
        if (total > room && (writer->has_item || count > 1)) {
            for (size_t index = 0; index < list_count; index++) lists[index].size = sizes[index];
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
        join_lists(writer, group);
    }
    for (size_t index = 0; index < list_count; index++) {
        buffer_reset(&lists[index], index < 64 ? KEEP_LIST_BYTES : 0);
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
    if (section == SECTION_GROUPS)
        return (*item = write_aggregates(writer, *item)) == frame->aggregate_ends.count;
    if (section >= SECTION_REMOVED) {
        const Entities *ids = section == SECTION_REMOVED ? &frame->removed
                              : section == SECTION_ORDER ? &frame->ranking
                                                         : &frame->despawned;
        return (*item = write_ids(writer, ids, *item)) == ids->count;
    }
    if (frame->by_id.count) {
        *item = write_rows_in_order(writer, section == SECTION_ADDED, *item);
        return *item == frame->by_id.count;
    }
    for (; frame->next.group < frame->groups.count; frame->next.group++, *item = 0) {
        const RowGroup *group = &frame->groups.items[frame->next.group];
        if (group->added != (section == SECTION_ADDED)) continue;
        *item = frame->columns ? write_columns(writer, group, *item)
                               : write_rows(writer, group, *item, group->count);
        if (*item < group->count) return false;
    }
    return true;
}

void frame_encode_part(Frame *frame, Buffer *out) {
    static const char *const openers[] = {",\"added\":[",     ",\"changed\":[", ",\"removed\":[",
                                          ",\"despawned\":[", ",\"order\":[",   ",\"groups\":[",
                                          ",\"resources\":{", ",\"events\":["};
    PartWriter writer = {frame, out, out->size + PART_ROOM};
    buffer_reserve(out, MIN(1024 + 2 * frame->bytes, PART_ROOM + 1024));
    buffer_text(out, "\"tick\":");
    write_natural(out, frame->tick);
    if (frame->played_us) {
        buffer_text(out, ",\"past\":\"");
        timestamp_write(out, frame->played_us);
        buffer_char(out, '"');
    }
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
            close_json_list(out, section == SECTION_RESOURCES ? '}' : ']');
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
