#include "guest/calls.h"

#include <stdlib.h>

#include "common/loop/exchange.h"
#include "common/loop/loop.h"
#include "common/protocol/channel.h"
#include "common/protocol/control.h"
#include "common/text.h"
#include "common/units.h"
#include "guest/authority_call.h"
#include "guest/call_function.h"
#include "guest/call_steps.h"
#include "guest/net/firewall.h"
#include "guest/net/listeners.h"
#include "guest/share/shares.h"
#include "guest/ssh_agent.h"
#include "guest/system/activity.h"
#include "guest/system/disk.h"
#include "guest/system/engine.h"
#include "guest/system/files.h"
#include "guest/system/freeze.h"
#include "guest/system/identity.h"
#include "guest/system/shortages.h"
#include "guest/system/storage.h"

struct entry {
    const char *name;
    call_function *function;
    bool blocks;
};

/* clang-format off */
static const struct entry entries[] = {
    {"activity", activity_report, true},
    {CHANNEL_AUTHORITY, authority_call_set, true},
    {"clock", identity_set_clock, false},
    {"disk-close", disk_close, true},
    {"disk-grow", disk_grow, true},
    {"disk-open", disk_open, true},
    {"disk-freeze", freeze_set, true},
    {"engine-park", engine_park, true},
    {"engine-release", engine_release, true},
    {"exists", files_exist, true},
    {"files", files_write, true},
    {"firewall", firewall_load, true},
    {"identity", identity_set, false},
    {"listeners", listeners_report, false},
    {"resume-containers", engine_resume_containers, false},
    {"scarcity", shortages_report, false},
    {"shares", shares_mount, true},
    {"ssh-agent", ssh_agent_offer, false},
    {CHANNEL_STORAGE_CHECK, storage_check, true},
};
/* clang-format on */

struct call {
    const struct entry *entry;
    struct stream *stream;
    json_t *request, *result;
};

static void perform(void *context)
{
    struct call *call = context;
    struct error error;
    call->result = json_object();
    call_steps_begin();
    if (call->entry->function(call->request, call->result, &error) < 0)
        json_object_set_new(call->result, "error", json_printable(error.message));
    call_steps_add(call->result, call->entry->name);
}

static void answer(void *context)
{
    struct call *call = context;
    AUTO_BUFFER struct buffer reply = {0};
    control_put(&reply, call->result);
    stream_write(call->stream, reply.data, reply.length);
    stream_release(call->stream);
    json_decref(call->request);
    json_decref(call->result);
    free(call);
}

static void on_request(void *context, struct stream *stream, const struct buffer *content)
{
    json_t *request = content ? json_loads(buffer_text(content), 0, NULL) : NULL;
    if (!request) {
        stream_close(stream);
        return;
    }
    struct call *call = memory_new(sizeof(*call));
    *call = (struct call){.entry = context, .stream = stream, .request = request};
    if (call->entry->blocks) {
        loop_job(perform, answer, call);
    } else {
        perform(call);
        answer(call);
    }
}

void calls_serve(struct stream *stream, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (text_equal(name, entries[i].name)) {
            exchange_read(stream, 8 * MIB, 60000, on_request, (void *)&entries[i]);
            return;
        }
    }
    stream_close(stream);
}
