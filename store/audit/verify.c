/*
 * A signature costs far more to check than a hash, and a good one vouches for every line before
 * it. So the quick walk checks the chain on each line, but a signature only now and then. At a
 * fault, and at the end, it goes back to the last good signature and checks each one from there.
 */
#include "store/audit/verify.h"

#include <fcntl.h>

#include "common/json.h"
#include "common/os/meter.h"
#include "common/text.h"
#include "store/audit/anchor.h"

enum {
    CHECKPOINT_LINES = 256
};

struct position {
    off_t offset;
    struct audit_chain chain;
    struct audit_chain at_last_seal;
    uint64_t signed_lines, older_lines, first_unsigned;
};

struct walk {
    struct audit_reader *log;
    const struct audit_anchor *anchor;
    const struct audit_pins *pins;
    const struct task *task;
    struct meter meter;
    bool careful;
    struct position now, checkpoint;
    struct audit_verdict *verdict;
};

const char *audit_fault_name(enum audit_fault fault)
{
    static const char *const names[] = {
        [AUDIT_EDITED] = "edited",         [AUDIT_REMOVED] = "removed",
        [AUDIT_INSERTED] = "inserted",     [AUDIT_REORDERED] = "reordered",
        [AUDIT_CUT_OFF] = "cut-off",       [AUDIT_BAD_KEY] = "bad-key",
        [AUDIT_BAD_HEAD] = "bad-head",     [AUDIT_OTHER_KEY] = "other-key",
        [AUDIT_OTHER_HEAD] = "other-head",
    };
    return names[fault];
}

static void blame(struct audit_verdict *verdict, enum audit_fault fault, uintmax_t line,
                  const char *format, ...) PRINTF_LIKE(4, 5);

static void blame(struct audit_verdict *verdict, enum audit_fault fault, uintmax_t line,
                  const char *format, ...)
{
    verdict->fault = fault;
    verdict->line = line;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *detail = text_vformat(format, arguments);
    va_end(arguments);
    text_store(verdict->detail, sizeof(verdict->detail), detail);
}

/* Unsigned lines are sealed together, so the one that changed cannot be told from the others. */
static void blame_edit(struct audit_verdict *verdict, uintmax_t first, uintmax_t last)
{
    if (first >= last)
        blame(verdict, AUDIT_EDITED, first, "line %ju was edited", first);
    else
        blame(verdict, AUDIT_EDITED, first, "one of the lines %ju to %ju was edited", first, last);
}

static bool comes_later(struct audit_reader *log, uintmax_t line)
{
    struct error ignored;
    struct audit_seal seal;
    while (audit_reader_next(log, NULL, &ignored) > 0)
        if (audit_seal_parse(&log->line, &seal) && seal.before.lines + 1 == line)
            return true;
    return false;
}

static void blame_place(const struct walk *walk, const struct audit_seal *seal)
{
    const uintmax_t line = walk->now.chain.lines, claimed = seal->before.lines + 1;
    const uintmax_t first = walk->now.at_last_seal.lines + 1;
    if (claimed == line)
        blame_edit(walk->verdict, first, line - 1);
    else if (claimed < line)
        blame(walk->verdict, AUDIT_INSERTED, first,
              "something was inserted: line %ju was written as line %ju", line, claimed);
    else if (walk->careful && comes_later(walk->log, line))
        blame(walk->verdict, AUDIT_REORDERED, line,
              "lines were reordered: line %ju was written as line %ju", line, claimed);
    else
        blame(walk->verdict, AUDIT_REMOVED, first,
              "%ju %s removed: line %ju was written as line %ju", claimed - line,
              claimed - line == 1 ? "line was" : "lines were", line, claimed);
}

static void check_line(struct walk *walk, const struct audit_chain *before)
{
    struct position *now = &walk->now;
    struct audit_seal seal;
    if (!audit_seal_parse(&walk->log->line, &seal)) {
        if (!now->signed_lines)
            now->older_lines++;
        else if (!now->first_unsigned)
            now->first_unsigned = now->chain.lines;
        return;
    }
    const bool due =
        walk->careful || before->lines >= walk->checkpoint.chain.lines + CHECKPOINT_LINES;
    if (due && !audit_seal_holds(&seal, &walk->log->line, walk->anchor->key.public)) {
        blame_edit(walk->verdict, now->chain.lines, now->chain.lines);
        return;
    }
    if (!audit_chain_equal(&seal.before, before)) {
        blame_place(walk, &seal);
        return;
    }
    now->signed_lines++;
    now->at_last_seal = now->chain;
}

static bool contradicts(const struct audit_chain *chain, const struct audit_chain *head)
{
    return head && chain->lines == head->lines && !audit_chain_equal(chain, head);
}

static void check_heads(const struct walk *walk)
{
    const struct position *now = &walk->now;
    const uintmax_t line = now->chain.lines;
    const bool sealed = now->at_last_seal.lines == line;
    const bool broken_off = !sealed && !walk->log->has_newline;
    const bool differs = contradicts(&now->chain, &walk->anchor->head.chain);
    if (broken_off && line <= walk->anchor->head.chain.lines)
        blame(walk->verdict, AUDIT_CUT_OFF, line, "the log was cut off within line %ju", line);
    else if (differs && !sealed && comes_later(walk->log, line))
        blame(walk->verdict, AUDIT_INSERTED, now->at_last_seal.lines + 1,
              "something was inserted before the entry that was written as line %ju", line);
    else if (differs)
        blame_edit(walk->verdict, sealed ? line : now->at_last_seal.lines + 1, line);
    else if (contradicts(&now->chain, walk->pins->head))
        blame(walk->verdict, AUDIT_OTHER_HEAD, 0,
              "the log up to line %ju is not the one whose head you gave", line);
}

static void check_end(const struct walk *walk)
{
    const uintmax_t lines = walk->now.chain.lines;
    uintmax_t expected = walk->anchor->head.chain.lines;
    if (walk->pins->head && walk->pins->head->lines > expected)
        expected = walk->pins->head->lines;
    if (lines < expected)
        blame(walk->verdict, AUDIT_CUT_OFF, lines + 1, "the log %s: it has %ju of its %ju lines",
              walk->log->fd < 0 ? "is missing" : "was cut off", lines, expected);
}

static int walk_from_checkpoint(struct walk *walk, struct error *error)
{
    struct position *now = &walk->now;
    *now = walk->checkpoint;
    walk->log->offset = now->offset;
    blame(walk->verdict, AUDIT_INTACT, 0, "%s", "");
    for (;;) {
        const struct audit_chain before = now->chain;
        const int more = audit_chain_read(&now->chain, walk->log, error);
        if (more <= 0) {
            check_end(walk);
            return more;
        }
        now->offset = walk->log->offset;
        check_line(walk, &before);
        if (!walk->verdict->fault)
            check_heads(walk);
        if (walk->verdict->fault)
            return 0;
        if (now->at_last_seal.lines <= walk->checkpoint.chain.lines + CHECKPOINT_LINES)
            continue;
        walk->checkpoint = *now;
        meter_set(&walk->meter, (uint64_t)now->offset);
        if (task_sleep(walk->task, 0, error) < 0)
            return -1;
    }
}

static bool begins_with_restart(struct audit_reader *log)
{
    struct error ignored;
    log->offset = 0;
    if (audit_reader_next(log, NULL, &ignored) <= 0)
        return false;
    json_auto_t *entry = json_loadb(buffer_text(&log->line), log->line.length, 0, NULL);
    return text_equal(json_text(entry, "event"), "audit-restart");
}

static int check_lines(struct walk *walk, struct error *error)
{
    walk->checkpoint.chain = audit_chain_empty();
    if (walk_from_checkpoint(walk, error) < 0)
        return -1;
    walk->careful = true;
    if (walk_from_checkpoint(walk, error) < 0)
        return -1;
    struct audit_verdict *verdict = walk->verdict;
    verdict->head = walk->now.at_last_seal;
    verdict->lines = walk->now.chain.lines;
    verdict->signed_lines = walk->now.signed_lines;
    verdict->older_lines = walk->now.older_lines;
    verdict->first_unsigned = walk->now.first_unsigned;
    verdict->restarted = begins_with_restart(walk->log);
    return 0;
}

static int open_both(struct audit_reader *log, struct audit_anchor *anchor, struct error *error)
{
    AUDIT_LOCKED;
    AUTO_FREE char *path = audit_path(AUDIT_LOG);
    if (audit_reader_open(log, path, O_RDONLY, error) < 0)
        return -1;
    audit_anchor_read(anchor, log);
    return 0;
}

int audit_verify(const struct audit_pins *pins, const struct task *task,
                 struct audit_verdict *verdict, struct error *error)
{
    *verdict = (struct audit_verdict){0};
    AUTO_AUDIT_READER struct audit_reader log;
    struct audit_anchor anchor;
    if (open_both(&log, &anchor, error) < 0)
        return -1;
    text_store(verdict->key, sizeof(verdict->key), anchor.key.public);
    if (anchor.state == AUDIT_ANCHOR_NO_KEY)
        blame(verdict, AUDIT_BAD_KEY, 0, "%s", anchor.problem.message);
    else if (pins->key && !text_equal(pins->key, verdict->key))
        blame(verdict, AUDIT_OTHER_KEY, 0, "the log's key is not the one that you gave");
    else if (anchor.state == AUDIT_ANCHOR_NO_HEAD)
        blame(verdict, AUDIT_BAD_HEAD, 0, "%s", anchor.problem.message);
    if (verdict->fault)
        return 0;
    struct walk walk = {
        .log = &log,
        .anchor = &anchor,
        .pins = pins,
        .task = task,
        .meter = {.task = task, .what = "Checking the audit log", .total = (uint64_t)log.end},
        .verdict = verdict,
    };
    return check_lines(&walk, error);
}
