#include "cli/help.h"

#include "cli/commands.h"
#include "util/text.h"
#include "views/views.h"

/* With more options than this, help takes two columns, so that it fits 24 lines. */
enum { MOST_IN_ONE_COLUMN = 15, NAME_WIDTH = 18, HELP_WIDTH = 20 };

static void add_option(struct buf *out, const struct option_spec *spec, bool ends_line)
{
    char name[48] = "";
    if (spec->letter != 0)
        text_format(name, sizeof name, "-%c ", spec->letter);
    text_append(name, sizeof name, "--%s %s", spec->name, text_or(spec->argument, ""));
    buf_printf(out, " %-*s%-*s", NAME_WIDTH, name, ends_line ? 0 : HELP_WIDTH + 1, spec->help);
    if (ends_line)
        buf_add_char(out, '\n');
}

static void add_probe_names(struct buf *out)
{
    char names[256] = "Names:";
    for (size_t i = 0; i < probe_count; i++)
        text_append(names, sizeof names, " %s", probes[i]->about.name);
    text_add_wrapped(out, names, 79, 7);
}

static void add_help(struct buf *out, const struct command *command)
{
    const struct option_spec *shown[64];
    size_t count = 0;
    for (size_t i = 0; i < option_count; i++)
        if ((option_specs[i].commands & command->bit) != 0 && option_specs[i].help != NULL)
            shown[count++] = &option_specs[i];
    buf_printf(out, "Examples:\n%sUsage: %s\n", command->examples, command->usage);
    if (command->bit == FOR_PROBE)
        add_probe_names(out);
    const size_t lines = count > MOST_IN_ONE_COLUMN ? (count + 1) / 2 : count;
    for (size_t i = 0; i < lines; i++) {
        add_option(out, shown[i], i + lines >= count);
        if (i + lines < count)
            add_option(out, shown[i + lines], true);
    }
    const bool has_own_page = (command->bit & (FOR_PROBE | FOR_WHY)) != 0;
    buf_printf(out, "More in 'man dmon%s%s'; --version gives the version.\n",
               has_own_page ? "-" : "", has_own_page ? command->name : "");
}

static void add_columns(struct buf *out, const struct schema *schema)
{
    struct column_list columns = {0};
    columns_add_all(&columns, schema);
    for (size_t i = 0; i < columns.count; i++)
        buf_printf(out, "%-20s %-6s %s\n", columns.at[i]->key, unit_name(columns.at[i]->unit),
                   columns.at[i]->help);
}

/* For the completions: a word, what follows it and its help, separated by tabs. */
static void add_words(struct buf *out, const struct command *command)
{
    for (size_t i = 1; command->bit == FOR_WATCH && i < command_count; i++)
        buf_printf(out, "%s\t-\tcommand\n", commands[i]->name);
    for (size_t i = 0; command->bit == FOR_PROBE && i < probe_count; i++)
        buf_printf(out, "%s\t-\t%s\n", probes[i]->about.name, probes[i]->about.summary);
    for (size_t i = 0; i < option_count; i++) {
        const struct option_spec *spec = &option_specs[i];
        char follows[128] = "";
        if ((spec->commands & command->bit) == 0)
            continue;
        for (size_t c = 0; spec->choices != NULL && spec->choices[c] != NULL; c++)
            text_append(follows, sizeof follows, "%s%s", c > 0 ? "|" : "", spec->choices[c]);
        /* A bar separates choices, so AGE|SIZE must not look like two. */
        const bool has_bar = spec->argument != NULL && strchr(spec->argument, '|') != NULL;
        const char *value = text_or(follows, has_bar ? "VALUE" : text_or(spec->argument, "-"));
        buf_printf(out, "--%s\t%s\t%s\n", spec->name, value, text_or(spec->help, spec->name));
        if (spec->letter != 0)
            buf_printf(out, "-%c\t%s\t%s\n", spec->letter, value, text_or(spec->help, spec->name));
    }
}

static void add_probes(struct buf *out, const struct options *options)
{
    const struct format *format = output_format(options);
    struct listing listing = {.continues = true};
    columns_add_all(&listing.columns, &probe_about_schema);
    for (size_t i = 0; i < probe_count; i++)
        listing_add(&listing, &probes[i]->about, 0);
    if (format->begin != NULL)
        format->begin(out, &(struct page){.listing = &listing});
    format->page(out, &(struct page){.listing = &listing});
    listing_free(&listing);
}

bool options_inform(const struct options *options, struct error *error)
{
    struct buf out = {0};
    if (options->help)
        add_help(&out, options->command);
    else if (options->version)
        buf_add_text(&out, "dmon " DMON_VERSION "\n");
    else if (options->list_columns)
        add_columns(&out, views[options->view]->table);
    else if (options->list_options)
        add_words(&out, options->command);
    else
        add_probes(&out, options);
    const bool printed = print_all(&out, error);
    buf_free(&out);
    return printed;
}
