// The rows of JSON. They follow one another, as in JSON Lines, or are the items of a list or the
// features of a FeatureCollection. Wherever it stands, a GeoJSON Feature is read as one.
#include "clients/cli/file.h"
#include "clients/cli/import/reader.h"

#include <math.h>

enum { MAX_COLUMNS = 4096 };

static bool refuse(Reader *reader, const char *problem) {
    if (!reader->problem) reader->problem = problem;
    return false;
}

static bool refuse_key(Reader *reader, const char *problem) {
    if (!reader->problem) text_format(&reader->detail, ": \"%.60s\"", reader->path.bytes);
    return refuse(reader, problem);
}

static size_t count_line_ends(const char *from, const char *to) {
    size_t count = 0;
    for (; from < to; from++) count += line_end_size(from) == 1;
    return count;
}

static void move_to(Reader *reader, const char *place) {
    reader->at_line += count_line_ends(reader->at, place);
    reader->at = place;
}

static bool refuse_syntax(Reader *reader, const char *mistake) {
    size_t size = utf8_cut(mistake, 20), rest = strcspn(mistake, "\r\n");
    if (rest)
        text_format(&reader->detail, " at `%.*s`", (int)(rest < size ? rest : size), mistake);
    else
        text_add(&reader->detail, ", or it is cut short");
    return refuse(reader, "this is not JSON");
}

static bool is_a(Span object, const char *quoted_type) {
    return span_is(json_member(object.start, "type"), quoted_type);
}

static bool is_null(Span value) {
    return !value.start || *value.start == 'n';
}

static bool has_cell(const Reader *reader, const char *heading) {
    size_t column = names_find(&reader->headings, heading);
    return column != NO_NAME && reader->columns[column].kind;
}

// The column of `reader->path`, which is added if it is new.
static size_t path_column(Reader *reader) {
    size_t column = names_find(&reader->headings, reader->path.bytes);
    if (column != NO_NAME) return column;
    if (reader->column_count == MAX_COLUMNS) {
        refuse_key(reader, "the file has more than 4096 different keys");
        return NO_COLUMN;
    }
    names_add(&reader->headings, reader->path.bytes);
    column = reader_add_column(reader, reader->path.bytes);
    reader->columns[column].is_blank = true;
    return column;
}

static bool is_empty_object(Span value) {
    return *value.start == '{' && *json_skip_space(value.start + 1) == '}';
}

static void put_cell(Reader *reader, Span value) {
    size_t column = path_column(reader), offset = reader->texts.size;
    if (column == NO_COLUMN) return;
    if (reader->columns[column].kind) refuse_key(reader, "a key is repeated");
    if (!is_null(value) && !is_empty_object(value)) reader->columns[column].is_blank = false;
    reader_set_cell(reader, column, cell_add_json(&reader->texts, value), offset);
}

static void put_named(Reader *reader, const char *heading, Span value) {
    text_resize(&reader->path, 0);
    text_add(&reader->path, heading);
    put_cell(reader, value);
}

static bool is_opened(Reader *reader, Span value) {
    const char *path = reader->path.bytes;
    if (*value.start != '{' || is_empty_object(value)) return false;
    if (names_find(&reader->opened, path) != NO_NAME) return true;
    if (names_find(&reader->whole, path) != NO_NAME) return false;
    bool is_whole = reader->is_whole(reader->user, path);
    names_add(is_whole ? &reader->whole : &reader->opened, path);
    return !is_whole;
}

// Whether the feature's id or geometry has filled the cell that a property would go to.
static bool is_taken_by_feature(const Reader *reader, const char *heading, bool has_id) {
    for (size_t i = 0; i < GEO_COUNT; i++)
        if (equal(heading, reader->geo_headings[i])) return has_cell(reader, heading);
    return has_id && equal(heading, "id");
}

static void put_members(Reader *reader, Span object);

static void put_value(Reader *reader, Span value) {
    if (!is_opened(reader, value)) {
        put_cell(reader, value);
        return;
    }
    text_add(&reader->path, ".");
    put_members(reader, value);
}

static void put_members(Reader *reader, Span object) {
    size_t size = reader->path.size;
    for (Walk walk = {object.start}; walk_next(&walk);) {
        text_resize(&reader->path, size);
        scan_add_string(&reader->path, walk.key);
        put_value(reader, walk.value);
    }
}

static void put_point(Reader *reader, Span coordinates) {
    static const double bounds[] = {360, 90, INFINITY};
    static const char *const malformed = "a Point's coordinates are two or three numbers";
    size_t count = 0;
    Walk walk = {coordinates.start && *coordinates.start == '[' ? coordinates.start : "[0]"};
    for (; walk_next(&walk); count++) {
        if (count == COUNT_OF(bounds) || !strchr("-0123456789", *walk.value.start)) {
            refuse(reader, malformed);
            return;
        }
        if (fabs(strtod(walk.value.start, NULL)) > bounds[count])
            refuse(reader, "a Point is off the globe; GeoJSON has the longitude and then the "
                           "latitude, in degrees");
        put_named(reader, reader->geo_headings[count], walk.value);
    }
    if (count == 1) refuse(reader, malformed);
}

static bool is_same(Span a, Span b) {
    return a.start && b.start && a.size == b.size && memcmp(a.start, b.start, a.size) == 0;
}

static void put_feature(Reader *reader, Span feature) {
    Span geometry = json_member(feature.start, "geometry"), id = json_member(feature.start, "id");
    Span properties = json_member(feature.start, "properties");
    if (is_null(properties)) properties = (Span){"{}", 2};
    if (*properties.start != '{' || !(is_null(geometry) || *geometry.start == '{')) {
        refuse(reader, "a Feature's geometry and properties are objects, or null");
        return;
    }
    bool has_id = !is_null(id) && !is_same(id, json_member(properties.start, "id")) &&
                  !is_same(id, json_member(properties.start, "entity"));
    if (has_id) put_named(reader, "id", id);
    if (!is_null(geometry) && is_a(geometry, "\"Point\"") && !reader->keeps_points)
        put_point(reader, json_member(geometry.start, "coordinates"));
    else if (!is_null(geometry))
        put_named(reader, reader->geo_headings[GEO_SHAPE], geometry);
    for (Walk walk = {properties.start}; walk_next(&walk);) {
        text_resize(&reader->path, 0);
        scan_add_string(&reader->path, walk.key);
        if (is_taken_by_feature(reader, reader->path.bytes, has_id)) {
            text_resize(&reader->path, 0);
            text_add(&reader->path, "properties.");
            scan_add_string(&reader->path, walk.key);
        }
        put_value(reader, walk.value);
    }
}

static bool is_feature(Span row) {
    return is_a(row, "\"Feature\"") &&
           (json_member(row.start, "geometry").start || json_member(row.start, "properties").start);
}

static void put_row(Reader *reader, Span row) {
    text_resize(&reader->path, 0);
    if (*row.start != '{')
        refuse(reader, "a row must be a JSON object");
    else if (is_feature(row))
        put_feature(reader, row);
    else if (reader->is_collection)
        refuse(reader, "a feature needs \"type\": \"Feature\", and a geometry or properties");
    else if (is_a(row, "\"FeatureCollection\""))
        refuse(reader, "a FeatureCollection must be all that its file holds");
    else
        put_members(reader, row);
}

// Past space, comments and Markdown fences, and the U+001E that RFC 8142 starts each row with.
static const char *skip_remarks(const char *text) {
    for (;; text += strcspn(text, "\r\n")) {
        text += strspn(text, " \t\r\n\x1E");
        if (*text != '#' && !starts_with(text, "//") && !starts_with(text, "```")) return text;
    }
}

// False at the end.
static bool start_row(Reader *reader, const char *start) {
    move_to(reader, start);
    reader->line = reader->at_line;
    return reader->at < reader->end;
}

static void take_source(Reader *reader, const char *end) {
    reader->source = (Span){reader->at, (size_t)(end - reader->at)};
    move_to(reader, end);
}

static bool read_item(Reader *reader) {
    if (!start_row(reader, reader->at + strspn(reader->at, " \t\r\n,"))) return false;
    take_source(reader, json_skip_value(reader->at));
    put_row(reader, reader->source);
    return true;
}

// A value may go on over several lines, but a broken one ends with its first.
static bool read_line(Reader *reader) {
    if (!start_row(reader, skip_remarks(reader->at))) return false;
    const char *end = reader->at;
    bool is_json = scan_value(&end);
    if (is_json) end += strspn(end, " \t");
    if (is_json && (!*end || line_end_size(end))) {
        take_source(reader, end);
        put_row(reader, reader->source);
        return true;
    }
    const char *line_end = reader->at + strcspn(reader->at, "\r\n");
    refuse_syntax(reader, end < line_end ? end : line_end);
    take_source(reader, line_end);
    return true;
}

static void open_list(Reader *reader, Span list) {
    move_to(reader, list.start + 1);
    reader_start(reader, reader->at, reader->at_line);
    reader->end = list.start + list.size - 1;
    reader->joint = ",\n";
    reader->read_row = read_item;
}

// Before RFC 7946, a file could name another reference system than longitude and latitude.
static bool is_in_degrees(Span crs) {
    return is_null(crs) || memmem(crs.start, crs.size, "CRS84", 5) ||
           memmem(crs.start, crs.size, "4326", 4) || memmem(crs.start, crs.size, "4979", 4);
}

// `query --geojson` names the fields that the geometries came from.
static void read_geometry_fields(Reader *reader, Span fields) {
    bool has_points = false;
    for (size_t i = 0; fields.start && i < GEO_COUNT; i++) {
        Span path = json_member(fields.start, reader->geo_headings[i]);
        if (!path.start || *path.start != '"') continue;
        Text *heading = pool_text(reader->pool);
        scan_add_string(heading, path);
        reader->geo_headings[i] = heading->bytes;
        if (i == GEO_SHAPE && !has_points) reader->keeps_points = true;
        has_points = true;
    }
}

static bool open_collection(Reader *reader, Span collection) {
    Span features = json_member(collection.start, "features");
    if (!features.start || *features.start != '[')
        return refuse(reader, "a FeatureCollection needs a list of \"features\"");
    if (!is_in_degrees(json_member(collection.start, "crs")))
        return refuse(reader, "its \"crs\" is not longitude and latitude; convert it to WGS 84");
    read_geometry_fields(reader, json_member(collection.start, "geometry_fields"));
    reader->is_collection = true;
    open_list(reader, features);
    return true;
}

static bool is_bare_geometry(Span object) {
    static const char *const types[] = {"Point", "LineString", "Polygon", "Topology"};
    Span type = json_member(object.start, "type");
    if (!json_member(object.start, "coordinates").start && !json_member(object.start, "arcs").start)
        return false;
    for (size_t i = 0; type.start && i < COUNT_OF(types); i++)
        if (memmem(type.start, type.size, types[i], strlen(types[i]))) return true;
    return false;
}

// As pandas writes a table unless it is told otherwise: {"x": {"0": 1.5, "1": 2}, "y": {...}}.
static bool is_table_by_columns(Span root) {
    size_t count = 0;
    for (Walk column = {root.start}; *root.start == '{' && walk_next(&column); count++) {
        Walk cell = {column.value.start};
        if (*cell.at != '{' || !walk_next(&cell) || cell.key.size == 2 ||
            strspn(cell.key.start + 1, "0123456789") != cell.key.size - 2)
            return false;
    }
    return count > 1;
}

// Leaves the reader as it is for a file of lines.
static bool open_document(Reader *reader) {
    const char *start = skip_remarks(reader->start), *end = start;
    bool is_json = scan_value(&end);
    Span root = {start, (size_t)(end - start)};
    if (is_json) end = skip_remarks(end);
    if (!is_json || *end) {
        bool opens_alone = *start == '{' && line_end_size(start + 1 + strspn(start + 1, " \t"));
        bool is_one_value = *start == '[' || (opens_alone && !is_json) ||
                            memmem(start, (size_t)(end - start), "\"FeatureCollection\"", 19);
        if (!is_one_value) return true;
        reader->line += count_line_ends(reader->start, end);
        return refuse_syntax(reader, end);
    }
    if (*start == '[') open_list(reader, root);
    if (is_a(root, "\"FeatureCollection\"")) return open_collection(reader, root);
    if (json_member(start, "worldd").start && json_member(start, "entities").start)
        return refuse(reader, "this is a world file, which `load` reads");
    if (is_table_by_columns(root))
        return refuse(reader, "this is a table by columns; in pandas, give to_json "
                              "orient=\"records\"");
    if (is_bare_geometry(root))
        return refuse(reader, "this is a bare geometry, or TopoJSON; save it as GeoJSON features");
    return true;
}

bool reader_sees_json(const char *text) {
    text = skip_remarks(text);
    if (*text != '{' && *text != '[') return false;
    char next = *json_skip_space(text + 1);
    return *text == '{' ? next == '"' || next == '}' : next == '{';
}

bool reader_open_json(Reader *reader, const char *text, size_t line) {
    static const char *const headings[GEO_COUNT] = {"lon", "lat", "altitude", "geometry"};
    memcpy(reader->geo_headings, headings, sizeof headings);
    reader->read_row = read_line;
    reader->line = line;
    reader_start(reader, text, line);
    if (!open_document(reader)) return false;
    while (reader_next(reader)) continue;
    for (size_t i = 0; i < reader->column_count; i++) {
        Column *column = &reader->columns[i];
        column->has_members = names_find(&reader->opened, column->heading) != NO_NAME;
    }
    reader_rewind(reader);
    // Without a column, a complaint about options or headings would hide the cause.
    if (!reader->column_count && reader_next(reader) && reader->problem) return false;
    reader_rewind(reader);
    return true;
}
