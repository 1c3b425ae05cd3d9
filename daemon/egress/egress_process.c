/*
 * The owner says how far the process should be: stopped, running, or connected to the guest. All
 * else here works towards that. A process that ends, breaks the protocol or is slow to confirm is
 * replaced by a new one, which is given the latest rules before it is given the guest.
 *
 * The owner's handlers are called only from timers, as their last act, so they may do anything.
 */
#include "daemon/egress/egress_process.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/log.h"
#include "common/loop/greeting.h"
#include "common/text.h"
#include "daemon/egress/approvals.h"
#include "daemon/egress/egress_audit.h"
#include "daemon/egress/egress_authority.h"
#include "daemon/egress/egress_confirmations.h"
#include "daemon/egress/egress_log.h"

enum {
    RESTART_MS = 100,
    RESTART_DOUBLINGS = 7,
    STEADY_MS = 30000, /* what has lasted this long was not part of a run of failures */
    CONTROL_PORT_MS = 60000,
    LOGGED_MS = 250,
};

enum goal {
    GOAL_STOPPED,
    GOAL_RUNNING,
    GOAL_CONNECTED,
};

struct egress_process {
    const struct egress_process_handler *handler;
    void *context;
    enum goal goal;
    struct egress_status status;
    struct egress_rules rules;
    uint16_t control_port, guarded_port;
    int64_t control_until;
    struct egress_log *log;

    /* Both are NULL unless the process runs. */
    struct egress_child *child;
    struct egress_messages *messages;
    struct egress_authority authority;
    struct egress_confirmations *confirmations;
    bool ready, traffic_asked;
    int64_t started;
    unsigned failures;
    struct timer *restart;
    struct egress_traffic traffic;

    /* The guest's egress port. */
    struct {
        uint32_t serial; /* tells reports on the present connection from those on earlier ones */
        bool handed_over;
        int64_t dialled;
        unsigned failures, unanswered;
        struct timer *redial;
    } port;

    struct timer *changed, *logged, *power_off;
    bool logged_due;
};

static void set_state(struct egress_process *egress, enum egress_state state, const char *reason)
{
    egress->status.state = state;
    text_store(egress->status.reason, sizeof(egress->status.reason), reason);
    timer_set(egress->changed, 0);
}

/* Sends an order that the process must confirm. One that does not run has nothing to confirm. */
static void order(struct egress_process *egress, const struct egress_message *message,
                  loop_function *done, void *context)
{
    if (egress->child) {
        egress_messages_send(egress->messages, message, -1);
        egress_confirmations_expect(egress->confirmations, egress_child_handle(egress->child),
                                    egress->rules.generation, done, context);
    } else if (done) {
        done(context);
    }
}

static void send_rules(struct egress_process *egress, loop_function *done, void *context)
{
    const struct egress_message message = {.type = EGRESS_SET_RULES, .rules = &egress->rules};
    order(egress, &message, done, context);
}

static void send_control_port(struct egress_process *egress, loop_function *done, void *context)
{
    const int64_t left = egress->control_until - clock_now();
    const struct egress_message message = {.type = EGRESS_SET_CONTROL_PORT,
                                           .endpoint.port = egress->control_port,
                                           .number = (uint32_t)MAX(left, 0)};
    order(egress, &message, done, context);
}

static void dial_later(struct egress_process *egress)
{
    timer_set(egress->port.redial, greeting_retry_ms(egress->port.failures));
    egress->port.failures++;
}

static void dial(void *context)
{
    struct egress_process *egress = context;
    if (egress->goal != GOAL_CONNECTED || !egress->ready || egress->port.handed_over)
        return;
    const int fd = egress->handler->dial(egress->context);
    if (fd < 0) {
        dial_later(egress);
        return;
    }
    egress->port.serial++;
    egress->port.handed_over = true;
    egress->port.dialled = clock_now();
    const struct egress_message message = {
        .type = EGRESS_CONNECT, .serial = egress->port.serial, .number = egress->port.unanswered};
    egress_messages_send(egress->messages, &message, fd);
}

static void forget_port(struct egress_process *egress)
{
    timer_cancel(egress->port.redial);
    egress->port.handed_over = false;
    egress->port.failures = 0;
    egress->port.unanswered = 0;
}

static void on_port_report(struct egress_process *egress, const struct egress_message *message)
{
    if (!egress->port.handed_over || message->serial != egress->port.serial)
        return;
    const bool connected = message->type == EGRESS_CONNECTED;
    if (connected != (egress->status.state == EGRESS_UP))
        set_state(egress, connected ? EGRESS_UP : EGRESS_CONNECTING, "");
    if (connected) {
        egress->port.unanswered = 0;
        return;
    }
    egress->port.handed_over = false;
    if (message->type == EGRESS_UNANSWERED)
        egress->port.unanswered++;
    if (message->type == EGRESS_UNANSWERED || clock_now() - egress->port.dialled > STEADY_MS)
        egress->port.failures = 0;
    dial_later(egress);
}

static void end_process(struct egress_process *egress)
{
    egress_child_kill(egress->child);
    approvals_forget(egress->messages);
    egress_messages_free(egress->messages);
    egress_authority_withdraw(&egress->authority);
    egress_confirmations_release(egress->confirmations);
    forget_port(egress);
    timer_cancel(egress->restart);
    egress->child = NULL;
    egress->messages = NULL;
    egress->ready = false;
    egress->traffic = (struct egress_traffic){0};
    egress->traffic_asked = false;
    egress->status.pid = 0;
    egress->status.generation = 0;
    egress->status.confinement[0] = '\0';
}

static void fail(struct egress_process *egress, const char *reason)
{
    end_process(egress);
    if (!text_equal(reason, egress->status.reason))
        log_line("a VM has no network until yard-egress runs again: %s", reason);
    set_state(egress, EGRESS_DOWN, reason);
    if (clock_now() - egress->started > STEADY_MS)
        egress->failures = 0;
    timer_set(egress->restart, (uint64_t)RESTART_MS << MIN(egress->failures, RESTART_DOUBLINGS));
    egress->failures++;
}

static void on_ended(void *context, const char *reason)
{
    struct egress_process *egress = context;
    AUTO_FREE char *text = text_format("yard-egress %s", reason);
    egress->child = NULL;
    fail(egress, text);
}

static void on_violation(void *context, const char *reason)
{
    AUTO_FREE char *text = text_format("yard-egress broke the protocol: %s", reason);
    fail(context, text);
}

static void on_overdue(void *context)
{
    fail(context, "yard-egress did not answer yardd in time");
}

/* Its end will tell the reason. If it lives on instead, this order goes unconfirmed. */
static void on_closed(void *context)
{
    egress_process_flush_log(context, NULL, NULL);
}

static void on_ready(struct egress_process *egress, const char *confinement)
{
    /* Only the first counts: it is sent before the process has read a byte of the guest's. */
    if (egress->ready) {
        on_violation(egress, "it said twice that it is ready");
        return;
    }
    egress->ready = true;
    text_store(egress->status.confinement, sizeof(egress->status.confinement), confinement);
    set_state(egress, EGRESS_CONNECTING, "");
    dial(egress);
}

static void on_done(struct egress_process *egress)
{
    uint64_t generation;
    if (!egress_confirmations_take(egress->confirmations, &generation)) {
        on_violation(egress, "it confirmed an order that was not given");
    } else if (generation != egress->status.generation) {
        egress->status.generation = generation;
        timer_set(egress->changed, 0);
    }
}

static bool is_probe(const struct egress_process *egress, const struct decision *decision)
{
    const uint16_t port = decision->endpoint.port;
    if (!egress->control_port || clock_now() >= egress->control_until)
        return false;
    return decision_is_for_host_port(decision) && decision->endpoint.transport == TRANSPORT_TCP &&
           (port == egress->control_port || port == egress->guarded_port);
}

static void on_log(struct egress_process *egress, const struct egress_message *message)
{
    const struct decision decision = {message->endpoint, message->verdict, message->judged};
    if (is_probe(egress, &decision))
        return;
    egress_log_add(egress->log, &decision, message->number);
    if (message->verdict == VERDICT_CONNECTION_LIMIT)
        egress->status.at_connection_limit = clock_now();
    if (message->verdict == VERDICT_LOOKUP_LIMIT)
        egress->status.at_lookup_limit = clock_now();
    if (!egress->logged_due)
        timer_set(egress->logged, LOGGED_MS);
    egress->logged_due = true;
}

static void on_message(void *context, const struct egress_message *message)
{
    struct egress_process *egress = context;
    switch (message->type) {
    case EGRESS_READY:
        on_ready(egress, message->text);
        break;
    case EGRESS_DONE:
        on_done(egress);
        break;
    case EGRESS_CONNECTED:
    case EGRESS_UNANSWERED:
    case EGRESS_LOST:
        on_port_report(egress, message);
        break;
    case EGRESS_POWER_OFF:
        timer_set(egress->power_off, 0);
        break;
    case EGRESS_LOG:
        on_log(egress, message);
        break;
    case EGRESS_WAITING:
        approvals_note(egress->messages, &egress->rules, message);
        break;
    case EGRESS_SECRET_USED:
        egress_audit_secret_use(&egress->rules.project, message);
        break;
    case EGRESS_TRAFFIC:
        egress->traffic = (struct egress_traffic){clock_now(), message->sent, message->received};
        egress->traffic_asked = false;
        break;
    default:
        egress_authority_answer(&egress->authority, &egress->rules, message, egress->messages);
    }
}

static int launch(struct egress_process *egress, struct error *error)
{
    static const struct egress_messages_handler handler = {on_message, on_violation, on_closed};
    int peer[2];
    egress->started = clock_now();
    egress->messages = egress_messages_open(peer, &handler, egress, error);
    if (!egress->messages)
        return -1;
    egress->child = egress_child_start(EGRESS_ROLE_FILTER, NULL, peer, on_ended, egress, error);
    close(peer[0]);
    close(peer[1]);
    if (!egress->child)
        return -1;
    egress->status.pid = egress_child_pid(egress->child);
    timer_set(egress->changed, 0);
    send_rules(egress, NULL, NULL);
    send_control_port(egress, NULL, NULL);
    return 0;
}

static void on_restart(void *context)
{
    struct egress_process *egress = context;
    struct error error;
    if (launch(egress, &error) < 0)
        fail(egress, error.message);
    else
        egress->status.restarts++;
}

static void tell_changed(void *context)
{
    const struct egress_process *egress = context;
    if (egress->handler->changed)
        egress->handler->changed(egress->context);
}

static void tell_logged(void *context)
{
    struct egress_process *egress = context;
    egress->logged_due = false;
    if (egress->handler->logged)
        egress->handler->logged(egress->context);
}

static void tell_power_off(void *context)
{
    const struct egress_process *egress = context;
    if (egress->handler->power_off)
        egress->handler->power_off(egress->context);
}

struct egress_process *egress_process_new(const char *log_path,
                                          const struct egress_process_handler *handler,
                                          void *context)
{
    LOOP_ASSERT_ON_THREAD();
    struct egress_process *egress = memory_new(sizeof(*egress));
    *egress = (struct egress_process){
        .handler = handler,
        .context = context,
        .log = egress_log_new(log_path),
        .confirmations = egress_confirmations_new(on_overdue, egress),
        .restart = timer_new(on_restart, egress),
        .port.redial = timer_new(dial, egress),
        .changed = timer_new(tell_changed, egress),
        .logged = timer_new(tell_logged, egress),
        .power_off = timer_new(tell_power_off, egress),
    };
    return egress;
}

void egress_process_free(struct egress_process *egress)
{
    LOOP_ASSERT_ON_THREAD();
    egress_process_stop(egress);
    egress_confirmations_free(egress->confirmations);
    egress_log_free(egress->log);
    egress_rules_free(&egress->rules);
    timer_free(egress->restart);
    timer_free(egress->port.redial);
    timer_free(egress->changed);
    timer_free(egress->logged);
    timer_free(egress->power_off);
    free(egress);
}

void egress_process_start(struct egress_process *egress)
{
    LOOP_ASSERT_ON_THREAD();
    if (egress->goal != GOAL_STOPPED)
        return;
    egress->goal = GOAL_RUNNING;
    egress_log_recheck(egress->log);
    set_state(egress, EGRESS_CONNECTING, "");
    struct error error;
    if (launch(egress, &error) < 0)
        fail(egress, error.message);
}

void egress_process_connect(struct egress_process *egress)
{
    LOOP_ASSERT_ON_THREAD();
    egress_process_start(egress);
    egress->goal = GOAL_CONNECTED;
    dial(egress);
}

void egress_process_disconnect(struct egress_process *egress)
{
    LOOP_ASSERT_ON_THREAD();
    if (egress->goal != GOAL_CONNECTED)
        return;
    egress->goal = GOAL_RUNNING;
    if (egress->port.handed_over) {
        const struct egress_message message = {.type = EGRESS_DISCONNECT};
        egress_messages_send(egress->messages, &message, -1);
        /* A process that is stuck would keep the port, so it must show that it is not. */
        egress_process_flush_log(egress, NULL, NULL);
    }
    forget_port(egress);
    if (egress->status.state == EGRESS_UP)
        set_state(egress, EGRESS_CONNECTING, "");
}

void egress_process_stop(struct egress_process *egress)
{
    LOOP_ASSERT_ON_THREAD();
    if (egress->goal == GOAL_STOPPED)
        return;
    end_process(egress);
    timer_cancel(egress->power_off);
    egress->goal = GOAL_STOPPED;
    egress->failures = 0;
    egress->status.restarts = 0;
    egress->status.at_connection_limit = 0;
    egress->status.at_lookup_limit = 0;
    set_state(egress, EGRESS_STOPPED, "");
}

void egress_process_apply(struct egress_process *egress, const struct egress_rules *rules,
                          loop_function *in_force, void *context)
{
    LOOP_ASSERT_ON_THREAD();
    if (rules->generation >= egress->rules.generation) {
        if (!egress_rules_same_cache(&egress->rules, rules))
            egress_authority_end_cache(&egress->authority);
        egress_rules_free(&egress->rules);
        egress_rules_copy(&egress->rules, rules);
    }
    send_rules(egress, in_force, context);
}

void egress_process_open_control_port(struct egress_process *egress, uint16_t port,
                                      uint16_t guarded_port, loop_function *in_force, void *context)
{
    LOOP_ASSERT_ON_THREAD();
    egress->control_port = port;
    egress->guarded_port = guarded_port;
    egress->control_until = clock_now() + CONTROL_PORT_MS;
    send_control_port(egress, in_force, context);
}

struct egress_status egress_process_status(const struct egress_process *egress)
{
    LOOP_ASSERT_ON_THREAD();
    return egress->status;
}

void egress_process_ask_traffic(struct egress_process *egress)
{
    LOOP_ASSERT_ON_THREAD();
    if (!egress->ready || egress->traffic_asked)
        return;
    egress->traffic_asked = true;
    const struct egress_message message = {.type = EGRESS_REPORT_TRAFFIC};
    egress_messages_send(egress->messages, &message, -1);
}

struct egress_traffic egress_process_traffic(const struct egress_process *egress)
{
    LOOP_ASSERT_ON_THREAD();
    return egress->traffic;
}

void egress_process_flush_log(struct egress_process *egress, loop_function *done, void *context)
{
    LOOP_ASSERT_ON_THREAD();
    order(egress, &(struct egress_message){.type = EGRESS_FLUSH_LOG}, done, context);
}

json_t *egress_process_log(const struct egress_process *egress, int64_t since)
{
    return egress_log_list(egress->log, since);
}

const char *egress_process_log_problem(const struct egress_process *egress)
{
    LOOP_ASSERT_ON_THREAD();
    return egress_log_problem(egress->log);
}
