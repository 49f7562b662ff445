#include "protocol/codec/alteration.h"

#include "core/storage/alter.h"
#include "protocol/codec/decode.h"
#include "protocol/codec/definition.h"

// Each of the last four may be NULL.
typedef struct Alteration {
    Decoder *decoder;
    const Schema *schema;
    const Json *add, *remove, *rename, *change;
} Alteration;

// What becomes of an old field.
typedef struct Fate {
    const char *name; // NULL if it goes.
    const Json *type; // NULL if that stays.
} Fate;

// For a field that has not been removed.
static wd_status find_fate(const Alteration *self, const Json *key, Fate *fates, Fate **fate) {
    const Field *field = self->schema->fields.items;
    if (self->schema->kind == SCHEMA_RECORD) {
        TRY(find_field(self->decoder, self->schema, key, WD_INVALID_PARAMS, &field));
    } else if (!json_is(key, "value")) {
        return fail(self->decoder->failure, key, WD_INVALID_PARAMS,
                    "\"%s\" is a single value, whose field is \"value\"", self->schema->name);
    }
    *fate = &fates[field - self->schema->fields.items];
    if ((*fate)->name) return WD_OK;
    return fail(self->decoder->failure, key, WD_INVALID_PARAMS, "this field is being removed");
}

static wd_status read_removals(const Alteration *self, Fate *fates) {
    json_each (name, self->remove) {
        const Field *field = NULL;
        TRY(expect_type(self->decoder->failure, name, WD_INVALID_PARAMS, IS_STRING));
        TRY(find_field(self->decoder, self->schema, name, WD_INVALID_PARAMS, &field));
        fates[field - self->schema->fields.items].name = NULL;
    }
    return WD_OK;
}

static wd_status read_fates(const Alteration *self, Fate *fates) {
    Fate *fate = fates;
    vector_each (old, &self->schema->fields)
        fates[old - self->schema->fields.items].name = old->name;
    if (self->remove) TRY(read_removals(self, fates));
    if (self->change) {
        json_each_key (key, self->change) {
            TRY(find_fate(self, key, fates, &fate));
            fate->type = key + 1;
        }
    }
    if (!self->rename) return WD_OK;
    json_each_key (key, self->rename) {
        TRY(expect_type(self->decoder->failure, key + 1, WD_INVALID_PARAMS, IS_STRING));
        TRY(find_fate(self, key, fates, &fate));
        fate->name = key[1].text;
    }
    return WD_OK;
}

static wd_status read_new_fields(const Alteration *self, wd_alter_desc *desc) {
    Fate fates[WD_MAX_FIELDS] = {0};
    size_t count = 0;
    TRY(read_fates(self, fates));
    vector_each (old, &self->schema->fields) {
        Fate fate = fates[old - self->schema->fields.items];
        if (!fate.name) continue;
        desc->was[count] = old->name;
        if (fate.type) TRY(read_field(self->decoder, fate.type, &desc->fields[count]));
        if (!fate.type) desc->fields[count] = schema_describe_field(self->schema, old);
        desc->fields[count++].name = fate.name;
    }
    if (!self->add) return WD_OK;
    if (count + self->add->size > WD_MAX_FIELDS) {
        return fail(self->decoder->failure, self->add, WD_LIMIT_EXCEEDED,
                    "a component has at most %d fields", WD_MAX_FIELDS);
    }
    json_each_key (key, self->add) {
        desc->was[count] = "";
        desc->fields[count].name = key->text;
        TRY(read_field(self->decoder, key + 1, &desc->fields[count++]));
    }
    return WD_OK;
}

wd_status alter_component(Decoder *decoder, const Json *params) {
    Alteration self = {decoder};
    const Json *name = NULL, *world = NULL;
    wd_component component = 0;
    TRY(read_members(decoder->failure, params, WD_INVALID_PARAMS,
                     (Member[]){{"name", IS_STRING, &name, true},
                                {"add", IS_OBJECT, &self.add},
                                {"remove", IS_LIST, &self.remove},
                                {"rename", IS_OBJECT, &self.rename},
                                {"change", IS_OBJECT, &self.change},
                                {"world", IS_STRING, &world},
                                {0}}));
    if (world && !json_is(world, decoder->world_name))
        return fail(decoder->failure, world, WD_INVALID_PARAMS, "it alters its script's own world");
    TRY(read_component(decoder, name, WD_INVALID_PARAMS, &component));
    self.schema = world_schema(decoder->world, component);
    bool is_changed_single = self.schema->kind == SCHEMA_SINGLE && self.change && !self.add &&
                             !self.remove && !self.rename;
    bool converts = self.schema->kind == SCHEMA_RECORD || is_changed_single;
    wd_alter_desc desc = {0};
    if (converts) TRY(read_new_fields(&self, &desc));
    return decoder_check(decoder, params,
                         component_alter_fields(decoder->world, component, &desc, converts));
}
