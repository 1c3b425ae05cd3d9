/* A libFuzzer target for each parser. FUZZ_TARGET picks one; `make fuzz` runs them all. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/loop/loop.h"
#include "common/loop/mux.h"
#include "common/protocol/control.h"
#include "common/protocol/session.h"
#include "common/text.h"
#include "egress/guest_port.h"
#include "egress/net/client_hello.h"
#include "tests/unit/broker_properties.h"
#include "tests/unit/share_properties.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool fuzz_control(const struct buffer *input)
{
    AUTO_BUFFER struct buffer lines = {0};
    AUTO_BUFFER struct buffer frames = {0};
    struct session_frame frame;
    struct error error;
    buffer_add(&lines, input->data, input->length);
    buffer_add(&frames, input->data, input->length);
    for (json_t *message; control_take(&lines, &message, &error) > 0; json_decref(message))
        control_to_error(message, &error);
    while (session_peek(&frames, &frame, &error) > 0)
        session_drop(&frames, &frame);
    return true;
}

static bool fuzz_server_name(const struct buffer *input)
{
    struct client_hello hello;
    return client_hello_read(input, &hello) != CLIENT_HELLO_NAMED ||
           text_is_plain(hello.name, "-_.:");
}

static void on_lost(void *context, const char *reason)
{
    mux_free(*(struct mux **)context);
    *(struct mux **)context = NULL;
}

/* No rules are ever set, so it refuses everything and dials nothing. */
static void on_opened(void *context, struct stream *stream, const char *target)
{
    guest_port_serve(stream, target);
}

static bool fuzz_channel(const struct buffer *input)
{
    static const struct mux_handler handler = {on_opened, on_lost};
    static const char preface[] = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0";
    AUTO_BUFFER struct buffer bytes = {0};
    int ends[2];
    static bool prepared;
    if (!prepared) {
        signal(SIGPIPE, SIG_IGN);
        loop_open();
        prepared = true;
    }
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
        return false;
    buffer_add(&bytes, preface, sizeof(preface) - 1);
    buffer_add(&bytes, input->data, input->length);
    struct mux *mux = mux_new(stream_from_fd(ends[0]), &bytes, 16, &handler, &mux);
    close(ends[1]);
    while (mux)
        uv_run(loop_get(), UV_RUN_NOWAIT);
    uv_run(loop_get(), UV_RUN_NOWAIT);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        property *holds;
    } targets[] = {
        {"config", property_config},
        {"control", fuzz_control},
        {"channel", fuzz_channel},
        {"http", property_inspector},
        {"dns", property_dns},
        {"tls", fuzz_server_name},
        {"audit", property_audit_seal},
        {"rule", property_rule},
        {"egress", property_egress_report},
        {"session", property_build_session},
        {"share", property_share_requests},
        {"ring", property_share_ring},
        {"git", property_git_files},
        {"pull", property_cache_request},
        {"challenge", property_cache_challenge},
        {"broker1", property_broker_http1},
        {"broker2", property_broker_http2},
        {"response", property_broker_response},
        {"path", property_broker_path},
    };
    AUTO_BUFFER struct buffer input = {0};
    buffer_add(&input, data, size);
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (text_equal(getenv("FUZZ_TARGET"), targets[i].name) && targets[i].holds(&input))
            return 0;
    abort();
}
