// The table of languages, and the command that picks one.
#include "clients/cli/types/languages.h"

#include "clients/cli/command.h"

const Language languages[] = {
    {"typescript", write_typescript},
    {"python", write_python},
    {"csharp", write_csharp},
    {"lua", write_lua},
    {0},
};

static const Language *need_language(Session *session, const char *name) {
    Text *names = pool_text(&session->pool);
    for (const Language *language = languages; language->name; language++) {
        if (equal(language->name, name)) return language;
        text_format(names, "%s%s", names->size ? ", " : "", language->name);
    }
    fail(session, BAD_USAGE, "no language \"%s\"; there are %s", name, names->bytes);
    return NULL;
}

bool run_types(Session *session) {
    const Language *language = need_language(session, session->arguments[0]);
    if (!language) return false;
    Model model;
    bool has_file = session->argument_count > 1;
    if (has_file ? !model_read_file(session, session->arguments[1], &model)
                 : !model_fetch(session, &model))
        return false;
    Pool *pool = &session->pool;
    Text *source = pool_text(pool);
    language->write(pool, &model, source);
    if (session->json)
        printf("{\"source\":%s}\n", pool_quote(pool, source->bytes));
    else
        fputs(source->bytes, stdout);
    return true;
}
