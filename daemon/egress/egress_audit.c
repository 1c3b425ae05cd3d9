#include "daemon/egress/egress_audit.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "common/loop/loop.h"
#include "store/audit.h"

struct entry {
    struct project project;
    const char *event;
    json_t *details;
    STAILQ_ENTRY(entry) next;
};

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t writer_lock = PTHREAD_MUTEX_INITIALIZER;
static STAILQ_HEAD(, entry) queue = STAILQ_HEAD_INITIALIZER(queue);

static struct entry *take_oldest(void)
{
    pthread_mutex_lock(&queue_lock);
    struct entry *entry = STAILQ_FIRST(&queue);
    if (entry)
        STAILQ_REMOVE_HEAD(&queue, next);
    pthread_mutex_unlock(&queue_lock);
    return entry;
}

void egress_audit_flush(void)
{
    pthread_mutex_lock(&writer_lock);
    for (struct entry *entry; (entry = take_oldest()); free(entry))
        audit_record(&entry->project, entry->event, entry->details);
    pthread_mutex_unlock(&writer_lock);
}

static void write_entries(void *context)
{
    (void)context;
    egress_audit_flush();
}

void egress_audit_record(const struct project *project, const char *event, json_t *details)
{
    LOOP_ASSERT_ON_THREAD();
    struct entry *entry = memory_new(sizeof(*entry));
    *entry = (struct entry){.project = *project, .event = event, .details = details};
    pthread_mutex_lock(&queue_lock);
    const bool has_writer = !STAILQ_EMPTY(&queue);
    STAILQ_INSERT_TAIL(&queue, entry, next);
    pthread_mutex_unlock(&queue_lock);
    if (!has_writer)
        loop_job(write_entries, NULL, NULL);
}

void egress_audit_secret_use(const struct project *project, const struct egress_message *use)
{
    json_t *details = json_pack("{ss ss si sI}", "secret", use->text, "host", use->endpoint.host,
                                "port", use->endpoint.port, "count", (json_int_t)use->number);
    egress_audit_record(project, "secret-use", details);
}
