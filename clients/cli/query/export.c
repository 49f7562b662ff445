#include "clients/cli/query/export.h"

#include "clients/cli/query/rows.h"

#include <math.h>

static void write_row(Text *out, const cJSON *row);

static void write_slot(Text *out, const cJSON *slot) {
    if (!slot_is_join(slot)) {
        json_write(out, slot);
        return;
    }
    text_add(out, "[");
    for (const cJSON *row = slot->child; row; row = row->next) {
        json_write_comma(out);
        write_row(out, row);
    }
    text_add(out, "]");
}

static void write_row(Text *out, const cJSON *row) {
    text_format(out, "{\"entity\":%ju", (uintmax_t)json_get_whole(row, "entity"));
    const cJSON *data = json_get(row, "data"), *slot;
    cJSON_ArrayForEach(slot, data) {
        json_write_key(out, slot->string);
        write_slot(out, slot);
    }
    text_add(out, "}");
}

void export_json_lines(Pool *pool, const cJSON *rows) {
    Text *line = pool_text(pool);
    for (const cJSON *row = rows->child; row; row = row->next) {
        text_resize(line, 0);
        write_row(line, row);
        print_json(stdout, line->bytes);
        putchar('\n');
    }
}

enum { LON, LAT, ALTITUDE, SHAPE, PART_COUNT };

static const char *const part_names[PART_COUNT] = {"lon", "lat", "altitude", "geometry"};

// The fields of one slot that geometries come from. Each may be NULL.
typedef struct Place {
    const char *slot;
    const char *fields[PART_COUNT];
} Place;

static Place place_by_names(const cJSON *slot) {
    Place place = {0};
    bool has_point = json_get(slot, "lon") && json_get(slot, "lat");
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (!json_get(slot, part_names[i]) || (i != SHAPE && !has_point)) continue;
        place.slot = slot->string;
        place.fields[i] = part_names[i];
    }
    return place;
}

// `wanted` is NULL for any slot.
static bool find_place(Session *session, const cJSON *rows, const char *wanted, Place *place) {
    for (const cJSON *row = rows->child; row; row = row->next) {
        const cJSON *data = json_get(row, "data"), *slot;
        cJSON_ArrayForEach(slot, data) {
            Place found = place_by_names(slot);
            if (!found.slot || (wanted && !equal(wanted, found.slot))) continue;
            if (place->slot && !equal(place->slot, found.slot))
                return fail(session, FAILURE,
                            "both %s and %s could place a feature; choose with --geometry",
                            place->slot, found.slot);
            *place = found;
        }
    }
    return place->slot || !rows->child ||
           fail(session, FAILURE,
                "no row brings %s with lon and lat, or with geometry; name other fields as in "
                "--geometry Position.x,Position.y",
                wanted ? wanted : "a record");
}

static const cJSON *part_of(const Place *place, const cJSON *row, size_t part) {
    if (!place->fields[part]) return NULL;
    return json_get(json_get(json_get(row, "data"), place->slot), place->fields[part]);
}

// From "Position.x,Position.y", with a third field or not, or from one field that holds geometries.
static bool read_place(Session *session, const cJSON *rows, const char *given, Place *place) {
    char *paths = pool_format(&session->pool, "%s", given);
    size_t part = strchr(given, ',') ? LON : SHAPE, last = part == LON ? ALTITUDE : SHAPE;
    for (char *field; (field = strsep(&paths, ",")); part++) {
        const char *slot = json_skip_space(strsep(&field, "."));
        if (!field || part > last || (place->slot && !equal(slot, place->slot)))
            return fail(session, BAD_USAGE,
                        "--geometry takes a record, or up to three fields of one, not \"%s\"",
                        given);
        place->slot = slot;
        place->fields[part] = field;
        const cJSON *row = rows->child;
        while (row && !part_of(place, row, part)) row = row->next;
        if (!row && rows->child) return fail(session, FAILURE, "no row brings %s.%s", slot, field);
    }
    return true;
}

static bool is_shape(const Place *place, const cJSON *value) {
    // Beside fields for points, a Point would be read back into those.
    if (equal(json_get_string(value, "type"), "Point") && place->fields[LON]) return false;
    return *json_get_string(value, "type") && (cJSON_IsArray(json_get(value, "coordinates")) ||
                                               cJSON_IsArray(json_get(value, "geometries")));
}

// Writes the geometry, and puts the values that went into it in `used`.
static void write_geometry(Text *out, const Place *place, const cJSON *row,
                           const cJSON *used[PART_COUNT]) {
    const cJSON *shape = part_of(place, row, SHAPE);
    if (is_shape(place, shape)) {
        json_write(out, used[SHAPE] = shape);
    } else if (fabs(cJSON_GetNumberValue(part_of(place, row, LON))) <= 180 &&
               fabs(cJSON_GetNumberValue(part_of(place, row, LAT))) <= 90) {
        text_add(out, "{\"type\":\"Point\",\"coordinates\":[");
        for (size_t i = LON; i <= ALTITUDE && cJSON_IsNumber(part_of(place, row, i)); i++) {
            json_write_comma(out);
            json_write(out, used[i] = part_of(place, row, i));
        }
        text_add(out, "]}");
    } else {
        text_add(out, "null");
    }
}

// The properties are flat, as map programs want them. Returns whether it has a geometry.
static bool write_feature(Text *out, const Place *place, const cJSON *row) {
    uintmax_t id = json_get_whole(row, "entity");
    const cJSON *used[PART_COUNT] = {0}, *data = json_get(row, "data"), *slot;
    text_format(out, "{\"type\":\"Feature\",\"id\":%ju,\"geometry\":", id);
    write_geometry(out, place, row, used);
    text_format(out, ",\"properties\":{\"entity\":%ju", id);
    cJSON_ArrayForEach(slot, data) {
        if (!cJSON_IsObject(slot) && !cJSON_IsNull(slot)) {
            json_write_key(out, slot->string);
            write_slot(out, slot);
        }
        for (const cJSON *field = cJSON_IsObject(slot) ? slot->child : NULL; field;
             field = field->next) {
            if (field == used[LON] || field == used[LAT] || field == used[ALTITUDE] ||
                field == used[SHAPE])
                continue;
            Text path = {0};
            text_format(&path, "%s.%s", slot->string, field->string);
            json_write_key(out, path.bytes);
            json_write(out, field);
            text_free(&path);
        }
    }
    text_add(out, "}}");
    return used[LON] || used[SHAPE];
}

bool export_geojson(Session *session, const cJSON *rows) {
    Pool *pool = &session->pool;
    const char *given = option(session, "geometry");
    Place place = {0};
    if (!(given && strpbrk(given, ".,") ? read_place : find_place)(session, rows, given, &place))
        return false;
    Text *out = pool_text(pool);
    text_add(out, "{\"type\":\"FeatureCollection\",\"geometry_fields\":{");
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (!place.fields[i]) continue;
        json_write_key(out, part_names[i]);
        json_write_string(out, pool_format(pool, "%s.%s", place.slot, place.fields[i]));
    }
    text_add(out, "},\"features\":[\n");
    print_json(stdout, out->bytes);
    size_t count = 0, unplaced = 0;
    for (const cJSON *row = rows->child; row; row = row->next, count++) {
        text_resize(out, 0);
        unplaced += !write_feature(out, &place, row);
        print_json(stdout, out->bytes);
        puts(row->next ? "," : "");
    }
    puts("]}");
    if (!unplaced) return true;
    fflush(stdout);
    print_format(stderr, DIM, "%s had no place on the globe, and got no geometry",
                 count_text(pool, unplaced, count, "row"));
    fputc('\n', stderr);
    return true;
}
