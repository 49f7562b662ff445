#include "protocol/codec/csv.h"

// A line is written with a comma after each cell.

static bool starts_with_any(const char *text, const char *const *starts) {
    while (*starts && strncmp(text, *starts, strlen(*starts)) != 0) starts++;
    return *starts != NULL;
}

static bool looks_like_formula(const char *text) {
    text += strspn(text, "'");
    if (*text && strchr("\t\r\n", *text)) return true;
    if (*text == '-' && text[1] && !text[1 + strspn(text + 1, "0123456789")]) return false;
    return starts_with_any(text + strspn(text, " \t\r\n"),
                           (const char *[]){"=", "+", "-", "@", "＝", "＋", "－", "＠", NULL});
}

static bool is_padded(const char *text, size_t size) {
    static const char *const spaces[] = {" ", "\u00a0", NULL};
    return starts_with_any(text, spaces) || text[size - 1] == ' ' ||
           (size > 1 && strcmp(text + size - 2, spaces[1]) == 0);
}

static void write_cell(Buffer *line, const char *text, bool is_guarded) {
    size_t size = strlen(text);
    if (is_guarded || !size || is_padded(text, size) || strpbrk(text, "\",;|\t\r\n")) {
        buffer_text(line, is_guarded ? "\"'" : "\"");
        for (const char *quote = NULL; (quote = strchr(text, '"')); text = quote + 1) {
            buffer_append(line, text, (size_t)(quote + 1 - text));
            buffer_char(line, '"');
        }
        buffer_text(line, text);
        buffer_char(line, '"');
    } else {
        buffer_append(line, text, size);
    }
    buffer_char(line, ',');
}

static void write_text(Buffer *line, const char *text) {
    write_cell(line, text, looks_like_formula(text));
}

static void write_whole(Buffer *line, uint64_t number) {
    write_natural(line, number);
    buffer_char(line, ',');
}

typedef struct CsvWriter {
    const Encoder *encoder;
    Buffer line, json;
} CsvWriter;

static void write_field(CsvWriter *writer, const Field *field, const void *at) {
    if (field->type == WD_STRING) {
        write_text(&writer->line, pointer_at(at, 0));
    } else if (field->type == WD_ENUM) {
        write_text(&writer->line, enum_text(field, at));
    } else {
        Buffer *json = &writer->json;
        json->size = 0;
        encode_field(&(Encoder){json, EXACT}, field, at);
        bool is_quoted_number = field->type != WD_JSON && *json->bytes == '"';
        json->size -= is_quoted_number;
        write_cell(&writer->line, buffer_string(json) + is_quoted_number, false);
    }
}

// `value` is NULL for a marker.
static void write_value(CsvWriter *writer, const Schema *schema, const char *value) {
    if (schema->kind == SCHEMA_MARKER || schema->kind == SCHEMA_TO_MANY) {
        writer->json.size = 0;
        encode_value(&(Encoder){&writer->json, EXACT}, schema, value);
        write_cell(&writer->line, buffer_string(&writer->json), false);
        return;
    }
    vector_each (field, &schema->fields) write_field(writer, field, value + field->offset);
}

static void end_line(CsvWriter *writer) {
    Buffer *out = writer->encoder->out;
    // A line with nothing on it would be passed over.
    if (writer->line.size < 2) buffer_text(out, "\"\"");
    if (writer->line.size) buffer_append(out, writer->line.bytes, writer->line.size - 1);
    buffer_text(out, "\r\n");
}

// Once `more_bytes` are written too.
static bool is_full(const CsvWriter *writer, size_t more_bytes) {
    const Encoder *encoder = writer->encoder;
    return encoder->out->size + more_bytes > encoder->limit_bytes ||
           budget_is_overdrawn(encoder->budget);
}

// Rows.

// The columns of a query, or of a join in it: the entity, and then a band of columns for each slot.
typedef struct Layout Layout;

typedef struct Band {
    const char *name;
    wd_component component;
    const Schema *schema; // Or else these two:
    const QuerySlot *join;
    Layout *joined;
} Band;

struct Layout {
    const wd_query *query;
    VECTOR(Band) bands;
    Map seen;      // The components that `*` has brought so far.
    bool has_star; // Here or in a join, so that only the rows can tell all of the bands.
};

static Layout *layout_create(const wd_query *query) {
    Layout *layout = memory_duplicate(&(Layout){query, .has_star = query->star}, sizeof *layout);
    if (query->star) return layout;
    vector_each (slot, &query->slots) {
        Band band = {slot->name, slot->component};
        if (slot->joined) {
            band.join = slot;
            band.joined = layout_create(slot->joined);
            layout->has_star |= band.joined->has_star;
        } else {
            band.schema = query_slot_schema(query, slot);
        }
        vector_push(&layout->bands, band);
    }
    return layout;
}

static void layout_destroy(Layout *layout) {
    vector_each (band, &layout->bands) {
        if (band->joined) layout_destroy(band->joined);
    }
    vector_free(&layout->bands);
    map_free(&layout->seen);
    free(layout);
}

static void learn_components(Layout *layout, wd_entity entity, Budget *budget) {
    const wd_query *query = layout->query;
    const wd_world *world = query->world;
    vector_each (id, &world_table(world, world_location(world, entity))->components) {
        if (!query_shows(query, *id) || !sight_shows(query->sight, world, entity, *id)) continue;
        const Schema *schema = world_schema(world, *id);
        budget_note(budget, 1);
        if (!map_ensure(&layout->seen, *id)->value++)
            vector_push(&layout->bands, (Band){schema->name, *id, schema});
    }
}

static void learn_bands(Layout *layout, const Entities *rows, Budget *budget) {
    vector_each (entity, rows) {
        if (budget_is_overdrawn(budget)) return;
        if (layout->query->star) learn_components(layout, *entity, budget);
        vector_each (band, &layout->bands) {
            if (!band->joined || !band->joined->has_star) continue;
            Entities joined = {0};
            query_join(band->join, *entity, budget, &joined);
            learn_bands(band->joined, &joined, budget);
            vector_free(&joined);
        }
    }
}

static void write_heading(CsvWriter *writer, const char *path, const char *name,
                          const char *field) {
    writer->json.size = 0;
    buffer_format(&writer->json, "%s%s%s%s", path, name, *field ? "." : "", field);
    write_text(&writer->line, buffer_string(&writer->json));
}

static void write_headings(CsvWriter *writer, const Layout *layout, const char *path) {
    write_heading(writer, path, "entity", "");
    vector_each (band, &layout->bands) {
        if (is_full(writer, writer->line.size)) return;
        if (band->joined) {
            Buffer inner = {0};
            buffer_format(&inner, "%s%s.", path, band->name);
            write_headings(writer, band->joined, buffer_string(&inner));
            buffer_free(&inner);
        } else if (band->schema->kind == SCHEMA_RECORD) {
            vector_each (field, &band->schema->fields)
                write_heading(writer, path, band->name, field->name);
        } else {
            write_heading(writer, path, band->name, "");
        }
    }
}

// How far a line has come: in a row, and in each row that has joined it.
typedef struct Place {
    const Layout *layout;
    wd_entity entity; // Zero for the row of a join that has none.
    size_t next_band;
    const struct Place *outer;
} Place;

static void write_lines(CsvWriter *writer, const Layout *layout, const Entities *rows,
                        const Place *outer);

static void write_band(CsvWriter *writer, const wd_query *query, wd_entity entity,
                       const Band *band) {
    const wd_world *world = query->world;
    size_t width = MAX(band->schema->fields.count, 1);
    budget_note(writer->encoder->budget, 4 + width);
    if (entity && sight_shows(query->sight, world, entity, band->component)) {
        write_value(writer, band->schema,
                    world_value(world, world_location(world, entity), band->component));
    } else {
        while (width--) buffer_char(&writer->line, ',');
    }
}

// At a join the line branches, and goes on once for each row of it.
static void finish_line(CsvWriter *writer, Place place) {
    while (!is_full(writer, writer->line.size)) {
        if (place.next_band == place.layout->bands.count) {
            if (!place.outer) break;
            place = *place.outer;
            continue;
        }
        const Band *band = &place.layout->bands.items[place.next_band++];
        if (!band->joined) {
            write_band(writer, place.layout->query, place.entity, band);
            continue;
        }
        Entities joined = {0};
        if (place.entity) query_join(band->join, place.entity, writer->encoder->budget, &joined);
        if (!joined.count) vector_push(&joined, 0);
        write_lines(writer, band->joined, &joined, &place);
        vector_free(&joined);
        return;
    }
    end_line(writer);
}

static void write_lines(CsvWriter *writer, const Layout *layout, const Entities *rows,
                        const Place *outer) {
    size_t start = writer->line.size;
    vector_each (entity, rows) {
        budget_note(writer->encoder->budget, 4);
        *entity ? write_whole(&writer->line, *entity) : buffer_char(&writer->line, ',');
        finish_line(writer, (Place){layout, *entity, 0, outer});
        writer->line.size = start;
        if (is_full(writer, 0)) return;
    }
}

void encode_csv_rows(const Encoder *encoder, const wd_query *query, const Entities *rows) {
    CsvWriter writer = {encoder};
    Layout *layout = layout_create(query);
    if (layout->has_star) learn_bands(layout, rows, encoder->budget);
    write_headings(&writer, layout, "");
    end_line(&writer);
    writer.line.size = 0;
    write_lines(&writer, layout, rows, NULL);
    layout_destroy(layout);
    buffer_free(&writer.line);
    buffer_free(&writer.json);
}

// Groups.

static void write_nullable(CsvWriter *writer, const Field *field, Nullable nullable) {
    Scalar stored = nullable_as_stored(field, nullable);
    nullable.is_set ? write_field(writer, field, &stored) : buffer_char(&writer->line, ',');
}

void encode_csv_groups(const Encoder *encoder, const GroupTable *table, const Json *by) {
    const Aggregate *aggregate = &table->aggregate;
    CsvWriter writer = {encoder};
    if (by) {
        json_each (path, by) write_text(&writer.line, path->text);
    }
    for (size_t index = 0; index < aggregate->value_count; index++)
        write_text(&writer.line, aggregate->values[index].name);
    end_line(&writer);
    for (size_t group = 0; group < table->count && !is_full(&writer, 0); group++) {
        const Nullable *cell = group_table_key(table, group);
        writer.line.size = 0;
        for (size_t index = 0; index < aggregate->key_count; index++)
            write_nullable(&writer, aggregate->by[index].field, *cell++);
        for (size_t index = 0; index < aggregate->value_count; index++, cell++) {
            const AggregateValue *value = &aggregate->values[index];
            if (value->function == WD_COUNT) write_whole(&writer.line, cell->value.natural);
            if (value->function != WD_COUNT) write_nullable(&writer, aggregate_field(value), *cell);
        }
        end_line(&writer);
    }
    buffer_free(&writer.line);
    buffer_free(&writer.json);
}
