#include "report/sections.h"

#include "report/comparison.h"
#include "report/file_totals.h"
#include "report/sizing.h"

enum { SHOWN_PROGRAMS = 20, SHOWN_WAITERS = 10, SHOWN_FILES = 10 };

static void fill_programs(struct section *section, const struct summary *summary)
{
    struct program_total programs[SHOWN_PROGRAMS + 1];
    struct program_total *rest = &programs[SHOWN_PROGRAMS];
    const size_t count = program_totals_rank(&summary->programs, programs, SHOWN_PROGRAMS, rest);
    double written_bytes = rest->write_bytes;
    double most_got_bytes = 0; /* mostly by `total`, which has no loop devices */
    *section =
        (struct section){"programs", "Programs", &program_schema,
                         "read_bytes,write_bytes,processes,command,pid,parent", .table.count = 0};
    for (size_t i = 0; i < count; i++) {
        section_add_row(section, &programs[i], sizeof *programs);
        written_bytes += or_zero(programs[i].write_bytes);
    }
    if (rest->read_bytes + rest->write_bytes > 0)
        section_add_row(section, rest, sizeof *rest);
    for (size_t i = 0; i < summary->devices.count; i++) {
        const struct device_summary *device = name_map_at(&summary->devices, i);
        most_got_bytes = max_known(most_got_bytes, device->bytes[OP_WRITE]);
    }
    if (count > 0 && summary->some_untraced)
        buf_printf(&section->remarks,
                   "Without --waits or --trace, what a process moves in the interval in which it "
                   "ends is not seen, so short ones are missed.%s\n",
                   summary->some_traced
                       ? " A device's own processes are those of the traced samples only."
                       : "");
    if (written_bytes > 1.5 * most_got_bytes + (double)MIB)
        buf_add_text(&section->remarks,
                     "The disks got less than is shown as written: the kernel "
                     "charges a program for each whole folio that it makes dirty.\n");
}

struct waiter_row {
    const char *program, *mostly, *file, *waits_for;
    double waited_s, working_pct;
};

static void fill_waits(struct section *section, const struct summary *summary)
{
#define FIELD(field, how, unit, title) \
    { \
        COLUMN_FIELD(struct waiter_row, field, how, unit, title, 7, 0, "") \
    }
    static const struct column columns[] = {
        FIELD(waited_s, STORE_NUMBER, UNIT_MEAN, "waited s"),
        FIELD(working_pct, STORE_NUMBER, UNIT_PERCENT, "% of work"),
        FIELD(program, STORE_POINTER, UNIT_TEXT, "Program"),
        FIELD(mostly, STORE_POINTER, UNIT_TEXT, "Mostly"),
        FIELD(waits_for, STORE_POINTER, UNIT_TEXT, "Behind"),
        FIELD(file, STORE_POINTER, UNIT_TEXT, "File")};
    static const struct schema schema = {COLUMNS_OF(columns)};
    const struct program_account *ranked[SHOWN_WAITERS];
    const size_t count = accounts_rank(&summary->accounts, ranked, SHOWN_WAITERS);
    *section = (struct section){"waits", "Waits for storage", &schema, .shown = NULL};
    for (size_t i = 0; i < count && account_storage_s(ranked[i]) > 0; i++) {
        const struct wait_total *longest = account_longest_wait(ranked[i]);
        const double waited_s = account_storage_s(ranked[i]);
        const bool knows_cpu = ranked[i]->seconds[WAIT_CPU] + ranked[i]->seconds[WAIT_OTHER] > 0;
        const struct waiter_row row = {
            ranked[i]->program,
            wait_class_words[longest->kind],
            longest->file,
            longest->waits_for,
            waited_s,
            knows_cpu ? 100 * waited_s / account_working_s(ranked[i]) : UNKNOWN};
        section_add_row(section, &row, sizeof row);
    }
}

static void fill_files(struct section *section, const struct summary *summary)
{
    *section = (struct section){"files", "Files", &file_sum_schema,
                                "moved_bytes,waited_s,device,command,path", .table.count = 0};
    file_totals_list(&summary->files, &section->table);
    section->table.count = MIN(section->table.count, SHOWN_FILES);
}

void sections_fill(struct summary *summary, const struct summary *before, bool with_versus,
                   bool with_sizing)
{
    struct section *next = summary->sections;
    if (with_versus)
        comparison_fill_devices(next++, before, summary);
    if (before != NULL)
        comparison_fill_waits(next++, before, summary);
    if (with_sizing)
        sizing_fill(next++, summary);
    summary->asked_sections = (size_t)(next - summary->sections);
    fill_programs(next++, summary);
    fill_waits(next++, summary);
    fill_files(next++, summary);
    summary->section_count = (size_t)(next - summary->sections);
    for (size_t i = 0; i < summary->section_count; i++)
        buf_text(&summary->sections[i].remarks); /* which ends it */
}
