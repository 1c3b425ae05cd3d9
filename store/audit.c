/*
 * An entry goes to the disk first, and the head is moved past it afterwards. So a crash can leave
 * the log ahead of its head, but never behind it.
 *
 * A new entry continues the chain from the signed head, and not from what the log now holds. That
 * is why it cannot hide a change. With no key or no head there is nothing to continue from, so
 * entries go unsigned until the user restores the file or restarts the log.
 */
#include "store/audit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/log.h"
#include "common/os/clock.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/text.h"
#include "store/audit/anchor.h"
#include "store/news.h"

enum {
    AUDIT_VERSION = 1,
    ENTRY_LIMIT = AUDIT_LINE_LIMIT - 512, /* leaves room for the seal */
};

static bool is_reserved(const char *name)
{
    static const char *const reserved[] = {"version", "time",     "event",     "project",    "path",
                                           "line",    "previous", "signature", "details_cut"};
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (text_equal(name, reserved[i]))
            return true;
    return false;
}

static struct buffer format_entry(const struct project *project, const char *event, json_t *details)
{
    /* A workspace's entries are its project's, and so outlast the workspace and a move. */
    const bool of_workspace = project && project_is_workspace(project);
    const char *own_id = project ? project->id : NULL;
    const char *id = of_workspace && !project->disposable ? project->parent : own_id;
    json_auto_t *bare =
        json_pack("{si ss ss ss? ss?}", "version", AUDIT_VERSION, "time", clock_stamp().text,
                  "event", event, "project", id, "path", project ? project->path : NULL);
    if (of_workspace)
        json_object_set_new(bare, "workspace", json_string(project->workspace));
    json_auto_t *entry = json_copy(bare);
    const char *name;
    json_t *value;
    json_object_foreach (details, name, value) {
        AUTO_FREE char *field = text_format("%s%s", is_reserved(name) ? "detail_" : "", name);
        json_object_set(entry, field, value);
    }
    const size_t size = json_dumpb(entry, NULL, 0, JSON_COMPACT);
    const bool fits = size > 0 && size <= ENTRY_LIMIT;
    if (!fits)
        json_object_set_new(bare, "details_cut", json_true());
    AUTO_FREE char *text = json_dumps(fits ? entry : bare, JSON_COMPACT);
    struct buffer line = {0};
    buffer_add_text(&line, text ? text : "{\"details_cut\":true}");
    return line;
}

static int open_log(struct audit_reader *log, struct error *error)
{
    AUTO_FREE char *path = audit_path(AUDIT_LOG);
    return audit_reader_open(log, path, O_RDWR | O_APPEND | O_CREAT, error);
}

/* Needs the lock. The anchor may be unusable even if this succeeds. */
static int open_with_anchor(struct audit_reader *log, struct audit_anchor *anchor,
                            struct error *error)
{
    if (open_log(log, error) < 0)
        return -1;
    audit_anchor_obtain(anchor, log);
    return 0;
}

/* Moves `log->end`. A line that is written only in part is taken back. */
static int append_line(struct audit_reader *log, const struct buffer *line, struct error *error)
{
    AUTO_BUFFER struct buffer bytes = {0};
    buffer_printf(&bytes, "%s%s\n", audit_reader_is_line_start(log, log->end) ? "" : "\n",
                  buffer_text(line));
    if (io_write(log->fd, bytes.data, bytes.length) < 0) {
        error_errno(error, "cannot write " AUDIT_LOG);
        if (ftruncate(log->fd, log->end) < 0)
            error_prefix(error, "a part of the entry stays");
        return -1;
    }
    log->end += (off_t)bytes.length;
    return fsync(log->fd) < 0 ? error_errno(error, "cannot write " AUDIT_LOG) : 0;
}

static int append_signed(struct audit_reader *log, struct buffer *line, struct audit_chain chain,
                         const struct signature_key *key, struct error *error)
{
    audit_chain_seal(&chain, line, key);
    if (append_line(log, line, error) < 0)
        return -1;
    return audit_head_write(&(struct audit_head){chain, log->end}, key, error);
}

/*
 * Extends the head's chain over what follows it: entries from just before a crash, and lines of
 * an earlier yard. It stops at a seal that is not ours for that place, which so stays a fault.
 */
static int catch_up(struct audit_reader *log, const struct audit_anchor *anchor,
                    struct audit_chain *chain, struct error *error)
{
    *chain = anchor->head.chain;
    log->offset = anchor->head.bytes;
    if (!audit_reader_is_line_start(log, log->offset))
        return 0;
    struct audit_chain next = *chain;
    int more;
    while ((more = audit_chain_read(&next, log, error)) > 0) {
        struct audit_seal seal;
        if (audit_seal_parse(&log->line, &seal) &&
            !(audit_chain_equal(&seal.before, chain) &&
              audit_seal_holds(&seal, &log->line, anchor->key.public)))
            return 0;
        *chain = next;
    }
    return more;
}

static int record(const struct project *project, const char *event, json_t *details,
                  struct error *error)
{
    AUDIT_LOCKED;
    AUTO_AUDIT_READER struct audit_reader log;
    struct audit_anchor anchor;
    if (open_with_anchor(&log, &anchor, error) < 0)
        return -1;
    AUTO_BUFFER struct buffer line = format_entry(project, event, details);
    if (anchor.state != AUDIT_ANCHOR_READY) {
        if (append_line(&log, &line, error) < 0)
            return -1;
        return error_fail(error, "it is not signed: %s", anchor.problem.message);
    }
    struct audit_chain chain;
    if (catch_up(&log, &anchor, &chain, error) < 0)
        return -1;
    return append_signed(&log, &line, chain, &anchor.key, error);
}

void audit_record(const struct project *project, const char *event, json_t *details)
{
    struct error error;
    if (record(project, event, details, &error) < 0)
        log_line("the audit entry \"%s\": %s", event, error.message);
    json_decref(details);
    /* An entry that could not be signed is in the log all the same. */
    news_tell(NEWS_AUDIT, project);
}

int audit_signing_key(struct signature_key *key, struct error *error)
{
    AUDIT_LOCKED;
    AUTO_AUDIT_READER struct audit_reader log;
    struct audit_anchor anchor;
    if (open_with_anchor(&log, &anchor, error) < 0)
        return -1;
    if (anchor.state == AUDIT_ANCHOR_NO_KEY)
        return error_fail(error, "%s", anchor.problem.message);
    *key = anchor.key;
    return 0;
}

static int set_aside(const char *name, const char *folder, struct error *error)
{
    AUTO_FREE char *from = audit_path(name);
    AUTO_FREE char *to = path_join(folder, name);
    if (rename(from, to) < 0 && errno != ENOENT)
        return error_errno(error, "cannot move %s", from);
    return 0;
}

/* The head goes first and comes back last, so a restart that is cut short hides nothing. */
static int restart_into(const char *folder, json_t *details, struct error *error)
{
    AUDIT_LOCKED;
    struct audit_reader no_log = {.fd = -1};
    struct audit_anchor anchor;
    audit_anchor_read(&anchor, &no_log);
    if (set_aside(AUDIT_HEAD, folder, error) < 0)
        return -1;
    if (anchor.state == AUDIT_ANCHOR_NO_KEY || anchor.state == AUDIT_ANCHOR_UNUSED) {
        anchor.key = audit_key_new();
        if (set_aside(AUDIT_KEY, folder, error) < 0 || audit_key_write(&anchor.key, error) < 0)
            return -1;
    }
    if (set_aside(AUDIT_LOG, folder, error) < 0)
        return -1;
    AUTO_AUDIT_READER struct audit_reader log;
    if (open_log(&log, error) < 0)
        return -1;
    AUTO_BUFFER struct buffer line = format_entry(NULL, "audit-restart", details);
    return append_signed(&log, &line, audit_chain_empty(), &anchor.key, error);
}

char *audit_restart(json_t *details, struct error *error)
{
    json_auto_t *owned = details ? details : json_object();
    AUTO_FREE char *name = text_format("audit-%.10s-XXXXXX", clock_stamp().text);
    AUTO_FREE char *folder = audit_path(name);
    if (!mkdtemp(folder)) {
        error_errno(error, "cannot create %s", folder);
        return NULL;
    }
    json_object_set_new(owned, "kept", json_string(path_name(folder)));
    if (restart_into(folder, owned, error) < 0)
        return NULL;
    news_tell(NEWS_AUDIT, NULL);
    return text_copy(folder);
}
