// Reading the file of --tokens.
#include "protocol/access/tokens.h"
#include "protocol/codec/json_file.h"

typedef struct TokenFile {
    Tokens *tokens;
    Failure failure;
} TokenFile;

static wd_status read_names(Failure *failure, const Json *list, Names **names) {
    if (!list) return WD_OK;
    *names = memory_zeroed(1, sizeof **names);
    json_each (name, list) {
        TRY(expect_type(failure, name, WD_INVALID_PARAMS, IS_STRING));
        names_add(*names, name->text);
    }
    return WD_OK;
}

static wd_status read_entry(Tokens *tokens, Failure *failure, const Json *entry) {
    const Json *secret = NULL, *role = NULL, *worlds = NULL, *components = NULL;
    TRY(read_members(failure, entry, WD_INVALID_PARAMS,
                     (Member[]){{"token", IS_STRING, &secret, true},
                                {"role", IS_STRING, &role, true},
                                {"worlds", IS_LIST, &worlds},
                                {"components", IS_LIST, &components},
                                {0}}));
    Policy policy = {.role = ROLE_ADMIN};
    while (policy.role >= ROLE_READ && !json_is(role, role_name(policy.role))) policy.role--;
    if (policy.role < ROLE_READ) {
        return fail(failure, role, WD_INVALID_PARAMS, "a role is read, write or admin");
    }
    Token *twin = tokens_find(tokens, secret->text);
    bool is_new = twin == NULL;
    token_release(twin);
    if (!secret->size || !is_new) {
        return fail(failure, secret, WD_INVALID_PARAMS, "this token is empty, or given twice");
    }
    wd_status status = read_names(failure, worlds, &policy.worlds);
    if (status == WD_OK) status = read_names(failure, components, &policy.sees.components);
    status == WD_OK ? tokens_add(tokens, secret->text, policy) : policy_free(&policy);
    return status;
}

static wd_status read_entries(void *self, const Json *root) {
    TokenFile *file = self;
    const Json *list = json_member(root, "tokens");
    // A key in the wrong place may well be a token, so it is not quoted as read_members would.
    if (!list || list->type != JSON_ARRAY || !list->size || root->size != 1) {
        return fail(&file->failure, root, WD_INVALID_PARAMS,
                    "expected {\"tokens\": [...]}, with at least one token");
    }
    json_each (entry, list) {
        if (!json_member(entry, "token"))
            return fail_missing(&file->failure, entry, WD_INVALID_PARAMS, "token");
        TRY(read_entry(file->tokens, &file->failure, entry));
    }
    return WD_OK;
}

bool tokens_add_file(Tokens *tokens, Buffer *text, Buffer *problem) {
    TokenFile file = {tokens};
    Arena arena = {0};
    bool added = read_json_file(text, &file.failure, &arena, read_entries, &file) == WD_OK;
    if (!added) describe_file_failure(problem, &file.failure);
    arena_free(&arena);
    return added;
}
