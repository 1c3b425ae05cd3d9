/*
 * The topic `usage`. While anyone follows it, one round after another covers the running VMs:
 *
 *   1. Each egress process is asked for its totals, and has a moment to answer.
 *   2. One thread has the backends measure all the VMs.
 *   3. Each VM's rates are published, from these totals and those of the round before.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "backends/calls.h"
#include "backends/registry.h"
#include "common/os/clock.h"
#include "daemon/events/events.h"
#include "daemon/vm/internal.h"

enum {
    INTERVAL_MS = 2000,
    FIRST_INTERVAL_MS = 500,
    EGRESS_ANSWER_MS = 100,
};

/* The thread uses only the members after `vm`. */
struct measurement {
    struct vm *vm;
    struct project project;
    const struct vm_facts *facts;
    struct vm_usage_sample sample;
};

struct round {
    struct measurement *items;
    size_t count;
};

/* Both are NULL while nobody follows the topic. */
static struct timer *ask_timer, *measure_timer;
static bool is_first_round, is_measuring;

static bool is_followed(const struct vm *vm)
{
    return vm->state == STATE_RUNNING && events_are_wanted_of(TOPIC_USAGE, &vm->project);
}

static void ask_egress(struct vm *vm, void *context)
{
    (void)context;
    if (is_followed(vm))
        egress_process_ask_traffic(vm->connections->egress);
}

static void on_ask_due(void *context)
{
    timer_set(ask_timer, is_first_round ? FIRST_INTERVAL_MS : INTERVAL_MS);
    timer_set(measure_timer, EGRESS_ANSWER_MS);
    is_first_round = false;
    vm_table_each(ask_egress, context);
}

static void forget_sample(struct vm *vm, void *context)
{
    (void)context;
    vm->usage = (struct vm_usage_sample){0};
}

static void add_to_round(struct vm *vm, void *context)
{
    struct round *round = context;
    if (!is_followed(vm)) {
        forget_sample(vm, NULL);
        return;
    }
    vm->holders++;
    round->items = memory_resize(round->items, round->count + 1, sizeof(*round->items));
    round->items[round->count++] =
        (struct measurement){.vm = vm, .project = vm->project, .facts = vm_facts_hold(vm->facts)};
}

static void measure(void *context)
{
    const struct round *round = context;
    for (size_t i = 0; i < round->count; i++) {
        struct measurement *item = &round->items[i];
        const struct backend *backend = registry_for_plan(item->facts->plan);
        struct vm_address address;
        vm_address_of_project(&address, &item->project, backend, item->facts->ticket);
        backend_measure(backend, &address.vm, &item->sample.host);
        item->sample.time = clock_now();
    }
}

/* A total falls when its process has been replaced. One from an egress process may be a lie. */
static uint64_t per_second(uint64_t before, uint64_t after, int64_t milliseconds)
{
    if (after < before || milliseconds <= 0)
        return 0;
    return MIN(after - before, UINT64_C(1) << 50) * 1000 / (uint64_t)milliseconds;
}

static json_t *cores_between(const struct vm_usage_sample *before,
                             const struct vm_usage_sample *after)
{
    if (!after->host.knows_cpu)
        return json_null();
    const uint64_t microseconds = per_second(
        before->host.cpu_microseconds, after->host.cpu_microseconds, after->time - before->time);
    return json_real((double)microseconds / 1e6);
}

static void publish(const struct vm *vm, const struct vm_usage_sample *after)
{
    const struct egress_traffic *from = &vm->usage.traffic, *to = &after->traffic;
    const int64_t span = from->time ? to->time - from->time : 0;
    const json_int_t sent = (json_int_t)per_second(from->sent, to->sent, span);
    const json_int_t received = (json_int_t)per_second(from->received, to->received, span);
    const bool has_egress = backend_can(registry_for_plan(vm->facts->plan), CAPABILITY_HOST_EGRESS);
    json_t *data = json_object();
    json_object_set_new(data, "cpu", cores_between(&vm->usage, after));
    json_object_set_new(data, "memory", json_integer((json_int_t)after->host.memory));
    json_object_set_new(data, "sent", has_egress ? json_integer(sent) : json_null());
    json_object_set_new(data, "received", has_egress ? json_integer(received) : json_null());
    events_publish(TOPIC_USAGE, &vm->project, data);
}

static void conclude(struct measurement *item)
{
    struct vm *vm = item->vm;
    if (!is_followed(vm) || vm->facts != item->facts)
        return;
    item->sample.traffic = egress_process_traffic(vm->connections->egress);
    if (vm->usage.time)
        publish(vm, &item->sample);
    vm->usage = item->sample;
}

static void on_measured(void *context)
{
    struct round *round = context;
    for (size_t i = 0; i < round->count; i++) {
        conclude(&round->items[i]);
        vm_facts_release(round->items[i].facts);
        vm_table_release(round->items[i].vm);
    }
    free(round->items);
    free(round);
    is_measuring = false;
}

static void on_measure_due(void *context)
{
    (void)context;
    if (is_measuring)
        return;
    struct round *round = memory_new(sizeof(*round));
    vm_table_each(add_to_round, round);
    is_measuring = true;
    loop_job(measure, on_measured, round);
}

void vm_usage_review(void)
{
    LOOP_ASSERT_ON_THREAD();
    const bool is_wanted = events_are_wanted(TOPIC_USAGE);
    if (is_wanted && !ask_timer) {
        ask_timer = timer_new(on_ask_due, NULL);
        measure_timer = timer_new(on_measure_due, NULL);
        is_first_round = true;
        timer_set(ask_timer, 0);
    } else if (!is_wanted && ask_timer) {
        timer_free(ask_timer);
        timer_free(measure_timer);
        ask_timer = NULL;
        measure_timer = NULL;
        vm_table_each(forget_sample, NULL);
    }
}
