/* `subscribe`: events, for as long as the client stays. It wakes no VM. */
#include "common/text.h"
#include "daemon/control/operations.h"
#include "daemon/control/request/feed.h"
#include "daemon/events/events.h"
#include "daemon/events/stored.h"

static int choose_topic(const char *name, struct events_filter *filter, struct error *error)
{
    AUTO_BUFFER struct buffer known = {0};
    for (unsigned topic = 0; topic < EVENTS_TOPIC_COUNT; topic++) {
        if (text_equal(name, events_topic_name(topic))) {
            filter->topics[topic] = true;
            return 0;
        }
        buffer_printf(&known, "%s%s", known.length ? ", " : "", events_topic_name(topic));
    }
    error_set(error, ERROR_USAGE, "there is no topic \"%s\"", name);
    return error_hint(error, "the topics are %s", buffer_text(&known));
}

static int choose_topics(struct request *request, struct events_filter *filter, struct error *error)
{
    const json_t *wanted = json_at(request->message, "topics");
    for (size_t i = 0; i < json_array_size(wanted); i++)
        if (choose_topic(json_text_item(wanted, i), filter, error) < 0)
            return -1;
    json_t *chosen = json_array();
    for (size_t topic = 0; topic < EVENTS_TOPIC_COUNT; topic++) {
        filter->topics[topic] |= json_array_size(wanted) == 0 && topic < EVENTS_DEFAULT_TOPIC_COUNT;
        if (filter->topics[topic])
            json_array_append_new(chosen, json_string(events_topic_name((enum event_topic)topic)));
    }
    return json_object_set_new(request->result, "topics", chosen);
}

static void forward(void *feed, const char *line, size_t length)
{
    feed_send(feed, line, length);
}

static void *subscribe(struct feed *feed, void *filter)
{
    struct events_subscription *subscription = events_subscribe(filter, forward, feed);
    vm_note_subscribers();
    return subscription;
}

static void unsubscribe(void *subscription)
{
    events_unsubscribe(subscription);
    vm_note_subscribers();
}

static void release_stored(void *unused)
{
    (void)unused;
    stored_release();
}

static void unsubscribe_from_stored(void *subscription)
{
    unsubscribe(subscription);
    stored_release();
}

static int open_feed(struct request *request, struct events_filter *filter, struct error *error)
{
    if (!filter->topics[TOPIC_STORED])
        return feed_open(request, subscribe, unsubscribe, filter, error);
    stored_hold();
    const int result = feed_open(request, subscribe, unsubscribe_from_stored, filter, error);
    if (result < 0)
        loop_post(release_stored, NULL);
    return result;
}

int operation_subscribe(struct request *request, struct error *error)
{
    struct events_filter filter = {.follows_runs = json_flag(request->message, "runs")};
    if (choose_topics(request, &filter, error) < 0)
        return -1;
    if (!json_flag(request->message, "all")) {
        if (request_locate(request, error) < 0)
            return -1;
        filter.project = request->project;
        json_object_set_new(request->result, "project", project_describe(&request->project));
        /* Whoever names a folder follows it through `rm` and the next `up`. */
        if (!*json_text(request->message, "id"))
            filter.project.id[0] = '\0';
    }
    return open_feed(request, &filter, error);
}
