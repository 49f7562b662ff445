// Telling how queries are answered.
#include "protocol/methods/explain.h"

#include "core/query/scan.h"
#include "protocol/methods/methods.h"

void write_indexes(Buffer *out, const char *name, const wd_world *world, const IndexInfos *infos) {
    write_key(out, name);
    buffer_char(out, '[');
    vector_each (info, infos) {
        write_separator(out);
        buffer_char(out, '{');
        write_string_member(out, "kind", info->kind);
        if (info->component)
            write_string_member(out, "component", wd_component_name(world, info->component));
        if (info->fields[0]) buffer_text(out, ",\"fields\":[");
        for (size_t index = 0; index < COUNT_OF(info->fields) && info->fields[index]; index++) {
            write_separator(out);
            write_string(out, info->fields[index]);
        }
        if (info->fields[0]) buffer_char(out, ']');
        if (info->bytes) write_natural_member(out, "bytes", info->bytes);
        buffer_char(out, '}');
    }
    buffer_char(out, ']');
}

static const char *method_of(const wd_query *query, const Budget *budget,
                             const Explanation *explanation) {
    if (explanation->used.count) return "index";
    return query_tests_rows(query) || budget->examined ? "scan" : "tables";
}

// How the rows were found would tell of what is hidden, so it says that all that the player knows
// were looked at.
static void explain_hidden(Call *call, wd_query *query, size_t matched) {
    Budget *budget = &call->decoder.budget;
    size_t known = query_hides_entities(query) ? scan_start(query, budget).listed->count
                                               : wd_world_entity_count(call->world);
    buffer_text(call->out, "{\"method\":\"scope\",\"indexes\":[],\"wanted\":[]");
    write_natural_member(call->out, "rows", known);
    write_natural_member(call->out, "examined", query->sight ? known : budget->examined);
    write_natural_member(call->out, "matched", matched);
    buffer_char(call->out, '}');
}

wd_status query_explain(Call *call) {
    Budget *budget = &call->decoder.budget;
    Explanation explanation = {0};
    wd_query *query = NULL;
    Entities page = {0};
    budget->explanation = &explanation;
    wd_status status = read_page(call, &query, &page);
    budget->explanation = NULL;
    if (status == WD_OK && (query->scope || query->sight)) {
        explain_hidden(call, query, page.count);
    } else if (status == WD_OK) {
        buffer_char(call->out, '{');
        write_string_member(call->out, "method", method_of(query, budget, &explanation));
        write_indexes(call->out, "indexes", call->world, &explanation.used);
        write_indexes(call->out, "wanted", call->world, &explanation.wanted);
        write_natural_member(call->out, "rows", query_count_rows(query));
        write_natural_member(call->out, "examined", budget->examined);
        write_natural_member(call->out, "matched", page.count);
        buffer_char(call->out, '}');
    }
    vector_free(&explanation.used);
    vector_free(&explanation.wanted);
    vector_free(&page);
    return status;
}
