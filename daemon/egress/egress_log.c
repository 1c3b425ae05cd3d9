#include "daemon/egress/egress_log.h"

#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/loop/loop.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/text.h"
#include "egress/supervisor/protocol.h"

enum {
    FORMAT_VERSION = 1,
    SAVE_DELAY_MS = 3000
};

struct egress_log {
    char *path, *problem;
    json_t *entries; /* jansson keeps insertion order, and an entry is put back at each use */
    struct timer *save;
    bool dirty;
    bool freed;     /* by its owner, while a save was under way */
    json_t *saving; /* the saving thread's own copy, while it runs */
};

static json_t *copy_to_store(const struct egress_log *log)
{
    json_t *stored = json_object();
    json_object_set_new(stored, "entries", json_deep_copy(log->entries));
    return stored;
}

/* It fails once the project has been removed, and then nobody wants the log. */
static void store(const char *path, json_t *stored)
{
    struct error ignored;
    json_write_stored(path, FORMAT_VERSION, stored, &ignored);
}

static bool needs_saving(const struct egress_log *log)
{
    return log->dirty && log->path && !log->problem;
}

static void destroy(struct egress_log *log)
{
    if (needs_saving(log)) {
        json_auto_t *stored = copy_to_store(log);
        store(log->path, stored);
    }
    json_decref(log->entries);
    free(log->path);
    free(log->problem);
    free(log);
}

static void save_copy(void *context)
{
    const struct egress_log *log = context;
    store(log->path, log->saving);
}

static void on_saved(void *context)
{
    struct egress_log *log = context;
    json_replace(&log->saving, NULL);
    if (log->freed)
        destroy(log);
    else if (needs_saving(log))
        timer_set(log->save, SAVE_DELAY_MS);
}

static void on_save_due(void *context)
{
    struct egress_log *log = context;
    if (log->saving || !needs_saving(log))
        return;
    log->saving = copy_to_store(log);
    log->dirty = false;
    loop_job(save_copy, on_saved, log);
}

struct stored_entry {
    const char *key;
    json_t *entry;
    uint64_t last;
};

static int compare_age(const void *a, const void *b)
{
    const struct stored_entry *first = a, *second = b;
    return (first->last > second->last) - (first->last < second->last);
}

/* The file has them sorted by key. */
static void add_oldest_first(struct egress_log *log, json_t *entries)
{
    AUTO_FREE struct stored_entry *sorted =
        memory_resize(NULL, json_object_size(entries), sizeof(*sorted));
    size_t count = 0;
    const char *key;
    json_t *entry;
    json_object_foreach (entries, key, entry)
        sorted[count++] = (struct stored_entry){key, entry, json_count(entry, "last")};
    qsort(sorted, count, sizeof(*sorted), compare_age);
    for (size_t i = 0; i < count; i++)
        json_object_set(log->entries, sorted[i].key, sorted[i].entry);
}

static int load(struct egress_log *log, struct error *error)
{
    json_auto_t *stored = NULL;
    if (json_read_stored(log->path, FORMAT_VERSION, &stored, error) < 0)
        return -1;
    if (!stored)
        return 0;
    json_t *entries = json_at(stored, "entries");
    if (!json_is_object(entries))
        return error_fail(error, "%s is damaged: it has no entries", log->path);
    const char *key;
    json_t *entry;
    json_object_foreach (entries, key, entry)
        if (!*json_text(entry, "host"))
            return error_fail(error, "%s is damaged: an entry has no host", log->path);
    add_oldest_first(log, entries);
    return 0;
}

struct egress_log *egress_log_new(const char *path)
{
    LOOP_ASSERT_ON_THREAD();
    struct egress_log *log = memory_new(sizeof(*log));
    *log = (struct egress_log){
        .path = path ? text_copy(path) : NULL,
        .entries = json_object(),
        .save = timer_new(on_save_due, log),
    };
    struct error error;
    if (path && load(log, &error) < 0) {
        log->problem = text_copy(error.message);
        log_line("%s; it is left as it is, and the egress log is not saved", error.message);
    }
    return log;
}

void egress_log_free(struct egress_log *log)
{
    LOOP_ASSERT_ON_THREAD();
    timer_free(log->save);
    log->freed = true;
    if (!log->saving)
        destroy(log);
}

static json_t *new_entry(const struct decision *decision, uint64_t count)
{
    const struct endpoint *endpoint = &decision->endpoint;
    const enum policy_verdict verdict = decision->verdict;
    const char *transport = endpoint->port ? transport_name(endpoint->transport) : "dns";
    json_t *entry = json_object();
    json_object_set_new(entry, "host", json_string(endpoint->host));
    json_object_set_new(entry, "port", json_integer(endpoint->port));
    json_object_set_new(entry, "transport", json_string(transport));
    json_object_set_new(entry, "allowed", json_boolean(verdict == VERDICT_ALLOWED));
    json_object_set_new(entry, "reason", json_string(policy_verdict_text(verdict)));
    json_object_set_new(entry, "count", json_integer((json_int_t)count));
    json_object_set_new(entry, "last", json_integer(clock_wall()));
    if (decision->judged.known) {
        json_object_set_new(entry, "address",
                            json_string(address_text(&decision->judged.address).text));
        json_object_set_new(entry, "host_owned", json_boolean(decision->judged.host_owned));
    }
    return entry;
}

bool egress_log_read_entry(const json_t *entry, struct decision *decision)
{
    const uint64_t port = json_count(entry, "port");
    *decision = (struct decision){.endpoint.port = (uint16_t)port};
    transport_parse(json_text(entry, "transport"), &decision->endpoint.transport);
    decision->judged.known = address_parse(json_text(entry, "address"), &decision->judged.address);
    decision->judged.host_owned = json_flag(entry, "host_owned");
    return port <= UINT16_MAX &&
           endpoint_clean_host(json_text(entry, "host"), decision->endpoint.host) &&
           policy_verdict_parse(json_text(entry, "reason"), &decision->verdict);
}

void egress_log_add(struct egress_log *log, const struct decision *decision, uint32_t count)
{
    LOOP_ASSERT_ON_THREAD();
    const struct endpoint *endpoint = &decision->endpoint;
    AUTO_FREE char *key =
        text_format("%s %s %u %s", transport_name(endpoint->transport), endpoint->host,
                    endpoint->port, policy_verdict_text(decision->verdict));
    const uint64_t total = json_count(json_object_get(log->entries, key), "count") + count;
    json_object_del(log->entries, key);
    if (json_object_size(log->entries) >= EGRESS_LOG_LIMIT)
        json_object_del(log->entries, json_object_iter_key(json_object_iter(log->entries)));
    json_object_set_new(log->entries, key, new_entry(decision, total));
    if (log->path && !log->dirty)
        timer_set(log->save, SAVE_DELAY_MS);
    log->dirty = true;
}

/* The entries are copies, since the list may go to another thread. */
json_t *egress_log_list(const struct egress_log *log, int64_t since)
{
    LOOP_ASSERT_ON_THREAD();
    json_t *list = json_array();
    const char *key;
    json_t *entry;
    json_object_foreach (log->entries, key, entry)
        if ((int64_t)json_count(entry, "last") >= since)
            json_array_append_new(list, json_deep_copy(entry));
    return list;
}

const char *egress_log_problem(const struct egress_log *log)
{
    return log->problem;
}

void egress_log_recheck(struct egress_log *log)
{
    LOOP_ASSERT_ON_THREAD();
    if (!log->problem || file_exists(log->path))
        return;
    free(log->problem);
    log->problem = NULL;
    timer_set(log->save, SAVE_DELAY_MS);
}
