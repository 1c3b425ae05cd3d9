/* What has just happened, for the clients that subscribe to it. */
#pragma once

#include "common/json.h"
#include "store/project.h"

enum event_topic {
    TOPIC_STATE,   /* {state, reason} */
    TOPIC_POLICY,  /* {generation} */
    TOPIC_PORTS,   /* {ports}, as in `status` */
    TOPIC_NETWORK, /* {destinations}: the egress log's entries that are new or were counted again */
    TOPIC_EGRESS,  /* {state, reason}, of the egress process */
    TOPIC_APPROVALS, /* an entry of `approvals`, with its `state` */
    /* The rest are frequent, and are heard only by those who name them. */
    TOPIC_USAGE,      /* {cpu, memory, sent, received} */
    TOPIC_CONTAINERS, /* {}: the list of containers has changed */
    TOPIC_STORED,     /* {kind}: something that yard keeps has changed */
};

/*
 * Takes over `data`. It never blocks, and any thread may call it. An event whose project is NULL
 * goes only to those who follow all projects.
 */
void events_publish(enum event_topic topic, const struct project *project, json_t *data);
/* Whether anyone follows that topic, so that costly data need not be made in vain. Any thread. */
bool events_are_wanted(enum event_topic topic);
/* The same for one project, on the loop's thread. */
bool events_are_wanted_of(enum event_topic topic, const struct project *project);

enum {
    EVENTS_DEFAULT_TOPIC_COUNT = TOPIC_APPROVALS + 1,
    EVENTS_TOPIC_COUNT = TOPIC_STORED + 1
};

/* The topic's name in the control protocol. */
const char *events_topic_name(enum event_topic topic);

struct events_filter {
    bool topics[EVENTS_TOPIC_COUNT];
    /*
     * With no path, every project matches. With a path and no id, so does a project that is made
     * in that folder later. The VMs of a project's runs match by its path.
     */
    struct project project;
    bool follows_runs; /* or else their VMs' states and traffic are left out */
};

/* `line` is a whole message of the control protocol. This must not end any subscription. */
typedef void events_receiver(void *context, const char *line, size_t length);

/* These two are for the loop's thread, where the receiver is called too. */
struct events_subscription;
struct events_subscription *events_subscribe(const struct events_filter *filter,
                                             events_receiver *receiver, void *context);
void events_unsubscribe(struct events_subscription *subscription);
