// Gathers a model from a daemon's answers or from a world file.
#include "clients/cli/file.h"
#include "clients/cli/types/definition.h"

#define BUILT_IN "[{\"name\":\"Name\",\"type\":\"string\"},{\"name\":\"ChildOf\",\"relation\":{}}]"

// Components and procedures both start with their name.
static int by_name(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_same_member(const Member *a, const Member *b) {
    if (!equal(a->name, b->name) || a->type != b->type || a->length != b->length ||
        a->value_count != b->value_count)
        return false;
    for (size_t i = 0; i < a->value_count; i++)
        if (!equal(a->values[i], b->values[i])) return false;
    return a->default_value == b->default_value || json_equal(a->default_value, b->default_value);
}

static bool is_same_component(const Component *a, const Component *b) {
    size_t same = 0;
    for (size_t i = 0; i < a->fields.count; i++)
        for (size_t j = 0; j < b->fields.count; j++)
            same += is_same_member(&a->fields.items[i], &b->fields.items[j]);
    return a->kind == b->kind && same == a->fields.count && same == b->fields.count;
}

// Adds to the model's components. As in the daemon, defining the same again is fine.
static bool add_components(const Reader *reader, const cJSON *definitions, const cJSON *resources,
                           Model *model) {
    if (!definitions) return true;
    if (!cJSON_IsArray(definitions)) return reader_fail(reader, "components", "expected a list");
    size_t count = model->component_count;
    Component *all = pool_zeroed(&reader->session->pool,
                                 count + (size_t)cJSON_GetArraySize(definitions), sizeof *all);
    if (count) memcpy(all, model->components, count * sizeof *all);
    for (const cJSON *definition = definitions->child; definition; definition = definition->next) {
        Component component = {0}, *twin = all;
        if (!read_component(reader, definition, &component)) return false;
        component.is_resource = component.fields.count && json_get(resources, component.name);
        while (twin < all + count && !equal(twin->name, component.name)) twin++;
        if (twin == all + count) all[count++] = component;
        if (!is_same_component(twin, &component))
            return reader_fail(reader, component.name, "this is already defined differently");
    }
    qsort(all, count, sizeof *all, by_name);
    model->components = all;
    model->component_count = count;
    return true;
}

static bool read_procedures(const Reader *reader, const cJSON *list, Model *model) {
    size_t count = (size_t)cJSON_GetArraySize(list);
    model->procedures = pool_zeroed(&reader->session->pool, count, sizeof(Procedure));
    const cJSON *listed;
    cJSON_ArrayForEach(listed, list) {
        if (!read_procedure(reader, listed, &model->procedures[model->procedure_count++]))
            return false;
    }
    qsort(model->procedures, count, sizeof(Procedure), by_name);
    return true;
}

bool model_fetch(Session *session, Model *model) {
    const cJSON *components = request(session, "component.list", NULL);
    const cJSON *resources = components ? request(session, "resource.list", NULL) : NULL;
    const cJSON *procedures = resources ? request(session, "procedure.list", NULL) : NULL;
    const cJSON *input = procedures ? request(session, "input.describe", NULL) : NULL;
    if (!input) return false;
    const Reader reader = {session, "the daemon's answer"};
    const cJSON *fields = json_get(input, "fields");
    *model = (Model){.takes_input = cJSON_IsObject(fields)};
    return add_components(&reader, json_get(components, "components"),
                          json_get(resources, "resources"), model) &&
           read_procedures(&reader, json_get(procedures, "procedures"), model) &&
           (!model->takes_input || read_members(&reader, "input", fields, &model->input));
}

// Turns the entities into an empty list with the same line ends. They may be most of a large file.
static void blank_entities(Text *file) {
    Span list = json_member(file->bytes, "entities");
    if (!list.start || *list.start != '[') return;
    char *inside = file->bytes + (list.start - file->bytes);
    for (size_t at = 1; at + 1 < list.size; at++)
        if (!line_end_size(inside + at)) inside[at] = ' ';
}

static const cJSON *parse_file(const Reader *reader, Text *file) {
    blank_entities(file);
    const char *end = file->bytes;
    cJSON *checked = cJSON_ParseWithOpts(file->bytes, &end, true);
    cJSON_Delete(checked);
    if (checked) return pool_parse(&reader->session->pool, file->bytes);
    size_t line = 1;
    for (const char *at = file->bytes; at < end; at++) line += line_end_size(at) == 1;
    fail(reader->session, FAILURE, "%s is not a world file: it is not JSON in line %zu",
         reader->origin, line);
    return NULL;
}

bool model_read_file(Session *session, const char *path, Model *model) {
    static const char *const keys[] = {"worldd", "components", "resources", "entities", NULL};
    const Reader reader = {session, file_label(path)};
    Text *text = file_read_text(session, path);
    const cJSON *file = text ? parse_file(&reader, text) : NULL;
    if (!file || !read_keys(&reader, "not a world file", file, keys)) return false;
    const cJSON *version = json_get(file, "worldd"), *resources = json_get(file, "resources");
    if (version && cJSON_GetNumberValue(version) != 1)
        return reader_fail(&reader, "worldd", "only world files of version 1 can be read");
    if (resources && !cJSON_IsObject(resources))
        return reader_fail(&reader, "resources", "expected an object");
    *model = (Model){.is_from_file = true};
    return add_components(&reader, pool_parse(&session->pool, BUILT_IN), resources, model) &&
           add_components(&reader, json_get(file, "components"), resources, model);
}
