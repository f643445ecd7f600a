/* Which rows are shown, in what order, and whose I/O they are said to be. */
#include "unit.h"

#include "collect/process/attribution.h"
#include "model/selection.h"
#include "model/shares.h"
#include "model/tables/procs.h"
#include "store/log_texts.h"
#include "util/text.h"

static struct frame frame;

static void add_row(const char *name, enum device_type type, const char *parents, double ops_s)
{
    struct disk_row *row = frame_add(&frame, name, type);
    row->parents = parents;
    row->ops_s = ops_s;
}

static void make_stack(void)
{
    frame_reset(&frame);
    add_row("sda", TYPE_DISK, NULL, 5);
    add_row("sda1", TYPE_PART, "sda", UNKNOWN);
    add_row("sdb", TYPE_DISK, NULL, 0);
    add_row("md10", TYPE_MD, "sda1 sdb", 9);
    add_row("md2", TYPE_MD, "md10", 5);
    add_row("total", TYPE_TOTAL, NULL, 5);
    frame_find(&frame, "md2")->label = "/srv";
}

/* The names in order, each after a dot for each level of depth. */
static void assert_shown(const struct selection *selection, const char *sort, bool tree,
                         const char *expected)
{
    struct arrangement arrangement = {.tree = tree};
    struct listing listing = {0};
    struct buf names = {0};
    struct error error;
    assert_true(sort == NULL || ordering_parse(&arrangement.ordering, &disk_schema, sort, &error));
    selection_fill(selection, arrangement, &frame, &listing);
    for (size_t i = 0; i < listing.count; i++) {
        buf_separate(&names, " ");
        buf_repeat(&names, '.', listing.entries[i].depth);
        buf_add_text(&names, ((const struct disk_row *)listing.entries[i].row)->device);
    }
    assert_string_equal(buf_text(&names), expected);
    buf_free(&names);
    listing_free(&listing);
}

TEST(flags_names_and_filters_select)
{
    struct selection selection = {0};
    struct error error;
    make_stack();
    assert_shown(&(struct selection){.active_only = true}, NULL, false, "sda md10 md2 total");
    assert_shown(&(struct selection){.physical_only = true}, NULL, false, "sda sdb total");
    assert_true(selection_set_filter(&selection, "^sd.$|srv", &error));
    assert_false(selection_set_filter(&selection, "(", &error));
    assert_shown(&selection, NULL, false, "sda sdb md2 total");
    selection_add_name(&selection, "/srv");
    selection_add_name(&selection, "sda1");
    assert_shown(&selection, NULL, false, "md2 total");
    assert_true(selection_set_filter(&selection, "", &error));
    assert_shown(&selection, NULL, false, "sda1 md2 total");
    selection_free(&selection);
    frame_free(&frame);
}

TEST(sorting_is_stable_with_unknown_and_total_last)
{
    const struct selection all = {0};
    make_stack();
    assert_shown(&all, "ops_s", false, "md10 sda md2 sdb sda1 total");
    assert_shown(&all, "-ops_s", false, "sdb sda md2 md10 sda1 total");
    assert_shown(&all, "device", false, "md2 md10 sda sda1 sdb total");
    frame_free(&frame);
}

TEST(the_tree_repeats_an_array_under_each_member)
{
    make_stack();
    assert_shown(&(struct selection){0}, NULL, true,
                 "sda .sda1 ..md10 ...md2 sdb .md10 ..md2 total");
    assert_shown(&(struct selection){.active_only = true}, NULL, true, "sda md10 .md2 total");
    frame_free(&frame);
}

TEST(a_ring_of_parents_ends)
{
    struct listing listing = {0};
    add_row("a", TYPE_DM, "a b", 1);
    add_row("b", TYPE_DM, "a", 1);
    selection_fill(&(struct selection){0}, (struct arrangement){.tree = true}, &frame, &listing);
    assert_in_range(listing.count, 2, 128);
    assert_false(frame_is_over(&frame, "a", "c"));
    listing_free(&listing);
    frame_free(&frame);
}

static struct process_row *add_process(const struct schema *schema, double pid, const char *command,
                                       const char *device)
{
    struct process_row *row = frame_add_row(&frame, schema);
    row->pid = pid;
    row->command = command;
    row->device = device;
    row->traced = schema == &traced_process_schema;
    row->read_kib_s = row->write_kib_s = 0;
    return row;
}

TEST(a_process_counts_once_and_shows_at_each_level)
{
    make_stack();
    struct process_row *seen = add_process(&process_schema, 1, "dd", NULL);
    seen->user = "ann";
    seen->app_read_kib_s = 7;

    add_process(&traced_process_schema, 1, "dd", "md2")->write_kib_s = 60; /* two threads */
    add_process(&traced_process_schema, 1, "dd", "md2")->write_kib_s = 40;

    add_process(&traced_process_schema, 2, "a;b", "sda")->read_kib_s = 300;
    void *memory = NULL;
    attribution_join_processes(&memory, &(struct collect_request){0}, &frame);
    attribution_forget(memory);
    const struct table *merged = frame_table(&frame, &process_schema);
    const struct process_row *rows = merged->rows;
    assert_int_equal(merged->count, 2);
    assert_string_equal(rows[1].user, "ann");
    assert_figure(rows[1].app_read_kib_s, 7);
    shares_derive(&frame, &(struct selection){0});
    log_texts_spell(&frame, true);
    assert_string_equal(frame_total(&frame)->top, "a,b[2] r=300 w=0; dd[1] r=0 w=100");
    assert_string_equal(frame_find(&frame, "sda")->top, frame_total(&frame)->top);
    assert_string_equal(frame_find(&frame, "sdb")->top, "dd[1] r=0 w=100");
    frame_free(&frame);
}

TEST(a_logs_top_gives_each_process_once_on_its_highest_device)
{
    make_stack();
    frame_find(&frame, "sdb")->top = frame_find(&frame, "md2")->top = "dd[1] r=0 w=100";
    frame_total(&frame)->top = "dd[1] r=0 w=100; cp[several] r=5 w=0";
    log_texts_parse(&frame, true);
    const struct table *processes = frame_table(&frame, &process_schema);
    const struct process_row *rows = processes->rows;
    assert_int_equal(processes->count, 2);
    assert_string_equal(rows[0].device, "md2");
    assert_string_equal(rows[1].command, "cp");
    assert_unknown(rows[1].pid);
    frame_free(&frame);
}

int main(void)
{
    const struct CMUnitTest selection[] = {
        cmocka_unit_test(flags_names_and_filters_select),
        cmocka_unit_test(sorting_is_stable_with_unknown_and_total_last),
        cmocka_unit_test(the_tree_repeats_an_array_under_each_member),
        cmocka_unit_test(a_ring_of_parents_ends),
        cmocka_unit_test(a_logs_top_gives_each_process_once_on_its_highest_device),
        cmocka_unit_test(a_process_counts_once_and_shows_at_each_level),
    };
    return cmocka_run_group_tests(selection, NULL, NULL);
}
