/* The way from a request's thread onto the loop and back. */
#include "daemon/vm/vm.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "common/loop/relay.h"
#include "common/text.h"
#include "daemon/vm/internal.h"

struct vm_call {
    struct vm *vm;
    const struct project *project;
    json_t *plan, *grants, *settings, *facts, *result;
    int64_t since;
    bool sleeping;
    uint16_t port;
    int fd;
};

static void acquire(void *context)
{
    struct vm_call *call = context;
    call->vm = table_acquire(call->project);
}

struct vm *vm_acquire(const struct project *project)
{
    struct vm_call call = {.project = project};
    loop_call(acquire, &call);
    return call.vm;
}

static void release(void *vm)
{
    table_release(vm);
}

void vm_release_at(struct vm **vm)
{
    if (*vm)
        loop_post(release, *vm);
}

static void configure(void *context)
{
    const struct vm_call *call = context;
    struct vm *vm = call->vm;
    json_replace(&vm->plan, call->plan ? call->plan : vm->plan);
    json_replace(&vm->grants, call->grants ? call->grants : vm->grants);
    json_replace(&vm->settings, call->settings ? call->settings : vm->settings);
    egress_configure(vm->egress, vm->plan, vm->grants, vm->settings);
    if (vm->state == STATE_RUNNING)
        forwards_configure(vm->forwards, vm->plan);
}

void vm_configure(struct vm *vm, json_t *plan, json_t *grants, json_t *settings)
{
    loop_call(configure,
              &(struct vm_call){.vm = vm, .plan = plan, .grants = grants, .settings = settings});
}

/* News waits in a queue, and is dropped if the waiting thread falls far behind. */
enum {
    NEWS_LIMIT = 1000
};

struct pursuit {
    struct vm *vm;
    enum vm_goal goal;
    const char *subject;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    json_t *news;
    bool done;
    int result;
    struct error *error;
};

static void on_news(void *context, enum task_news news, const char *text)
{
    struct pursuit *pursuit = context;
    pthread_mutex_lock(&pursuit->lock);
    if (json_array_size(pursuit->news) < NEWS_LIMIT)
        json_array_append_new(
            pursuit->news, json_pack("{si so}", "kind", news, "text", json_string_nocheck(text)));
    pthread_cond_signal(&pursuit->changed);
    pthread_mutex_unlock(&pursuit->lock);
}

static void on_done(void *context, const struct error *error)
{
    struct pursuit *pursuit = context;
    pthread_mutex_lock(&pursuit->lock);
    pursuit->result = error ? -1 : 0;
    if (error)
        *pursuit->error = *error;
    pursuit->done = true;
    pthread_cond_signal(&pursuit->changed);
    pthread_mutex_unlock(&pursuit->lock);
}

/* NULL once the order is done and all its news is told. */
static json_t *next_news(struct pursuit *pursuit)
{
    pthread_mutex_lock(&pursuit->lock);
    while (!pursuit->done && !json_array_size(pursuit->news))
        pthread_cond_wait(&pursuit->changed, &pursuit->lock);
    json_t *item = json_incref(json_array_get(pursuit->news, 0));
    json_array_remove(pursuit->news, 0);
    pthread_mutex_unlock(&pursuit->lock);
    return item;
}

static void pursue(void *context)
{
    struct pursuit *pursuit = context;
    states_order(pursuit->vm, &(struct order){.goal = pursuit->goal,
                                              .subject = pursuit->subject,
                                              .news = on_news,
                                              .done = on_done,
                                              .context = pursuit});
}

int vm_pursue(struct vm *vm, enum vm_goal goal, const struct task *task, struct error *error)
{
    return vm_pursue_for(vm, goal, NULL, task, error);
}

int vm_pursue_for(struct vm *vm, enum vm_goal goal, const char *subject, const struct task *task,
                  struct error *error)
{
    json_auto_t *news = json_array();
    struct pursuit pursuit = {.vm = vm,
                              .goal = goal,
                              .subject = subject,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER,
                              .news = news,
                              .error = error};
    loop_call(pursue, &pursuit);
    for (json_t *item; (item = next_news(&pursuit)); json_decref(item))
        task_report(task, (enum task_news)json_count(item, "kind"), "%s", json_text(item, "text"));
    return pursuit.result;
}

static void resume(void *context)
{
    const struct vm_call *call = context;
    struct vm *vm = call->vm;
    struct error error;
    if (!call->sleeping) {
        json_replace(&vm->facts, call->facts);
        states_order(vm, &(struct order){.goal = call->facts ? VM_ADOPT : VM_STOP});
    } else if (socket_open(vm, &error) == 0) {
        states_enter(vm, STATE_SLEEPING, "idle; the next connection wakes it");
    }
}

void vm_resume(struct vm *vm, json_t *facts, bool sleeping)
{
    loop_call(resume, &(struct vm_call){.vm = vm, .facts = facts, .sleeping = sleeping});
}

static void describe(void *context)
{
    struct vm_call *call = context;
    const struct vm *vm = call->vm;
    const json_t *started_with = json_at(vm->facts, "plan");
    const bool live = backend_can(backend_of(started_with), BACKEND_HOST_EGRESS);
    call->result =
        json_pack("{ss sO? so sO? sO? sO? so}", "state", states_name(vm->state), "backend",
                  json_at(vm->plan, "backend"), "reason", json_printable(vm->reason), "facts",
                  vm->facts, "firewall", vm->firewall, "network_mode",
                  json_at(live || !started_with ? vm->plan : started_with, "network.reach"),
                  "ports", forwards_list(vm->forwards));
}

json_t *vm_describe(struct vm *vm)
{
    struct vm_call call = {.vm = vm};
    loop_call(describe, &call);
    return call.result;
}

static void list_net(void *context)
{
    struct vm_call *call = context;
    call->result = netlog_list(egress_log(call->vm->egress), call->since);
}

json_t *vm_net_log(struct vm *vm, int64_t since)
{
    struct vm_call call = {.vm = vm, .since = since};
    loop_call(list_net, &call);
    return call.result;
}

static void open_control_port(void *context)
{
    const struct vm_call *call = context;
    egress_open_control_port(call->vm->egress, call->port);
}

void vm_open_control_port(struct vm *vm, uint16_t port)
{
    loop_call(open_control_port, &(struct vm_call){.vm = vm, .port = port});
}

struct guest vm_guest(struct vm *vm, const struct task *task, int timeout_ms)
{
    return (struct guest){vm->agent, task, timeout_ms};
}

static void on_session_closed(void *vm)
{
    table_note_connection(vm, false);
}

static void attach_session(void *context)
{
    const struct vm_call *call = context;
    struct stream *client = stream_from_fd(call->fd),
                  *session = agent_connection_open(call->vm->agent, "session");
    if (!session) {
        stream_close(client);
        return;
    }
    table_note_connection(call->vm, true);
    relay_start(client, session, &(struct relay_hooks){.closed = on_session_closed}, call->vm);
}

void vm_attach_session(struct vm *vm, int fd)
{
    loop_call(attach_session, &(struct vm_call){.vm = vm, .fd = fd});
}
