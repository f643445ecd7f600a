#include "sinks/stdout.h"

#include <unistd.h>

#include "formats/write/log_writer.h"

static const char *const usual_columns[] = {
    [VIEW_CACHE] = "time,cached_kib,active_kib,dirty_kib,writeback_kib,dirtied_kib_s,written_kib_s,"
                   "evicted_kib_s,"
                   "refault_kib_s,pressure_some_pct",
    [VIEW_PROCS] = "pid,user,command,app_read_kib_s,app_write_kib_s,read_kib_s,write_kib_s,"
                   "cancelled_kib_s,device,waiting_on",
    [VIEW_PROBES] = "time,note",
};

const struct schema *view_schema(uint32_t view)
{
    return view == VIEW_PROCS ? &process_schema : &disk_schema;
}

bool view_choices(const struct options *options, struct column_list *columns,
                  struct arrangement *arrangement, struct error *error)
{
    const struct schema *schema = view_schema(options->view);
    arrangement->tree = options->tree;
    return (options->columns == NULL || columns_parse(columns, schema, options->columns, error)) &&
           (options->sort == NULL ||
            ordering_parse(&arrangement->ordering, schema, options->sort, error));
}

bool output_wants_screen(struct options *options, bool replays)
{
    const bool chosen = options->once || options->endless || options->gstat_csv || options->csv ||
                        options->json || options->quiet;
    if (!chosen && isatty(STDOUT_FILENO))
        return true;
    if (!chosen) {
        options->quiet = options->log != NULL || options->prometheus != NULL;
        options->once = !options->quiet && !replays;
    }
    if (options->once && !options->endless && options->count == 0)
        options->count = 1;
    return false;
}

/* Every column of the host, for a program to read. */
static void add_cache_columns(struct column_list *columns)
{
    columns_pick(columns, &disk_schema, "time,interval_s,device");
    for (size_t i = 0; i < disk_schema.count; i++)
        if ((disk_schema.columns[i].needs & NEED_MEMORY) != 0)
            columns_add(columns, &disk_schema.columns[i]);
}

static void choose_usual(struct printer *printer, const struct column_list *own_columns)
{
    const struct options *options = printer->options;
    struct column_list *columns = &printer->listing.columns;
    const bool for_programs = printer->format != &format_text;
    if (options->view == VIEW_DISKS && !for_programs && (options->trace || options->top)) {
        /* gstat's format has no place for what these two were given for. */
        gstat_columns(columns, options->extras);
        columns_pick(columns, &disk_schema,
                     options->trace ? "p50_ms,p99_ms,oldest_ms,hit_pct,fetch_factor,device"
                                    : "device");
        if (options->top)
            columns_pick(columns, &disk_schema, "top");
    } else if (options->view == VIEW_DISKS && (options->gstat_csv || !for_programs)) {
        printer->format = options->gstat_csv ? &format_gstat_csv : &format_gstat;
        gstat_columns(columns, options->extras);
    } else if (options->view == VIEW_DISKS && own_columns != NULL && own_columns->count > 0) {
        *columns = *own_columns;
    } else if (options->view == VIEW_DISKS) {
        log_columns(columns);
    } else if (options->view == VIEW_CACHE && for_programs) {
        add_cache_columns(columns);
    } else if (options->view == VIEW_PROCS && for_programs) {
        columns_add_all(columns, &process_schema);
    } else {
        columns_pick(columns, view_schema(options->view), usual_columns[options->view]);
    }
}

bool printer_open(struct printer *printer, const struct options *options,
                  const struct column_list *own_columns, struct error *error)
{
    *printer = (struct printer){.options = options};
    printer->format = options->json                        ? &format_json
                      : options->csv || options->gstat_csv ? &format_csv
                                                           : &format_text;
    if (!view_choices(options, &printer->listing.columns, &printer->arrangement, error))
        return false;
    /* A tree repeats a device that has two parents, which would mislead a program that adds up. */
    printer->arrangement.tree &= printer->format == &format_text;
    if (printer->listing.columns.count == 0)
        choose_usual(printer, own_columns);
    return true;
}

uint32_t printer_needs(const struct printer *printer)
{
    const struct column *sorted = printer->arrangement.ordering.column;
    uint32_t needs =
        columns_needs(&printer->listing.columns) | (sorted != NULL ? sorted->needs : 0);
    if (printer->options->columns == NULL) /* the log's `top` stays empty without --top */
        needs &= ~(uint32_t)NEED_TOP;
    return needs | (printer->options->view == VIEW_PROCS ? NEED_PROCESSES : 0);
}

void printer_begin(struct printer *printer, struct buf *out)
{
    if (!printer->begun && printer->format->begin != NULL)
        printer->format->begin(out, &(struct page){.listing = &printer->listing});
    printer->begun = true;
}

static void fill_processes(struct printer *printer, const struct frame *frame,
                           const struct scan *processes)
{
    const struct options *options = printer->options;
    for (size_t i = 0; processes != NULL && i < processes->count; i++)
        if ((processes->processes[i].active || options->all) &&
            selection_takes_process(&options->selection, frame, &processes->processes[i]))
            listing_add(&printer->listing, &processes->processes[i], 0);
    listing_sort(&printer->listing, printer->arrangement.ordering);
}

void printer_take(struct printer *printer, const struct frame *frame, const struct scan *processes,
                  double wanted_interval_s, struct buf *out)
{
    const struct options *options = printer->options;
    const struct disk_row *total = frame_total(frame);
    printer->listing.count = 0;
    printer_begin(printer, out);
    if (options->view == VIEW_DISKS)
        selection_fill(&options->selection, printer->arrangement, frame, &printer->listing);
    else if (options->view == VIEW_PROCS)
        fill_processes(printer, frame, processes);
    else if (total != NULL && (options->view == VIEW_CACHE ||
                               (total->note != NULL && strstr(total->note, "probe: ") != NULL)))
        listing_add(&printer->listing, total, 0);
    else
        return;
    printer->format->page(out, &(struct page){&printer->listing, frame->interval_s,
                                              wanted_interval_s, options->selection.filter_text});
}

void printer_close(struct printer *printer)
{
    listing_free(&printer->listing);
}
