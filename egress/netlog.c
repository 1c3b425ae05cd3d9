#include "egress/netlog.h"

#include <stdlib.h>
#include <string.h>

#include "common/escape.h"
#include "common/loop/loop.h"
#include "common/os/clock.h"
#include "common/text.h"

enum {
    NETLOG_VERSION = 1,
    ENTRY_LIMIT = 1000,
    SAVE_DELAY_MS = 3000
};

struct netlog {
    char *path;
    json_t *entries; /* jansson keeps insertion order, and an entry is put back at each use */
    struct timer *save;
    bool dirty;
};

struct saving {
    char *path;
    json_t *stored;
};

static void write_copy(void *context)
{
    struct saving *saving = context;
    struct error ignored;
    json_write_stored(saving->path, NETLOG_VERSION, saving->stored, &ignored);
    json_decref(saving->stored);
    free(saving->path);
    free(saving);
}

static void on_save(void *context)
{
    struct netlog *log = context;
    struct saving *saving = memory_new(sizeof(*saving));
    *saving = (struct saving){text_copy(log->path),
                              json_pack("{so}", "entries", json_deep_copy(log->entries))};
    log->dirty = false;
    loop_job(write_copy, NULL, saving);
}

struct netlog *netlog_new(const char *path)
{
    struct error ignored;
    json_auto_t *stored = NULL;
    if (path)
        json_read_stored(path, NETLOG_VERSION, &stored, &ignored);
    json_t *entries = json_at(stored, "entries");
    struct netlog *log = memory_new(sizeof(*log));
    *log = (struct netlog){path ? text_copy(path) : NULL,
                           json_is_object(entries) ? json_incref(entries) : json_object(),
                           timer_new(on_save, log), false};
    return log;
}

static json_t *granting_command(const struct endpoint *endpoint)
{
    struct address address;
    const bool web = !endpoint->port || ((endpoint->port == 80 || endpoint->port == 443) &&
                                         !address_parse(endpoint->host, &address));
    AUTO_FREE char *rule = web ? text_copy(endpoint->host)
                               : text_format(strchr(endpoint->host, ':') ? "[%s]:%u" : "%s:%u",
                                             endpoint->host, endpoint->port);
    AUTO_FREE char *quoted = escape_sh(rule);
    return json_sprintf("yard allow %s%s", rule[0] == '-' ? "-- " : "", quoted);
}

void netlog_add(struct netlog *log, const struct endpoint *endpoint, enum policy_verdict verdict)
{
    AUTO_FREE char *key = text_format("%s %s %u %s", transport_name(endpoint->transport),
                                      endpoint->host, endpoint->port, policy_verdict_text(verdict));
    const uint64_t count = json_count(json_object_get(log->entries, key), "count") + 1;
    json_object_del(log->entries, key);
    if (json_object_size(log->entries) >= ENTRY_LIMIT)
        json_object_del(log->entries, json_object_iter_key(json_object_iter(log->entries)));
    json_object_set_new(
        log->entries, key,
        json_pack("{ss si ss sb ss sI sI so?}", "host", endpoint->host, "port", endpoint->port,
                  "transport", endpoint->port ? transport_name(endpoint->transport) : "dns",
                  "allowed", verdict == VERDICT_ALLOWED, "reason", policy_verdict_text(verdict),
                  "count", (json_int_t)count, "last", (json_int_t)clock_wall(), "command",
                  policy_verdict_is_grantable(verdict) ? granting_command(endpoint) : NULL));
    if (log->path && !log->dirty)
        timer_set(log->save, SAVE_DELAY_MS);
    log->dirty = true;
}

json_t *netlog_list(const struct netlog *log, int64_t since)
{
    json_t *list = json_array(), *entry;
    const char *key;
    json_object_foreach (log->entries, key, entry)
        if ((int64_t)json_count(entry, "last") >= since)
            json_array_append(list, entry);
    return list;
}

void netlog_free(struct netlog *log)
{
    timer_free(log->save);
    json_decref(log->entries);
    free(log->path);
    free(log);
}
