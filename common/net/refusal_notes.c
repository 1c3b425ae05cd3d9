#include "common/net/refusal_notes.h"

#include "common/buffer.h"
#include "common/net/endpoint.h"

enum {
    NOTE_LIMIT = 5
};

/* The usual ports go without saying, as in a URL. */
static void add_destination(struct buffer *note, const json_t *entry)
{
    const char *host = json_text(entry, "host");
    const uint16_t port = (uint16_t)json_count(entry, "port");
    if (port == 0 || port == 80 || port == 443) {
        buffer_add_text(note, host);
        return;
    }
    AUTO_FREE char *destination = endpoint_host_and_port(host, port);
    buffer_add_text(note, destination);
}

/* The command comes last, so that it can be copied up to the end of the line. Caller frees. */
static char *describe(const json_t *entry)
{
    const char *command = json_text(entry, "command"), *advice = json_text(entry, "advice");
    struct buffer note = {0};
    buffer_add_text(&note, json_flag(entry, "obstacle") ? "the VM had trouble reaching "
                                                        : "yard refused ");
    add_destination(&note, entry);
    buffer_printf(&note, " (%s)", json_text(entry, "reason"));
    if (json_flag(entry, "allowed_now"))
        buffer_add_text(&note, ", but allows it now");
    if (*advice)
        buffer_printf(&note, "; %s", advice);
    if (*command)
        buffer_printf(&note, "; to allow it: %s", command);
    return buffer_take(&note);
}

void refusal_notes_add(struct text_list *notes, const json_t *destinations)
{
    AUTO_TEXT_LIST struct text_list latest = {0};
    for (size_t i = json_array_size(destinations); i-- > 0;) {
        const json_t *entry = json_array_get(destinations, i);
        if (json_flag(entry, "allowed"))
            continue;
        if (latest.count == NOTE_LIMIT) {
            text_list_add(&latest, "yard refused more than these; `yard net` lists those of the "
                                   "project's VM, and `yard runs show` those of a run");
            break;
        }
        AUTO_FREE char *note = describe(entry);
        text_list_add_once(&latest, note);
    }
    text_list_add_all(notes, &latest);
}
