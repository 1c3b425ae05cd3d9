/*
 * Keeps the host's sockets in line with the guest's latest report.
 *
 * The guest decides what it reports and how often, and opening a socket is dear. So the work goes
 * in steps: a step allows a few dozen ports to be opened or closed, and tells the owner once. The
 * first change begins a step at once, and what does not fit waits for the next.
 */
#include "daemon/forward/forwards.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/loop/loop.h"
#include "common/os/path.h"
#include "common/text.h"
#include "daemon/forward/forward.h"
#include "daemon/forward/host_port.h"
#include "daemon/forward/report_reader.h"

enum {
    STEP_MS = 100,
    RETRY_MS = 1000,
};

struct forwards {
    struct port_listener_route route;
    const struct forwards_handler *handler;
    const struct plan *plan;
    struct report_reader *reader;
    struct port_report report;
    struct forward *items[FORWARDS_LIMIT]; /* sorted as a report is */
    size_t count;
    bool noticed[HOST_PORT_FIRST_UNPRIVILEGED]; /* the owner knows that this port was moved */

    struct timer *step, *retry;
    bool in_step, retry_set;
    unsigned changes_left; /* in this step */
    bool list_changed;     /* and the owner has yet to hear of it */
    bool announced;        /* in this step */
};

static int rank_of(const struct forward *forward)
{
    return port_report_rank(forward->guest.transport, forward->guest.port);
}

/* Where that port's forward is, or would be. */
static size_t locate(const struct forwards *forwards, enum transport transport, uint16_t port)
{
    size_t low = 0, high = forwards->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (rank_of(forwards->items[middle]) < port_report_rank(transport, port))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct forward *find(const struct forwards *forwards, enum transport transport,
                            uint16_t port)
{
    const size_t index = locate(forwards, transport, port);
    if (index == forwards->count)
        return NULL;
    struct forward *forward = forwards->items[index];
    return rank_of(forward) == port_report_rank(transport, port) ? forward : NULL;
}

static bool is_forwarding(const struct plan *plan)
{
    return plan && plan->ports.forwarded;
}

static bool is_ignored(const struct forwards *forwards, uint16_t port)
{
    return !is_forwarding(forwards->plan) || port_list_has(&forwards->plan->ports.ignore, port);
}

static const struct reported_port *find_reported(const struct forwards *forwards,
                                                 const struct forward *forward)
{
    return port_report_find(&forwards->report, forward->guest.transport, forward->guest.port);
}

static bool is_needed(const struct forwards *forwards, const struct forward *forward)
{
    return forward->claims || find_reported(forwards, forward);
}

static void begin_step(struct forwards *forwards)
{
    if (!forwards->in_step)
        timer_set(forwards->step, STEP_MS);
    forwards->in_step = true;
}

/* Gives false if this step has no room for another change. */
static bool spend_change(struct forwards *forwards)
{
    if (forwards->changes_left == 0)
        return false;
    forwards->changes_left--;
    begin_step(forwards);
    return true;
}

static void announce(struct forwards *forwards)
{
    if (!forwards->list_changed || forwards->announced)
        return;
    forwards->list_changed = false;
    forwards->announced = true;
    begin_step(forwards);
    forwards->handler->changed(forwards->route.context);
}

static void notice_moved_port(struct forwards *forwards, const struct forward *forward)
{
    if (forward->host_port == forward->wanted_port || forwards->noticed[forward->wanted_port])
        return;
    forwards->noticed[forward->wanted_port] = true;
    AUTO_FREE char *text = text_format("this user may not open port %u, so it is on %u",
                                       forward->wanted_port, forward->host_port);
    forwards->handler->notice(forwards->route.context, text);
}

static void open_forward(struct forwards *forwards, struct forward *forward)
{
    const int earlier_problem = forward->problem;
    forward->retry_due = false;
    forward_open(forward, forwards->plan, &forwards->route);
    if (!forward->problem || forward->problem != earlier_problem)
        forwards->list_changed = true;
    if (!forward->problem) {
        notice_moved_port(forwards, forward);
    } else if (!forwards->retry_set) {
        forwards->retry_set = true;
        timer_set(forwards->retry, RETRY_MS);
    }
}

static struct forward *add_forward(struct forwards *forwards, const struct reported_port *port)
{
    const size_t index = locate(forwards, port->transport, port->port);
    for (size_t i = forwards->count++; i > index; i--)
        forwards->items[i] = forwards->items[i - 1];
    struct forward *forward = forward_new(port->transport, port->port, forwards);
    forwards->items[index] = forward;
    forward_point(forward, &port->address);
    open_forward(forwards, forward);
    return forward;
}

static void remove_forward(struct forwards *forwards, struct forward *forward)
{
    const size_t index = locate(forwards, forward->guest.transport, forward->guest.port);
    forwards->count--;
    for (size_t i = index; i < forwards->count; i++)
        forwards->items[i] = forwards->items[i + 1];
    forward_free(forward);
    forwards->list_changed = true;
}

static void close_unneeded(struct forwards *forwards)
{
    for (size_t i = forwards->count; i-- > 0;)
        if (!is_needed(forwards, forwards->items[i]) && spend_change(forwards))
            remove_forward(forwards, forwards->items[i]);
}

/*
 * Other machines lose a server that has moved to the guest's loopback at once, whatever claims its
 * port and however full this step is. Only the opening on the host's loopback may have to wait.
 */
static void point_forward(struct forwards *forwards, struct forward *forward,
                          const struct address *guest_address)
{
    forward_point(forward, guest_address);
    if (!forward_is_exposed(forward, &forwards->plan->ports))
        return;
    forward_close(forward);
    forward->retry_due = true;
}

static void open_reported(struct forwards *forwards)
{
    for (size_t i = 0; i < forwards->report.count; i++) {
        const struct reported_port *port = &forwards->report.items[i];
        struct forward *forward = find(forwards, port->transport, port->port);
        if (forward) {
            point_forward(forwards, forward, &port->address);
            continue;
        }
        const bool wanted = forwards->count < FORWARDS_LIMIT && !is_ignored(forwards, port->port);
        if (wanted && spend_change(forwards))
            add_forward(forwards, port);
    }
}

static void reopen_due(struct forwards *forwards)
{
    for (size_t i = 0; i < forwards->count; i++) {
        struct forward *forward = forwards->items[i];
        const bool moves =
            !forward->claims && forward_is_misplaced(forward, &forwards->plan->ports);
        if ((moves || forward->retry_due) && spend_change(forwards))
            open_forward(forwards, forward);
    }
}

/* Closing comes first, since another VM may be waiting for the port. */
static void catch_up(struct forwards *forwards)
{
    close_unneeded(forwards);
    open_reported(forwards);
    reopen_due(forwards);
    announce(forwards);
}

static void on_step_over(void *context)
{
    struct forwards *forwards = context;
    forwards->in_step = false;
    forwards->announced = false;
    forwards->changes_left = FORWARDS_CHANGES_A_STEP;
    catch_up(forwards);
}

static void on_retry(void *context)
{
    struct forwards *forwards = context;
    /* Until each has had its turn, none gets another. */
    for (size_t i = 0; i < forwards->count; i++) {
        if (forwards->items[i]->retry_due) {
            timer_set(forwards->retry, RETRY_MS);
            return;
        }
    }
    forwards->retry_set = false;
    for (size_t i = 0; i < forwards->count; i++)
        forwards->items[i]->retry_due = forwards->items[i]->problem != 0;
    catch_up(forwards);
}

static void take_report(void *context, struct port_report report)
{
    struct forwards *forwards = context;
    if (report.sequence < forwards->report.sequence) {
        port_report_free(&report);
        return;
    }
    port_report_free(&forwards->report);
    forwards->report = report;
    catch_up(forwards);
}

void forwards_update(struct forwards *forwards, const json_t *report)
{
    LOOP_ASSERT_ON_THREAD();
    if (report)
        take_report(forwards, port_report_from_json(report));
}

void forwards_follow(struct forwards *forwards)
{
    LOOP_ASSERT_ON_THREAD();
    report_reader_free(forwards->reader);
    forwards->reader = NULL;
    forwards->report.sequence = 0;
    if (!is_forwarding(forwards->plan))
        return;
    struct stream *stream = agent_connection_open(forwards->route.agent, "listeners");
    if (stream)
        forwards->reader = report_reader_new(stream, take_report, forwards);
}

static void forget_all(struct forwards *forwards)
{
    while (forwards->count)
        remove_forward(forwards, forwards->items[forwards->count - 1]);
    port_report_free(&forwards->report);
    memset(forwards->noticed, 0, sizeof(forwards->noticed));
}

void forwards_configure(struct forwards *forwards, const struct plan *plan)
{
    LOOP_ASSERT_ON_THREAD();
    const bool same =
        plan && forwards->plan && plan_ports_equal(&plan->ports, &forwards->plan->ports);
    plan_replace(&forwards->plan, plan);
    if (same)
        return;
    forget_all(forwards);
    forwards_follow(forwards);
    forwards->changes_left = FORWARDS_CHANGES_A_STEP;
    forwards->announced = false;
    announce(forwards);
}

/* The project whose VM has that port of the host, or NULL. Caller frees. */
static char *describe_holder(enum transport transport, uint16_t host_port)
{
    const struct forward *other = forward_on_host(transport, host_port);
    if (!other)
        return NULL;
    const struct forwards *owner = other->owner;
    const char *path = owner->plan->project.path;
    if (project_is_workspace(&owner->plan->project))
        return text_format("the yard workspace %s of %s", owner->plan->project.workspace, path);
    return text_format("the yard project %s (%s)", path_name(path), path);
}

/* A claim cannot wait for a step. Its caller makes one at a time, so the loop goes on in between.
 */
int forwards_claim(struct forwards *forwards, const struct endpoint *guest,
                   struct forwards_claim *claim)
{
    LOOP_ASSERT_ON_THREAD();
    *claim = (struct forwards_claim){0};
    struct reported_port port = {.transport = guest->transport, .port = guest->port};
    if (is_ignored(forwards, guest->port))
        return 0;
    if (!address_parse(guest->host, &port.address))
        return EINVAL;
    struct forward *forward = find(forwards, guest->transport, guest->port);
    if (!forward && forwards->count == FORWARDS_LIMIT)
        return EMFILE;
    if (!forward)
        forward = add_forward(forwards, &port);
    else if (forward->problem || forward->retry_due)
        open_forward(forwards, forward);

    const int problem = forward->problem;
    claim->listening = find_reported(forwards, forward) != NULL;
    claim->host_port = forward->host_port;
    if (problem)
        claim->holder = describe_holder(guest->transport, forward->host_port);
    else
        forward->claims++;
    if (!is_needed(forwards, forward))
        remove_forward(forwards, forward);
    announce(forwards);
    return problem;
}

void forwards_unclaim(struct forwards *forwards, const struct endpoint *guest)
{
    LOOP_ASSERT_ON_THREAD();
    struct forward *forward = find(forwards, guest->transport, guest->port);
    if (!forward || forward->claims == 0)
        return;
    forward->claims--;
    begin_step(forwards);
    if (!is_needed(forwards, forward) && spend_change(forwards))
        remove_forward(forwards, forward);
    announce(forwards);
}

bool forwards_port_is_free(const struct forwards *forwards, uint16_t port)
{
    LOOP_ASSERT_ON_THREAD();
    for (enum transport transport = TRANSPORT_TCP; transport <= TRANSPORT_UDP; transport++)
        if (find(forwards, transport, port) || port_report_find(&forwards->report, transport, port))
            return false;
    return !is_ignored(forwards, port) && host_port_is_free(port);
}

/* It tries again, as it does for any port that is taken. */
static void vacate(uint16_t host_port)
{
    const struct forward *held = forward_on_host(TRANSPORT_TCP, host_port);
    if (!held)
        return;
    struct forwards *forwards = held->owner;
    open_forward(forwards, find(forwards, TRANSPORT_TCP, held->guest.port));
    announce(forwards);
}

void forwards_guard_ports(const struct port_list *ports)
{
    LOOP_ASSERT_ON_THREAD();
    host_port_guard(ports);
    for (size_t i = 0; i < ports->count; i++)
        vacate(ports->items[i]);
}

bool forwards_hold_port(enum transport transport, uint16_t host_port)
{
    LOOP_ASSERT_ON_THREAD();
    return forward_on_host(transport, host_port) != NULL;
}

uint32_t forwards_port_openings(enum transport transport, uint16_t host_port)
{
    LOOP_ASSERT_ON_THREAD();
    return forward_count_openings(transport, host_port);
}

struct port_statuses forwards_list(const struct forwards *forwards)
{
    LOOP_ASSERT_ON_THREAD();
    struct port_statuses list = {.count = forwards->count};
    if (list.count)
        list.items = memory_resize(NULL, list.count, sizeof(*list.items));
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = forward_describe(forwards->items[i]);
    return list;
}

struct forwards *forwards_new(struct agent_connection *agent,
                              const struct forwards_handler *handler, void *context)
{
    LOOP_ASSERT_ON_THREAD();
    struct forwards *forwards = memory_new(sizeof(*forwards));
    forwards->route = (struct port_listener_route){
        .agent = agent,
        .connection = handler->connection,
        .context = context,
        .replies = throttle_new(PORT_LISTENER_REPLY_RATE, NULL, NULL),
        .streams_left = PORT_LISTENER_STREAM_LIMIT,
    };
    TAILQ_INIT(&forwards->route.waiting);
    forwards->handler = handler;
    forwards->step = timer_new(on_step_over, forwards);
    forwards->retry = timer_new(on_retry, forwards);
    forwards->changes_left = FORWARDS_CHANGES_A_STEP;
    return forwards;
}

void forwards_free(struct forwards *forwards)
{
    LOOP_ASSERT_ON_THREAD();
    forget_all(forwards);
    report_reader_free(forwards->reader);
    throttle_free(forwards->route.replies);
    timer_free(forwards->step);
    timer_free(forwards->retry);
    plan_release(forwards->plan);
    free(forwards);
}
