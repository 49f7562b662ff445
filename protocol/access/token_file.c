// Reading the file of --tokens.
#include "protocol/access/tokens.h"
#include "protocol/codec/json_file.h"

typedef struct TokenFile {
    Tokens *tokens;
    Map listed; // Those read so far, by key.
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

static bool is_taken(const TokenFile *file, const Token *token, const char *secret) {
    Token *twin = tokens_find(file->tokens, secret);
    bool is_from_elsewhere = twin && !twin->is_from_file;
    token_release(twin);
    return is_from_elsewhere || map_find(&file->listed, token_key(token));
}

static wd_status read_entry(TokenFile *file, const Json *entry) {
    Failure *failure = &file->failure;
    const Json *secret = NULL, *role = NULL, *worlds = NULL, *components = NULL, *past = NULL;
    TRY(read_members(failure, entry, WD_INVALID_PARAMS,
                     (Member[]){{"token", IS_STRING, &secret, true},
                                {"role", IS_STRING, &role, true},
                                {"worlds", IS_LIST, &worlds},
                                {"components", IS_LIST, &components},
                                {"past", IS_BOOL, &past},
                                {0}}));
    Policy policy = {.role = ROLE_ADMIN, .past_seconds = json_is_true(past) ? INFINITY : 0};
    while (policy.role >= ROLE_READ && !json_is(role, role_name(policy.role))) policy.role--;
    if (policy.role < ROLE_READ) {
        return fail(failure, role, WD_INVALID_PARAMS, "a role is read, write or admin");
    }
    Token *token = token_create(policy);
    token->is_from_file = true;
    token_digest(secret->text, token->digest);
    if (!secret->size || is_taken(file, token, secret->text)) {
        token_release(token);
        return fail(
            failure, secret, WD_INVALID_PARAMS,
            "this token is empty, or given twice: here, or also as --token or WORLDD_TOKEN");
    }
    map_add(&file->listed, token_key(token), 0)->pointer = token;
    TRY(read_names(failure, worlds, &token->policy.worlds));
    return read_names(failure, components, &token->policy.sees.components);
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
        TRY(read_entry(file, entry));
    }
    return WD_OK;
}

bool tokens_use_file(Tokens *tokens, Buffer *text, Buffer *problem) {
    TokenFile file = {tokens};
    Arena arena = {0};
    bool is_sound = read_json_file(text, &file.failure, &arena, read_entries, &file) == WD_OK;
    if (is_sound) {
        tokens_replace_file(tokens, file.listed);
    } else {
        describe_file_failure(problem, &file.failure);
        map_each (entry, &file.listed) token_release(entry->pointer);
        map_free(&file.listed);
    }
    arena_free(&arena);
    return is_sound;
}
