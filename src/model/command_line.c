#include "model/command_line.h"

#include "model/tables/procs.h"
#include "util/text.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define LETTERS LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"
enum { WORD_MAX = 512, LONGEST_NAME = 40, MOST_TITLE_WORDS = 4 };

/* Its first argument that is no option is a script, but only if the options before it are known to
 * take no value. */
static const struct interpreter {
    const char *names;  /* without their versions */
    const char *flags;  /* the options that take no value */
    const char *runs;   /* the option whose value names what is run */
    const char *code;   /* the options whose value is the program's text */
    const char *ending; /* tells a script after any other option */
} interpreters[] = {
    {"sh bash dash ash ksh zsh fish csh tcsh", "aefilnuvxE", "", "c", ".sh"},
    {"python pypy", "bdqsuvBEIOS", "-m", "c", ".py"},
    {"perl", "twTW", "", "eE", ".pl"},
    {"ruby", "dvwW", "", "e", ".rb"},
    {"php", "nq", "-f", "r", ".php"},
    {"node nodejs", "", "", "ep", ".js"},
    {"lua luajit tclsh Rscript", "", "", "e", ".lua"},
    {"java", "", "-jar", "", ".jar"},
};

struct reduction {
    struct buf *out;
    const char *rest; /* of the line */
    char word[WORD_MAX];
    bool dropped;
};

static bool consists_of(const char *text, const char *characters)
{
    return text[strspn(text, characters)] == '\0';
}

/* Not a URL, an assignment, a login or a piece of code. */
static bool is_path(const char *word)
{
    for (const char *at = word; *at != '\0'; at++)
        if ((uint8_t)*at < 0x80 && strchr(LETTERS DIGITS "/._+-", *at) == NULL)
            return false;
    return word[0] != '\0';
}

static bool ends_in(const char *word, const char *ending)
{
    const size_t length = strlen(word);
    return length > strlen(ending) && text_equal(word + length - strlen(ending), ending);
}

static bool next_word(struct reduction *line)
{
    return text_next_word(&line->rest, ' ', line->word, sizeof line->word);
}

static void keep(struct reduction *line, size_t length)
{
    if (length > 0) {
        buf_add_char(line->out, ' ');
        buf_add(line->out, line->word, length);
    }
    line->dropped |= line->word[length] != '\0';
}

/* How much of the word is an option's name. All after a short option's letter may be its value. */
static size_t option_name_length(const char *word)
{
    if (word[0] != '-' || word[1] == '\0')
        return 0;
    if (word[1] != '-')
        return strchr(LETTERS, word[1]) != NULL ? 2 : 0;
    size_t length = 2 + strspn(word + 2, LOWER "-_.");
    length += length > 2 && is_digit(word[length]); /* --ipv4 */
    const bool is_whole = word[length] == '\0' || word[length] == '=';
    return is_whole && length <= LONGEST_NAME ? length : 0;
}

/* A quote begins an argument of several words, of which none is an option. A lone "--" ends the
 * options too. */
static void keep_option_names(struct reduction *line)
{
    while (next_word(line)) {
        keep(line, option_name_length(line->word));
        if (strpbrk(line->word, "'\"") != NULL || text_equal(line->word, "--"))
            return;
    }
}

/* Debian's PostgreSQL puts its cluster first: "postgres: 15/main: checkpointer". */
static void keep_title(struct reduction *line)
{
    for (size_t i = 0; i < MOST_TITLE_WORDS && next_word(line); i++) {
        const char *word = line->word;
        const bool is_cluster = i == 0 && text_equal(word + strspn(word, LOWER DIGITS "/._-"), ":");
        if (!is_cluster && (word[0] == '-' || !consists_of(word, LOWER "_-"))) {
            line->dropped = true;
            return;
        }
        keep(line, strlen(word));
    }
}

/* cron runs a script as "sh -c /path/of/script". Of any other code nothing is kept. */
static void keep_start_of_code(struct reduction *line, const struct interpreter *interpreter)
{
    if (interpreter != &interpreters[0] || !next_word(line))
        return;
    if (line->word[0] == '\'')
        memmove(line->word, line->word + 1, strlen(line->word));
    keep(line, line->word[0] == '/' && is_path(line->word) ? strlen(line->word) : 0);
}

static void keep_script(struct reduction *line, const struct interpreter *interpreter)
{
    bool next_is_script = true;
    while (next_word(line) && strpbrk(line->word, "'\"") == NULL) {
        const char *word = line->word;
        if (word[0] != '-') {
            const bool is_script =
                is_path(word) && (next_is_script || ends_in(word, interpreter->ending));
            keep(line, is_script ? strlen(word) : 0);
            if (is_script) {
                keep_option_names(line);
                return;
            }
            next_is_script = false;
            continue;
        }
        if (word[1] == '\0')
            break; /* the script comes on stdin, and all that follows is for it */
        const size_t flags = 1 + strspn(word + 1, interpreter->flags);
        if (word[flags] != '\0' && strchr(interpreter->code, word[flags]) != NULL) {
            keep(line, flags + 1);
            keep_start_of_code(line, interpreter);
            return;
        }
        const bool runs = text_equal(word, interpreter->runs);
        const bool is_flag = word[flags] == '\0';
        next_is_script = runs || (next_is_script && is_flag);
        keep(line, runs || is_flag ? strlen(word) : option_name_length(word));
    }
    line->dropped |= line->word[0] != '\0';
}

static const struct interpreter *interpreter_of(const char *program)
{
    const char *slash = strrchr(program, '/');
    const char *base = slash != NULL ? slash + 1 : program;
    const size_t length = strspn(base, LETTERS);
    char name[16];
    text_copy(name, MIN(sizeof name, length + 1), base);
    for (size_t i = 0; i < COUNT_OF(interpreters) && consists_of(base + length, DIGITS "."); i++)
        if (text_has_word(interpreters[i].names, ' ', name))
            return &interpreters[i];
    return NULL;
}

void command_line_add_harmless(struct buf *out, const char *text)
{
    struct reduction line = {.out = out, .rest = text};
    if (!next_word(&line))
        return;
    const bool is_title = ends_in(line.word, ":");
    if (is_title)
        line.word[strlen(line.word) - 1] = '\0';
    if (!is_path(line.word)) {
        buf_add_text(out, "...");
        return;
    }
    buf_add_text(out, line.word);
    const struct interpreter *interpreter = is_title ? NULL : interpreter_of(line.word);
    if (is_title) {
        buf_add_char(out, ':');
        keep_title(&line);
    } else if (interpreter != NULL) {
        keep_script(&line, interpreter);
    } else {
        keep_option_names(&line);
    }
    if (line.dropped || next_word(&line))
        buf_add_text(out, " ...");
}

/* The latest line that was reduced. The processes of a server share theirs, or their parent's. */
struct last_line {
    const char *whole, *harmless;
};

static const char *limited(struct frame *frame, const char *line, enum command_lines kept,
                           struct last_line *last)
{
    static struct buf text; /* kept, so that a row allocates nothing */
    if (line == NULL || kept == COMMAND_LINES_NONE)
        return NULL;
    if (last->whole != NULL && text_equal(last->whole, line))
        return last->harmless;
    text.length = 0;
    command_line_add_harmless(&text, line);
    *last = (struct last_line){line, text_equal(buf_text(&text), line)
                                         ? line
                                         : arena_keep(&frame->texts, buf_text(&text))};
    return last->harmless;
}

void frame_limit_command_lines(struct frame *frame, enum command_lines kept)
{
    struct last_line own = {NULL, NULL};
    struct last_line parents = {NULL, NULL};
    for (size_t t = 0; t < frame->table_count && kept != COMMAND_LINES_WHOLE; t++) {
        const struct table *table = &frame->tables[t];
        for (size_t i = 0; i < table->count && table->schema->columns == process_schema.columns;
             i++) {
            struct process_row *row = table_row(table, i);
            row->cmdline = limited(frame, row->cmdline, kept, &own);
            row->parent_cmdline = limited(frame, row->parent_cmdline, kept, &parents);
            if (kept == COMMAND_LINES_NONE) /* it has the names of scripts */
                row->started_by = NULL;
        }
    }
}
