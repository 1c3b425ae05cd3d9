#include "daemon/egress/approvals.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "common/digest.h"
#include "common/loop/loop.h"
#include "common/os/clock.h"
#include "common/text.h"
#include "daemon/egress/egress_audit.h"
#include "daemon/events/events.h"

struct entry {
    struct approval approval;
    struct egress_messages *asker;
    struct timer *expiry;
    TAILQ_ENTRY(entry) sibling;
};

static TAILQ_HEAD(, entry) entries = TAILQ_HEAD_INITIALIZER(entries);

static json_t *describe(const struct approval *approval)
{
    return json_pack("{ss so ss si sI sI sI}", "id", approval->id, "project",
                     project_describe(&approval->project), "host", approval->endpoint.host, "port",
                     approval->endpoint.port, "connections", (json_int_t)approval->connections,
                     "since", (json_int_t)approval->since, "until", (json_int_t)approval->until);
}

static void announce(const struct entry *entry, const char *state)
{
    json_t *data = describe(&entry->approval);
    json_object_set_new(data, "state", json_string(state));
    events_publish(TOPIC_APPROVALS, &entry->approval.project, data);
}

static void remove_entry(struct entry *entry, const char *state)
{
    announce(entry, state);
    TAILQ_REMOVE(&entries, entry, sibling);
    timer_free(entry->expiry);
    free(entry);
}

static void answer(struct egress_messages *asker, const struct endpoint *endpoint,
                   enum policy_verdict verdict)
{
    const struct egress_message message = {
        .type = EGRESS_DECIDED, .endpoint = *endpoint, .verdict = verdict};
    egress_messages_send(asker, &message, -1);
}

static void on_expiry(void *context)
{
    struct entry *entry = context;
    const struct endpoint *endpoint = &entry->approval.endpoint;
    egress_audit_record(&entry->approval.project, "approval-expired",
                        json_pack("{ss si}", "host", endpoint->host, "port", endpoint->port));
    answer(entry->asker, endpoint, VERDICT_UNANSWERED);
    remove_entry(entry, "expired");
}

static struct entry *find_by_id(const char *id)
{
    struct entry *entry;
    TAILQ_FOREACH (entry, &entries, sibling)
        if (text_equal(entry->approval.id, id))
            return entry;
    return NULL;
}

/* Ids are random, so that an answer that comes late cannot meet another question. */
static void add(struct egress_messages *asker, const struct egress_rules *rules,
                const struct endpoint *endpoint, uint32_t connections)
{
    const int64_t now = clock_wall();
    const uint64_t wait_ms = rules->ask_seconds * 1000;
    struct entry *entry = memory_new(sizeof(*entry));
    entry->approval = (struct approval){.project = rules->project,
                                        .endpoint = *endpoint,
                                        .connections = connections,
                                        .since = now,
                                        .until = now + (int64_t)wait_ms};
    char *id = entry->approval.id;
    while (!*id || find_by_id(id))
        text_store(id, sizeof(entry->approval.id), digest_random(APPROVAL_ID_LENGTH).text);
    entry->asker = asker;
    entry->expiry = timer_new(on_expiry, entry);
    timer_set(entry->expiry, wait_ms);
    TAILQ_INSERT_TAIL(&entries, entry, sibling);
    announce(entry, "waiting");
}

void approvals_note(struct egress_messages *asker, const struct egress_rules *rules,
                    const struct egress_message *message)
{
    LOOP_ASSERT_ON_THREAD();
    struct entry *entry, *same = NULL;
    size_t count = 0;
    TAILQ_FOREACH (entry, &entries, sibling) {
        count += entry->asker == asker;
        if (entry->asker == asker && endpoint_equal(&entry->approval.endpoint, &message->endpoint))
            same = entry;
    }
    const uint32_t connections = MIN(message->number, EGRESS_WAITER_LIMIT);
    const bool may_ask = rules->policy.asks && count < EGRESS_QUESTION_LIMIT;
    if (same && connections)
        same->approval.connections = connections;
    else if (same)
        remove_entry(same, "gone");
    else if (connections && may_ask)
        add(asker, rules, &message->endpoint, connections);
    else if (connections)
        answer(asker, &message->endpoint, VERDICT_APPROVAL_LIMIT);
}

void approvals_forget(const struct egress_messages *asker)
{
    LOOP_ASSERT_ON_THREAD();
    for (struct entry *entry = TAILQ_FIRST(&entries), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, sibling);
        if (entry->asker == asker)
            remove_entry(entry, "gone");
    }
}

static void list_on_loop(void *list)
{
    const struct entry *entry;
    TAILQ_FOREACH (entry, &entries, sibling)
        json_array_append_new(list, describe(&entry->approval));
}

json_t *approvals_list(void)
{
    json_t *list = json_array();
    loop_call(list_on_loop, list);
    return list;
}

/* One call's way onto the loop and back. */
struct call {
    const char *id;
    struct approval *approval;
    enum policy_verdict verdict;
    bool found;
};

static void find_on_loop(void *context)
{
    struct call *call = context;
    const struct entry *entry = find_by_id(call->id);
    call->found = entry != NULL;
    if (entry)
        *call->approval = entry->approval;
}

bool approvals_find(const char *id, struct approval *found)
{
    struct call call = {.id = id, .approval = found};
    loop_call(find_on_loop, &call);
    return call.found;
}

static void decide_on_loop(void *context)
{
    struct call *call = context;
    struct entry *entry = find_by_id(call->id);
    call->found = entry != NULL;
    if (!entry)
        return;
    answer(entry->asker, &entry->approval.endpoint, call->verdict);
    remove_entry(entry, call->verdict == VERDICT_ALLOWED ? "approved" : "rejected");
}

bool approvals_decide(const char *id, enum policy_verdict verdict)
{
    struct call call = {.id = id, .verdict = verdict};
    loop_call(decide_on_loop, &call);
    return call.found;
}
