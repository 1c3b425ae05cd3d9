#include "cli/ui/relay.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/client/client.h"
#include "cli/client/suspension.h"
#include "cli/secrets.h"
#include "cli/ui/permitted.h"
#include "common/os/file.h"
#include "common/places.h"
#include "common/protocol/control.h"
#include "common/text.h"

struct relay {
    int yardd; /* -1 after a failure */
    int browser;
    struct buffer failure;
};

/* `yard daemon stop` removes the socket, and the page leaves it at that. A crash does not. */
static bool was_yardd_stopped(void)
{
    struct places places;
    struct error ignored;
    AUTO_FREE char *socket =
        places_open(&places, &ignored) == 0 ? places_control_socket(&places) : NULL;
    places_free(&places);
    return socket && !file_exists(socket);
}

static int send_request(struct relay *relay, json_t *request, struct error *error)
{
    if (permitted_check(request, error) < 0)
        return -1;
    const char *operation = json_text(request, "op");
    const struct client client = {
        .never_starts = !text_equal(operation, "daemon") && was_yardd_stopped(),
        .wants_progress = true,
    };
    /* Before the connection is made, since a password manager may keep the user for long. */
    const bool starts_vm = text_equal(operation, "up") && !client.never_starts;
    if (starts_vm && secrets_supply_for(json_text(request, "id"), SECRETS_ANEW, error) < 0)
        return -1;
    relay->yardd = client_connect(&client, error);
    if (relay->yardd < 0)
        return -1;
    return client_send(&client, relay->yardd, operation, json_incref(request), error);
}

static void end_with(struct relay *relay, const struct error *error)
{
    json_auto_t *message = control_from_error(error);
    control_put(&relay->failure, message);
    if (relay->yardd >= 0)
        close(memory_take_fd(&relay->yardd));
}

struct relay *relay_open(const struct buffer *request, int browser)
{
    struct relay *relay = memory_new(sizeof(*relay));
    *relay = (struct relay){.yardd = -1, .browser = browser};
    json_auto_t *message = json_loadb(buffer_text(request), request->length, 0, NULL);
    struct error error;
    if (send_request(relay, message, &error) < 0)
        end_with(relay, &error);
    return relay;
}

/* A browser sends nothing while it waits for an answer, so any news from it is its leaving. */
static bool await_yardd(struct relay *relay)
{
    for (;;) {
        struct pollfd ends[] = {{relay->yardd, POLLIN, 0}, {relay->browser, POLLIN, 0}};
        if (poll(ends, COUNT_OF(ends), SUSPENSION_LOOK_MS) > 0)
            return !ends[1].revents;
        struct error error;
        if (suspension_check(relay->yardd, &error) < 0) {
            end_with(relay, &error);
            return false;
        }
    }
}

size_t relay_read(struct relay *relay, char *into, size_t room)
{
    if (relay->yardd >= 0 && await_yardd(relay)) {
        const ssize_t count = read(relay->yardd, into, room);
        return count > 0 ? (size_t)count : 0;
    }
    const size_t count = relay->failure.length < room ? relay->failure.length : room;
    memcpy(into, buffer_text(&relay->failure), count);
    buffer_drop(&relay->failure, count);
    return count;
}

void relay_free(struct relay *relay)
{
    memory_close_at(&relay->yardd);
    buffer_free(&relay->failure);
    free(relay);
}
