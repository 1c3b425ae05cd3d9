/* The audit log's chain: what it finds, and what it survives. */
#include "store/audit.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "store/audit/anchor.h"
#include "store/audit/list.h"
#include "store/audit/verify.h"
#include "tests/unit/fake/daemon.h"

#define SAMPLE "tests/releases/d810583/stored/y/audit.log"
#define OLDER_LINE "{\"version\":1,\"event\":\"allow\",\"project\":\"aaaaaaaaaaaa\"}\n"

enum {
    SAMPLE_LINES = 13
};

static const struct project mine = {.id = "aaaaaaaaaaaa", .path = "/mine"};
static struct error error;

static void add(int count)
{
    while (count--)
        audit_record(&mine, "allow", json_pack("{ss}", "rule", "a.test"));
}

static char *load(const char *name)
{
    AUTO_FREE char *path = audit_path(name);
    struct buffer text = {0};
    ck_assert_int_eq(file_read(path, 1 << 24, &text, &error), 0);
    return buffer_take(&text);
}

static void save(const char *name, const char *text)
{
    AUTO_FREE char *path = audit_path(name);
    ck_assert_int_eq(file_write(path, text, 0600, &error), 0);
}

static void discard(const char *name)
{
    AUTO_FREE char *path = audit_path(name);
    ck_assert_int_eq(unlink(path), 0);
}

static void append(const char *text)
{
    AUTO_FREE char *log = load(AUDIT_LOG);
    AUTO_FREE char *longer = text_format("%s%s", log, text);
    save(AUDIT_LOG, longer);
}

/* Caller frees. */
static char *line_of(int number)
{
    AUTO_FREE char *log = load(AUDIT_LOG);
    const char *start = log;
    while (--number)
        start = strchr(start, '\n') + 1;
    return text_slice(start, strcspn(start, "\n") + 1);
}

/* Replaces the first `part` in that line; NULL stands for all of it. */
static void replace(int number, const char *part, const char *replacement)
{
    AUTO_FREE char *log = load(AUDIT_LOG);
    const char *start = log;
    while (--number)
        start = strchr(start, '\n') + 1;
    const size_t length = part ? strlen(part) : strcspn(start, "\n") + 1;
    start = part ? strstr(start, part) : start;
    AUTO_FREE char *changed =
        text_format("%.*s%s%s", (int)(start - log), log, replacement, start + length);
    save(AUDIT_LOG, changed);
}

static struct audit_verdict verify_with(struct audit_pins pins)
{
    struct audit_verdict verdict;
    ck_assert_msg(audit_verify(&pins, NULL, &verdict, &error) == 0, "%s", error.message);
    return verdict;
}

static struct audit_verdict expect(enum audit_fault fault, uint64_t line)
{
    const struct audit_verdict verdict = verify_with((struct audit_pins){0});
    ck_assert_msg(verdict.fault == fault && verdict.line == line,
                  "expected fault %d at line %ju, got %d at %ju: %s", fault, (uintmax_t)line,
                  verdict.fault, (uintmax_t)verdict.line, verdict.detail);
    return verdict;
}

static struct audit_verdict intact(void)
{
    return expect(AUDIT_INTACT, 0);
}

static void edit(int line)
{
    replace(line, "a.test", "b.test");
}

static void lengthen(int line)
{
    replace(line, "a.test", "longer.test");
}

static void unseal(int line)
{
    replace(line, NULL, OLDER_LINE);
}

static void drop(int line)
{
    replace(line, NULL, "");
}

static void swap_with_next(int line)
{
    AUTO_FREE char *first = line_of(line);
    AUTO_FREE char *second = line_of(line + 1);
    replace(line, NULL, second);
    replace(line + 1, NULL, first);
}

static void put_before(int line, const char *text)
{
    AUTO_FREE char *old = line_of(line);
    AUTO_FREE char *both = text_format("%s%s", text, old);
    replace(line, NULL, both);
}

static void repeat(int line)
{
    AUTO_FREE char *copy = line_of(line);
    put_before(line, copy);
}

static void insert(int line)
{
    put_before(line, OLDER_LINE);
}

static void cut_at(int line, size_t kept_bytes)
{
    AUTO_FREE char *log = load(AUDIT_LOG);
    AUTO_FREE char *first_lost = line_of(line);
    strstr(log, first_lost)[kept_bytes] = '\0';
    save(AUDIT_LOG, log);
}

static void cut(int line)
{
    cut_at(line, 0);
}

static void cut_within(int line)
{
    cut_at(line, 40);
}

static void delete_log(int line)
{
    discard(AUDIT_LOG);
}

/* In a log of five entries. */
static const struct {
    void (*tamper)(int line);
    int line;
    enum audit_fault fault;
    int named;
} tamperings[] = {
    {edit, 1, AUDIT_EDITED, 1},
    {edit, 3, AUDIT_EDITED, 3},
    {edit, 5, AUDIT_EDITED, 5},
    {lengthen, 1, AUDIT_EDITED, 1},
    {lengthen, 5, AUDIT_EDITED, 5},
    {unseal, 1, AUDIT_EDITED, 1},
    {unseal, 3, AUDIT_EDITED, 3},
    {unseal, 5, AUDIT_EDITED, 5},
    {drop, 1, AUDIT_REMOVED, 1},
    {drop, 3, AUDIT_REMOVED, 3},
    {drop, 5, AUDIT_CUT_OFF, 5},
    {swap_with_next, 1, AUDIT_REORDERED, 1},
    {swap_with_next, 3, AUDIT_REORDERED, 3},
    {swap_with_next, 4, AUDIT_REORDERED, 4},
    {repeat, 1, AUDIT_INSERTED, 2},
    {repeat, 3, AUDIT_INSERTED, 4},
    {repeat, 5, AUDIT_INSERTED, 6},
    {insert, 1, AUDIT_INSERTED, 1},
    {insert, 3, AUDIT_INSERTED, 3},
    {insert, 5, AUDIT_INSERTED, 5},
    {cut, 1, AUDIT_CUT_OFF, 1},
    {cut, 3, AUDIT_CUT_OFF, 3},
    {cut_within, 1, AUDIT_CUT_OFF, 1},
    {cut_within, 3, AUDIT_CUT_OFF, 3},
    {cut_within, 5, AUDIT_CUT_OFF, 5},
    {delete_log, 1, AUDIT_CUT_OFF, 1},
};

START_TEST(tampering_is_named_and_later_entries_do_not_heal_it)
{
    add(5);
    ck_assert_uint_eq(intact().signed_lines, 5);
    tamperings[_i].tamper(tamperings[_i].line);
    expect(tamperings[_i].fault, tamperings[_i].named);
    for (int i = 0; i < 7; i++) {
        add(1);
        const struct audit_verdict verdict = verify_with((struct audit_pins){0});
        ck_assert_int_ne(verdict.fault, AUDIT_INTACT);
        ck_assert_uint_eq(verdict.line, tamperings[_i].named);
    }
}

/* Writes so many entries at once, which from `forged` on have another key's signature. */
static void write_long_log(int count, int forged)
{
    struct signature_key key;
    const struct signature_key other = audit_key_new();
    ck_assert_int_eq(audit_signing_key(&key, &error), 0);
    struct audit_chain chain = audit_chain_empty();
    AUTO_BUFFER struct buffer log = {0};
    for (int number = 1; number <= count; number++) {
        AUTO_BUFFER struct buffer line = {0};
        buffer_add_text(&line, "{\"rule\":\"a.test\"}");
        audit_chain_seal(&chain, &line, forged && number >= forged ? &other : &key);
        buffer_printf(&log, "%s\n", line.data);
    }
    save(AUDIT_LOG, log.data);
}

static const int far_lines[] = {1, 256, 257, 258, 514, 600};

START_TEST(a_chain_rebuilt_with_another_key_is_found_at_its_first_line)
{
    write_long_log(600, 0);
    ck_assert_uint_eq(intact().signed_lines, 600);
    write_long_log(600, far_lines[_i]);
    expect(AUDIT_EDITED, far_lines[_i]);
}

START_TEST(a_forged_seal_is_not_taken_into_the_chain)
{
    write_long_log(250, 250);
    add(10);
    expect(AUDIT_EDITED, 250);
}

static const struct {
    const char *lost[2];
    enum audit_fault fault;
} losses[] = {
    {{AUDIT_HEAD}, AUDIT_BAD_HEAD},           {{AUDIT_KEY}, AUDIT_BAD_KEY},
    {{AUDIT_HEAD, AUDIT_KEY}, AUDIT_BAD_KEY}, {{AUDIT_HEAD, AUDIT_LOG}, AUDIT_BAD_HEAD},
    {{AUDIT_KEY, AUDIT_LOG}, AUDIT_BAD_KEY},
};

START_TEST(a_lost_key_or_head_is_a_fault_until_a_restart)
{
    add(3);
    cut(3);
    for (size_t i = 0; i < 2 && losses[_i].lost[i]; i++)
        discard(losses[_i].lost[i]);
    expect(losses[_i].fault, 0);
    audit_record(&mine, "meanwhile", NULL);
    expect(losses[_i].fault, 0);
    AUTO_FREE char *before = load(AUDIT_LOG);
    assert_has(before, "meanwhile");

    AUTO_FREE char *folder = audit_restart(NULL, &error);
    add(1);
    ck_assert(intact().restarted);
    AUTO_FREE char *name = path_join(path_name(folder), AUDIT_LOG);
    AUTO_FREE char *kept = load(name);
    ck_assert_str_eq(kept, before);
}

START_TEST(a_head_cannot_be_moved_back_without_the_key)
{
    add(2);
    const struct audit_head earlier = {.chain = intact().head};
    const struct signature_key other = audit_key_new();
    add(1);
    cut(3);
    ck_assert_int_eq(audit_head_write(&earlier, &other, &error), 0);
    add(1);
    expect(AUDIT_BAD_HEAD, 0);
}

START_TEST(only_pins_find_a_log_that_was_put_back_or_replaced_whole)
{
    add(2);
    AUTO_FREE char *old_head = load(AUDIT_HEAD);
    add(1);
    const struct audit_verdict noted = intact();
    const struct audit_pins pins = {noted.key, &noted.head};
    add(1);
    ck_assert_int_eq(verify_with(pins).fault, AUDIT_INTACT);
    cut(3);
    save(AUDIT_HEAD, old_head);
    intact();
    ck_assert_int_eq(verify_with(pins).fault, AUDIT_CUT_OFF);
    audit_record(&mine, "other", NULL);
    ck_assert_int_eq(verify_with(pins).fault, AUDIT_OTHER_HEAD);
    discard(AUDIT_LOG);
    discard(AUDIT_HEAD);
    discard(AUDIT_KEY);
    add(1);
    ck_assert_int_eq(verify_with(pins).fault, AUDIT_OTHER_KEY);
}

START_TEST(a_crash_within_an_entry_leaves_a_good_log)
{
    add(2);
    AUTO_FREE char *head = load(AUDIT_HEAD);
    AUTO_FREE char *log = load(AUDIT_LOG);
    add(1);
    AUTO_FREE char *entry = line_of(3);
    const size_t whole = strlen(entry);
    const size_t lengths[] = {1, 40, whole - 140, whole - 3, whole - 2, whole - 1, whole};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        AUTO_FREE char *torn = text_format("%s%.*s", log, (int)lengths[i], entry);
        save(AUDIT_LOG, torn);
        save(AUDIT_HEAD, head);
        intact();
        add(1);
        ck_assert_uint_eq(intact().head.lines, 4);
        ck_assert_uint_eq(intact().first_unsigned, lengths[i] < whole - 1 ? 3 : 0);
    }
}

START_TEST(a_crash_between_the_first_head_and_its_key_is_mended)
{
    struct signature_key key;
    ck_assert_int_eq(audit_signing_key(&key, &error), 0);
    discard(AUDIT_KEY);
    intact();
    add(1);
    ck_assert_uint_eq(intact().signed_lines, 1);
}

START_TEST(an_entry_that_does_not_fit_on_the_disk_leaves_no_trace)
{
    add(20);
    AUTO_FREE char *before = load(AUDIT_LOG);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){strlen(before) + 50, usual.rlim_max});
    add(1);
    setrlimit(RLIMIT_FSIZE, &usual);
    AUTO_FREE char *after = load(AUDIT_LOG);
    ck_assert(text_equal(after, before));
    add(1);
    ck_assert_uint_eq(intact().signed_lines, 21);
}

START_TEST(a_releases_log_is_kept_and_sealed)
{
    AUTO_BUFFER struct buffer sample = {0};
    ck_assert_int_eq(file_read(SAMPLE, 1 << 20, &sample, &error), 0);
    save(AUDIT_LOG, sample.data);
    ck_assert_uint_eq(intact().older_lines, SAMPLE_LINES);
    add(1);
    AUTO_FREE char *log = load(AUDIT_LOG);
    ck_assert(text_starts(log, sample.data));
    ck_assert_uint_eq(intact().older_lines, SAMPLE_LINES);
    ck_assert_uint_eq(intact().signed_lines, 1);
    replace(3, "other.test", "otter.test");
    const struct audit_verdict verdict = expect(AUDIT_EDITED, 1);
    assert_has(verdict.detail, "lines 1 to 13");
    drop(3);
    expect(AUDIT_REMOVED, 1);
}

START_TEST(what_an_earlier_yard_adds_later_is_reported_and_then_sealed)
{
    add(2);
    append(OLDER_LINE);
    ck_assert_uint_eq(intact().first_unsigned, 3);
    add(1);
    ck_assert_uint_eq(intact().first_unsigned, 3);
    replace(3, "allow", "deny");
    expect(AUDIT_EDITED, 3);
}

static json_t *list(const struct project *project, size_t count, uint64_t before, bool *more)
{
    json_t *entries = audit_list(
        &(struct audit_query){.project = project, .count = count, .before = before}, more, &error);
    ck_assert_ptr_nonnull(entries);
    return entries;
}

START_TEST(details_cannot_overwrite_the_logs_fields)
{
    static const char *const names[] = {"version", "time", "event",    "project",
                                        "path",    "line", "previous", "signature"};
    json_t *details = json_object();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        json_object_set_new(details, names[i], json_string("forged"));
    audit_record(NULL, "secret-set", details);
    intact();
    AUTO_FREE char *line = line_of(1);
    json_auto_t *entry = json_loads(line, JSON_REJECT_DUPLICATES, NULL);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_FREE char *moved = text_format("detail_%s", names[i]);
        ck_assert_str_ne(json_text(entry, names[i]), "forged");
        ck_assert_str_eq(json_text(entry, moved), "forged");
    }
    ck_assert(json_is_null(json_at(entry, "project")));
}

START_TEST(lines_past_the_limit_are_chained_but_never_written)
{
    AUTO_FREE char *huge = text_format("%*s\n", AUDIT_LINE_LIMIT + 1, "x");
    save(AUDIT_LOG, huge);
    audit_record(&mine, "trust", json_pack("{ss}", "widens", huge));
    ck_assert_uint_eq(intact().signed_lines, 1);
    bool more;
    json_auto_t *entries = list(NULL, 5, 0, &more);
    ck_assert_str_eq(json_text(json_array_get(entries, 0), "event"), "unreadable");
    ck_assert(json_flag(json_array_get(entries, 1), "details_cut"));
    replace(1, "x", "y");
    expect(AUDIT_EDITED, 1);
}

START_TEST(a_list_has_only_the_projects_own_entries)
{
    const struct project its_run = {.id = "bbbbbbbbbbbb", .path = "/mine"};
    const struct project other = {.id = "cccccccccccc", .path = "/mine/other"};
    add(2);
    audit_record(&other, "start", json_pack("{s{ss}}", "share", "path", mine.path));
    audit_record(NULL, "secret-set", NULL);
    audit_record(&its_run, "start", NULL);
    bool more;
    json_auto_t *newest = list(&mine, 2, 0, &more);
    ck_assert(more);
    ck_assert_uint_eq(json_count(json_array_get(newest, 0), "line"), 2);
    ck_assert_uint_eq(json_count(json_array_get(newest, 1), "line"), 5);
    json_auto_t *earlier = list(&mine, 2, 2, &more);
    ck_assert(!more);
    ck_assert_uint_eq(json_array_size(earlier), 1);
}

static void *add_and_verify(void *faults)
{
    for (int i = 0; i < 10; i++) {
        struct audit_verdict verdict;
        struct error failure;
        add(1);
        if (audit_verify(&(struct audit_pins){0}, NULL, &verdict, &failure) < 0 || verdict.fault)
            ++*(int *)faults;
    }
    return NULL;
}

START_TEST(threads_make_one_chain)
{
    pthread_t threads[4];
    int faults[COUNT_OF(threads)] = {0};
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, add_and_verify, &faults[i]);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_join(threads[i], NULL);
        ck_assert_int_eq(faults[i], 0);
    }
    ck_assert_uint_eq(intact().signed_lines, 40);
}

TEST_GROUP(audit)
{
    tcase_set_tags(tests, "threads");
    tcase_add_checked_fixture(tests, test_daemon_set_up, test_daemon_tear_down);
    ADD_TABLE(tests, tampering_is_named_and_later_entries_do_not_heal_it, tamperings);
    ADD_TABLE(tests, a_chain_rebuilt_with_another_key_is_found_at_its_first_line, far_lines);
    tcase_add_test(tests, a_forged_seal_is_not_taken_into_the_chain);
    ADD_TABLE(tests, a_lost_key_or_head_is_a_fault_until_a_restart, losses);
    tcase_add_test(tests, a_head_cannot_be_moved_back_without_the_key);
    tcase_add_test(tests, only_pins_find_a_log_that_was_put_back_or_replaced_whole);
    tcase_add_test(tests, a_crash_within_an_entry_leaves_a_good_log);
    tcase_add_test(tests, a_crash_between_the_first_head_and_its_key_is_mended);
    tcase_add_test(tests, an_entry_that_does_not_fit_on_the_disk_leaves_no_trace);
    tcase_add_test(tests, a_releases_log_is_kept_and_sealed);
    tcase_add_test(tests, what_an_earlier_yard_adds_later_is_reported_and_then_sealed);
    tcase_add_test(tests, details_cannot_overwrite_the_logs_fields);
    tcase_add_test(tests, lines_past_the_limit_are_chained_but_never_written);
    tcase_add_test(tests, a_list_has_only_the_projects_own_entries);
    tcase_add_test(tests, threads_make_one_chain);
}
