// The prompt that worldctl shows when it is given no command.
#include "clients/cli/base/interrupt.h"
#include "clients/cli/file.h"
#include "clients/cli/prompt/words.h"

#include <errno.h>
#include <glob.h>
#include <histedit.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HISTORY_LINES = 1000 };

typedef struct Prompt {
    Session *session;
    Text text;
} Prompt;

static Prompt *prompt_of(EditLine *editor) {
    Prompt *prompt = NULL;
    el_get(editor, EL_CLIENTDATA, &prompt);
    return prompt;
}

static char *prompt_text(EditLine *editor) {
    Prompt *prompt = prompt_of(editor);
    text_resize(&prompt->text, 0);
    text_add_escaped(&prompt->text, world_name(prompt->session));
    text_add(&prompt->text, "> ");
    return prompt->text.bytes;
}

static void find_files(Pool *pool, const char *typed, Completion *found) {
    Text *pattern = pool_text(pool);
    for (; *typed; typed++)
        text_format(pattern, "%s%c", strchr("*?[\\", *typed) ? "\\" : "", *typed);
    text_add(pattern, "*");
    glob_t paths;
    if (glob(pattern->bytes, GLOB_MARK, NULL, &paths) != 0) return;
    found->items = pool_zeroed(pool, paths.gl_pathc, sizeof *found->items);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        Text *path = pool_text(pool);
        text_add_escaped(path, paths.gl_pathv[i]);
        if (path->size >= found->typed_size) found->items[found->count++] = path->bytes;
    }
    globfree(&paths);
}

static void list_candidates(const Completion *found) {
    size_t width = 0;
    for (size_t i = 0; i < found->count; i++)
        width = MAX(width, display_width(found->items[i]) + 2);
    size_t per_line = MAX(terminal_columns(stdout) / MAX(width, 1), 1);
    for (size_t i = 0; i < found->count; i++) {
        if (i % per_line == 0) putchar('\n');
        print(stdout, PLAIN, found->items[i]);
        printf("%*s", (int)(width - display_width(found->items[i])), "");
    }
    putchar('\n');
}

// What all candidates add to the typed text, written so that words_split reads it back.
static const char *insertion(Pool *pool, const Completion *found, char open_quote) {
    const char *first = found->items[0];
    size_t common = strlen(first);
    for (size_t i = 1; i < found->count; i++)
        while (strncmp(first, found->items[i], common) != 0) common--;
    common = MAX(utf8_cut(first, common), found->typed_size);
    Text *text = pool_text(pool);
    int size = (int)(common - found->typed_size);
    const char *addition = pool_format(pool, "%.*s", size, first + found->typed_size);
    if (found->word == QUERY && !open_quote) return addition; // A query is typed as it is.
    word_write(text, addition, open_quote);
    if (found->count == 1 && found->word != QUERY && !strchr("=/", first[common - 1]))
        text_format(text, "%.1s ", (char[]){open_quote, '\0'});
    return text->bytes;
}

static unsigned char on_tab(EditLine *editor, wint_t key) {
    (void)key;
    Session *session = prompt_of(editor)->session;
    Pool *pool = &session->pool;
    size_t pool_count = pool->count;
    const LineInfo *line = el_line(editor);
    Words words = words_split(
        pool, pool_format(pool, "%.*s", (int)(line->cursor - line->buffer), line->buffer));
    if (words.ends_in_space) words.items[words.count++] = pool_text(pool)->bytes;
    Completion found = complete(session, words.items, words.count);
    if (found.word == FILE_NAME) find_files(pool, words.items[words.count - 1], &found);

    const char *text = found.count ? insertion(pool, &found, words.open_quote) : "";
    unsigned char outcome = CC_ERROR;
    if (*text) {
        outcome = el_insertstr(editor, text) == 0 ? CC_REFRESH : CC_ERROR;
    } else if (found.count > 1) {
        list_candidates(&found);
        outcome = CC_REDISPLAY;
    }
    pool_rewind(pool, pool_count);
    return outcome;
}

static void point_output_at(int fd) {
    fflush(stdout);
    dup2(fd, STDOUT_FILENO);
    terminal_forget();
}

// A file is replaced only if the command succeeds.
static void run_redirected(Session *session, Words words, const char *path, bool appends) {
    const char *home = getenv("HOME");
    if (home && starts_with(path, "~/")) path = pool_format(&session->pool, "%s%s", home, path + 1);
    Output output;
    if (!(appends ? output_open_at_end : output_open)(session, &output, path)) return;
    int usual = dup(STDOUT_FILENO);
    point_output_at(fileno(output.file));
    Status status = command_run(session, words.items, words.count);
    point_output_at(usual);
    close(usual);
    output_close(session, &output, status == SUCCESS);
}

// Returns false on `exit`.
static bool run_line(Session *session, const char *line) {
    size_t pool_count = session->pool.count;
    Words words = words_split(&session->pool, *json_skip_space(line) == '#' ? "" : line);
    bool is_exit =
        words.count == 1 && (equal(words.items[0], "exit") || equal(words.items[0], "quit"));
    bool appends = false;
    const char *path = words_take_redirection(&words, &appends);
    if (words.open_quote)
        fail(session, BAD_USAGE, "the quote %c is not closed", words.open_quote);
    else if (path)
        run_redirected(session, words, path, appends);
    else if (words.count && !is_exit)
        command_run(session, words.items, words.count);
    pool_rewind(&session->pool, pool_count);
    return !is_exit;
}

// Commands from a file or a pipe stop at the first that fails.
static bool run_script(Session *session) {
    char *line = NULL;
    size_t capacity = 0;
    while (session->status == SUCCESS && getline(&line, &capacity, stdin) >= 0)
        if (!run_line(session, line)) break;
    free(line);
    return session->status == SUCCESS;
}

// Makes the folders on the way. NULL if there is no home.
static const char *history_path(Pool *pool) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    bool has_state = state && *state;
    if (!has_state && !(home && *home)) return NULL;
    char *path = pool_format(pool, "%s%s/worldctl/history", has_state ? state : home,
                             has_state ? "" : "/.local/state");
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    return path;
}

static bool may_hold_secret(const char *line) {
    return strstr(line, "--token") || strstr(line, "--guest") || strstr(line, "--jwt") ||
           strstr(line, "auth.");
}

static EditLine *create_editor(Prompt *prompt, History *lines) {
    EditLine *editor = allocated(el_init("worldctl", stdin, stdout, stderr));
    el_set(editor, EL_CLIENTDATA, prompt);
    el_set(editor, EL_PROMPT, prompt_text);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_HIST, history, lines);
    el_wset(editor, EL_ADDFN, L"complete", L"Complete a word", on_tab); // el_set leaks its copies.
    el_set(editor, EL_BIND, "^I", "complete", NULL);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    el_source(editor, NULL);
    return editor;
}

bool run_prompt(Session *session) {
    session->is_interactive = true;
    if (!isatty(STDIN_FILENO)) return run_script(session);
    if (!session_connect(session)) return fail_request(session);
    print(stdout, DIM, "\"help\" lists the commands, Tab completes, and Ctrl-D leaves.");
    putchar('\n');

    HistEvent event;
    History *lines = allocated(history_init());
    history(lines, &event, H_SETSIZE, HISTORY_LINES);
    history(lines, &event, H_SETUNIQUE, 1);
    const char *path = history_path(&session->pool);
    if (path) history(lines, &event, H_LOAD, path);
    Prompt prompt = {session};
    EditLine *editor = create_editor(&prompt, lines);
    for (bool goes_on = true; goes_on;) {
        interrupt_catch(true);
        // Before the prompt shows, lest the terminal itself take a Ctrl-D that comes at once.
        el_set(editor, EL_PREP_TERM, 1);
        int size;
        const char *line = el_gets(editor, &size);
        if (!line) { // Ctrl-C drops the line, and Ctrl-D leaves.
            goes_on = interrupted() || (size < 0 && errno == EINTR);
            putchar('\n');
            continue;
        }
        if (*json_skip_space(line) && !may_hold_secret(line)) {
            history(lines, &event, H_ENTER, line);
            if (path) history(lines, &event, H_SAVE, path);
        }
        goes_on = run_line(session, line);
    }
    el_end(editor);
    history_end(lines);
    text_free(&prompt.text);
    session->status = SUCCESS;
    return true;
}
