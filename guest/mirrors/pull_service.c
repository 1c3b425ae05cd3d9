#include "guest/mirrors/pull_service.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>

#include "common/digest.h"
#include "common/loop/loop.h"
#include "common/loop/relay.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/protocol/channel.h"
#include "common/protocol/image_mirror.h"
#include "common/text.h"
#include "guest/channel.h"
#include "guest/command.h"
#include "guest/mirrors/mirror_config.h"

#define SETTINGS_FOLDER "/run/yard/mirrors"

enum {
    NAME_LENGTH = 16,
    LOOK_MS = 20,
    START_MS = 60000,
    ANSWER_LIMIT = 4096,
};

static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;

/* Each request puts the service's end off, so one that has just answered takes another. */
static bool answers(const char *socket)
{
    static const char ping[] = "GET /_ping HTTP/1.0\r\n\r\n";
    AUTO_CLOSE int fd = io_connect(socket, IO_BLOCKING);
    if (fd < 0 || io_write(fd, ping, sizeof(ping) - 1) < 0)
        return false;
    AUTO_BUFFER struct buffer answer = {0};
    struct error ignored;
    return io_read_all(fd, ANSWER_LIMIT, &answer, NULL, START_MS, &ignored) == 0 && answer.length;
}

struct cache_question {
    const char *target;
    int fd;
};

static void open_cache(void *context)
{
    struct cache_question *question = context;
    struct stream *stream = channel_open(question->target);
    question->fd = stream ? relay_to_socket(stream) : -1;
}

/* It does not if it is off, or if it cannot or may not reach the registry. */
static bool cache_serves(const char *registry)
{
    static const char ping[] = "GET /v2/ HTTP/1.1\r\n\r\n";
    AUTO_FREE char *mirror = image_mirror_of_registry(registry);
    struct endpoint endpoint;
    if (!mirror || !image_mirror_parse(mirror, &endpoint))
        return false;
    AUTO_FREE char *place = endpoint_target(TRANSPORT_TCP, endpoint.host, endpoint.port);
    AUTO_FREE char *target = text_format(CHANNEL_IMAGE_CACHE "%s", place);
    struct cache_question question = {.target = target};
    loop_call(open_cache, &question);
    AUTO_CLOSE int fd = question.fd;
    if (fd < 0 || io_write(fd, ping, sizeof(ping) - 1) < 0)
        return false;
    AUTO_BUFFER struct buffer answer = {0};
    struct error ignored;
    /* The first byte is the outcome. A reply follows it only if all is well. */
    while (answer.length < 2)
        if (io_read_some(fd, &answer, NULL, START_MS, &ignored) <= 0)
            return false;
    return true;
}

static void reap(void *context)
{
    AUTO_FREE struct command *command = context;
    command_reap(command);
    command_free(command);
}

static bool await_service(const struct command *command, const char *socket)
{
    const int64_t deadline = clock_now() + START_MS;
    struct error ignored;
    while (!answers(socket))
        if (task_wait(NULL, command->handle, POLLIN, LOOK_MS, &ignored) || clock_now() > deadline)
            return false;
    return true;
}

static bool start(const char *name, const char *settings, const char *socket)
{
    struct error ignored;
    AUTO_FREE char *path = text_format(SETTINGS_FOLDER "/%s.conf", name);
    if (file_make_folders(SETTINGS_FOLDER, 0755, &ignored) < 0)
        return false;
    if (file_write(path, settings, 0644, &ignored) < 0)
        return false;
    struct command *command = memory_new(sizeof(*command));
    *command = (struct command)COMMAND_EMPTY;
    text_list_add(&command->arguments, GUEST_SCRIPTS "/pull-service");
    text_list_add(&command->arguments, socket);
    text_list_add_format(&command->variables, MIRROR_CONFIG_VARIABLE "=%s", path);
    if (command_start(command, 0, &ignored) < 0) {
        command_free(command);
        free(command);
        return false;
    }
    const bool runs = await_service(command, socket);
    loop_job(reap, NULL, command);
    return runs;
}

int pull_service_connect(const char *registry)
{
    AUTO_TEXT_LIST struct text_list registries = {0};
    text_list_add(&registries, registry);
    AUTO_FREE char *settings = mirror_config_for(&registries);
    if (!settings || !cache_serves(registry))
        return -1;
    const struct digest_text name = digest_of_text(registry, NAME_LENGTH);
    AUTO_FREE char *socket = text_format(GUEST_RUNTIME "/yard-pull-%s.sock", name.text);
    pthread_mutex_lock(&starting);
    const bool runs = answers(socket) || start(name.text, settings, socket);
    pthread_mutex_unlock(&starting);
    return runs ? io_connect(socket, IO_NONBLOCKING) : -1;
}
