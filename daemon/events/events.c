/*
 * The publisher's thread turns an event into text, so that no JSON value passes between threads.
 * The loop then hands that text to each subscriber that it matches.
 */
#include "daemon/events/events.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "common/loop/loop.h"
#include "common/os/clock.h"
#include "common/protocol/control.h"
#include "common/text.h"

struct events_subscription {
    struct events_filter filter;
    events_receiver *receiver;
    void *context;
    LIST_ENTRY(events_subscription) entry;
};

struct event {
    enum event_topic topic;
    struct project project;
    struct buffer line;
};

static LIST_HEAD(, events_subscription) subscriptions = LIST_HEAD_INITIALIZER(subscriptions);
static atomic_int subscriber_counts[EVENTS_TOPIC_COUNT];

const char *events_topic_name(enum event_topic topic)
{
    static const char *const names[EVENTS_TOPIC_COUNT] = {
        [TOPIC_STATE] = "state",   [TOPIC_POLICY] = "policy",
        [TOPIC_PORTS] = "ports",   [TOPIC_NETWORK] = "network",
        [TOPIC_EGRESS] = "egress", [TOPIC_APPROVALS] = "approvals",
        [TOPIC_USAGE] = "usage",   [TOPIC_CONTAINERS] = "containers",
        [TOPIC_STORED] = "stored",
    };
    return names[topic];
}

bool events_are_wanted(enum event_topic topic)
{
    return atomic_load(&subscriber_counts[topic]) > 0;
}

static bool matches(const struct events_filter *filter, enum event_topic topic,
                    const struct project *project)
{
    if (!filter->topics[topic])
        return false;
    const bool is_on_request = topic == TOPIC_STATE || topic == TOPIC_NETWORK;
    if (project->disposable && is_on_request && !filter->follows_runs)
        return false;
    if (*filter->project.id && !project->disposable)
        return text_equal(filter->project.id, project->id);
    if (*filter->project.id || *filter->project.path)
        return text_equal(filter->project.path, project->path);
    return true;
}

bool events_are_wanted_of(enum event_topic topic, const struct project *project)
{
    LOOP_ASSERT_ON_THREAD();
    const struct events_subscription *subscription;
    LIST_FOREACH (subscription, &subscriptions, entry)
        if (matches(&subscription->filter, topic, project))
            return true;
    return false;
}

static void deliver(void *context)
{
    LOOP_ASSERT_ON_THREAD();
    struct event *event = context;
    for (const struct events_subscription *subscription = LIST_FIRST(&subscriptions); subscription;
         subscription = LIST_NEXT(subscription, entry))
        if (matches(&subscription->filter, event->topic, &event->project))
            subscription->receiver(subscription->context, event->line.data, event->line.length);
    buffer_free(&event->line);
    free(event);
}

static json_t *describe(enum event_topic topic, const struct project *project, json_t *data)
{
    json_t *description = project ? project_describe(project) : NULL;
    json_t *message =
        json_pack("{ss ss sI so? sO?}", "type", "event", "topic", events_topic_name(topic), "time",
                  (json_int_t)clock_wall(), "project", description, "data", data);
    /* A throwaway VM has its run's id, which must not pass for the id of a project. */
    if (project && project->disposable) {
        json_object_set_new(message, "run", json_string(project->id));
        json_object_set_new(json_at(message, "project"), "id", json_null());
    }
    return message;
}

void events_publish(enum event_topic topic, const struct project *project, json_t *data)
{
    if (events_are_wanted(topic)) {
        json_auto_t *message = describe(topic, project, data);
        struct event *event = memory_new(sizeof(*event));
        event->topic = topic;
        if (project)
            event->project = *project;
        control_put(&event->line, message);
        loop_post(deliver, event);
    }
    json_decref(data);
}

static void count_subscriber(const struct events_filter *filter, int change)
{
    for (size_t topic = 0; topic < EVENTS_TOPIC_COUNT; topic++)
        if (filter->topics[topic])
            atomic_fetch_add(&subscriber_counts[topic], change);
}

struct events_subscription *events_subscribe(const struct events_filter *filter,
                                             events_receiver *receiver, void *context)
{
    LOOP_ASSERT_ON_THREAD();
    struct events_subscription *subscription = memory_new(sizeof(*subscription));
    subscription->filter = *filter;
    subscription->receiver = receiver;
    subscription->context = context;
    LIST_INSERT_HEAD(&subscriptions, subscription, entry);
    count_subscriber(filter, 1);
    return subscription;
}

void events_unsubscribe(struct events_subscription *subscription)
{
    LOOP_ASSERT_ON_THREAD();
    count_subscriber(&subscription->filter, -1);
    LIST_REMOVE(subscription, entry);
    free(subscription);
}
