#include "clients/cli/base/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

void terminal_start(void) {
    setlocale(LC_CTYPE, "");
    if (!equal(nl_langinfo(CODESET), "UTF-8")) setlocale(LC_CTYPE, "C.UTF-8");
}

static signed char known[3]; // Whether each standard file is a terminal: 1 for yes, -1 for no.

void terminal_forget(void) {
    memset(known, 0, sizeof known);
}

bool is_terminal(FILE *file) {
    int fd = fileno(file);
    if (fd < 0 || fd > STDERR_FILENO) return false;
    if (!known[fd]) {
        const char *term = getenv("TERM");
        known[fd] = isatty(fd) && !(term && equal(term, "dumb")) ? 1 : -1;
    }
    return known[fd] > 0;
}

static struct winsize terminal_size(FILE *file) {
    struct winsize size = {0};
    bool is_known = ioctl(fileno(file), TIOCGWINSZ, &size) == 0 && size.ws_col && size.ws_row;
    return is_known ? size : (struct winsize){.ws_row = 24, .ws_col = 80};
}

size_t terminal_columns(FILE *file) {
    return terminal_size(file).ws_col;
}

size_t terminal_lines(FILE *file) {
    return terminal_size(file).ws_row;
}

size_t utf8_read(const char *text, uint32_t *character) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t value = *character = (unsigned char)text[0];
    if (value < 0x80) return 1;
    if (value < 0xC0 || value > 0xF4) return 0;
    size_t size = 2 + (value >= 0xE0) + (value >= 0xF0);
    value &= 0x7FU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xC0) != 0x80) return 0;
        value = value << 6 | (text[i] & 0x3F);
    }
    if (value < least[size] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF)) return 0;
    *character = value;
    return size;
}

// As utf8_read, for text that may have come from JSON.
static size_t read_character(const char *text, uint32_t *character) {
    if (text[0] != NUL_IN_TEXT[0] || text[1] != NUL_IN_TEXT[1]) return utf8_read(text, character);
    *character = 0;
    return strlen(NUL_IN_TEXT);
}

size_t utf8_skip(const char *text, size_t count) {
    size_t at = 0;
    for (uint32_t character; text[at] && count; count--) {
        size_t size = read_character(text + at, &character);
        at += size ? size : 1;
    }
    return at;
}

// Control characters, line separators, and the marks that reorder the text after them.
static bool acts_on_terminals(uint32_t character) {
    return character < ' ' || (character >= 0x7F && character <= 0x9F) ||
           (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

void text_add_escaped(Text *out, const char *text) {
    const char *run = text;
    while (*text) {
        uint32_t character;
        size_t size = read_character(text, &character);
        if (size && !acts_on_terminals(character)) {
            text += size;
            continue;
        }
        text_append(out, run, (size_t)(text - run));
        if (character == '\n' || character == '\t' || character == '\r')
            text_add(out, character == '\n' ? "\\n" : character == '\t' ? "\\t" : "\\r");
        else
            text_format(out, size > 1 ? "\\u%04x" : "\\x%02x", character);
        run = text += size ? size : 1;
    }
    text_append(out, run, (size_t)(text - run));
}

static size_t measure(const char *text, size_t most_columns, size_t *columns) {
    size_t at = 0;
    for (*columns = 0; text[at];) {
        uint32_t character;
        size_t size = utf8_read(text + at, &character);
        int width = size > 1 ? wcwidth((wchar_t)character) : 1;
        if (width < 0) width = 1;
        if (*columns + (size_t)width > most_columns) break;
        *columns += (size_t)width;
        at += size ? size : 1;
    }
    return at;
}

size_t display_width(const char *text) {
    size_t columns;
    measure(text, SIZE_MAX, &columns);
    return columns;
}

size_t display_fit(const char *text, size_t columns) {
    size_t used;
    return measure(text, columns, &used);
}

static bool has_colour(FILE *file) {
    if (!is_terminal(file)) return false;
    const char *no_color = getenv("NO_COLOR");
    return !no_color || !*no_color;
}

void print(FILE *file, Style style, const char *text) {
    static const int codes[] = {
        [BOLD] = 1, [DIM] = 2, [RED] = 31, [GREEN] = 32, [YELLOW] = 33, [CYAN] = 36};
    Text escaped = {0};
    text_add_escaped(&escaped, text);
    if (style != PLAIN && has_colour(file))
        fprintf(file, "\033[%dm%s\033[0m", codes[style], text_string(&escaped));
    else
        fputs(text_string(&escaped), file);
    text_free(&escaped);
}

void print_format(FILE *file, Style style, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    print(file, style, text_string(&text));
    text_free(&text);
}

void print_json(FILE *file, const char *json) {
    const char *run = json;
    for (size_t size; *json; json += size ? size : 1) {
        uint32_t character;
        size = read_character(json, &character);
        if (size && (!acts_on_terminals(character) || strchr("\t\n\r", *json))) continue;
        fwrite(run, 1, (size_t)(json - run), file);
        fprintf(file, "\\u%04x", size ? character : 0xFFFD);
        run = json + (size ? size : 1);
    }
    fputs(run, file);
}

void text_add_bytes(Text *out, double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 999.95 && unit + 1 < COUNT_OF(units); unit++) bytes /= 1000;
    text_format(out, "%.*f %s", unit ? 1 : 0, bytes, units[unit]);
}

static bool is_progress_shown;

void progress_show(const char *label, size_t done_bytes, size_t total_bytes) {
    enum { BAR_COLUMNS = 30 };
    if (!is_terminal(stderr) || !total_bytes) return;
    done_bytes = MIN(done_bytes, total_bytes);
    size_t filled = done_bytes * BAR_COLUMNS / total_bytes;
    Text line = {0};
    text_format(&line, "%-9s ", label);
    text_repeat(&line, "█", filled);
    text_repeat(&line, "░", BAR_COLUMNS - filled);
    text_format(&line, " %3zu%% of ", done_bytes * 100 / total_bytes);
    text_add_bytes(&line, (double)total_bytes);
    int size = (int)display_fit(line.bytes, terminal_columns(stderr) - 1);
    fprintf(stderr, "\r%.*s\033[K", size, line.bytes);
    text_free(&line);
    is_progress_shown = true;
}

void progress_clear(void) {
    if (is_progress_shown) fputs("\r\033[K", stderr);
    is_progress_shown = false;
}
