#include "cli/client.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/output.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/os/process.h"
#include "common/os/program.h"
#include "common/os/system.h"
#include "common/os/systemd.h"
#include "common/places.h"
#include "common/protocol/control.h"
#include "common/text.h"
#include "common/units.h"

enum {
    ATTEMPTS = 3,
    /* Only for a yardd that lives and does not listen, as while a slow host loads it. */
    START_MS = 200000,
    RETRY_MS = 2,
    RESPAWN_MS = 200
};

static int spawn_daemon(const struct places *places, const char *log, struct error *error)
{
    AUTO_FREE char *program = places_program("yardd");
    AUTO_FREE char *older = text_format("%s.1", log);
    AUTO_FREE char *tail = file_tail(log, 2 * MIB);
    if (strlen(tail) > MIB)
        rename(log, older);
    /* yardd starts in /, so a relative YARD_HOME must be spelled out. */
    const char *home = getenv("YARD_HOME");
    if (home && *home)
        setenv("YARD_HOME", places->state, 1);
    AUTO_FREE char *keeper = places_program("yard-keeper");
    const char *const *kept = PROGRAM_ARGUMENTS(keeper, "launch", program);
    const char *const *alone = PROGRAM_ARGUMENTS(program);
    const struct program daemon = {.arguments = systemd_runs() ? kept : alone};
    return program_detach(&daemon, log, -1, NULL, error);
}

/* Connect, lock, connect again, and only then start one. One that is just leaving gets time to. */
static int start_daemon(const struct places *places, const char *socket, struct error *error)
{
    AUTO_FREE char *lock_path = path_join(places->state, "start.lock");
    AUTO_FREE char *log = path_join(places->state, "yardd.log");
    AUTO_CLOSE int lock = file_lock(lock_path, NULL, NULL, error);
    AUTO_CLOSE int daemon = -1;
    if (lock < 0)
        return -1;
    unsigned spawned = 0;
    for (const int64_t deadline = clock_now() + START_MS; clock_now() < deadline && spawned < 30;) {
        const int fd = io_connect(socket, IO_BLOCKING);
        if (fd >= 0)
            return fd;
        if (process_has_ended(daemon)) {
            task_sleep(NULL, spawned++ ? RESPAWN_MS : 0, error);
            memory_close_at(&daemon);
            daemon = spawn_daemon(places, log, error);
        }
        task_sleep(NULL, RETRY_MS, error);
    }
    AUTO_FREE char *said = file_tail(log, 300);
    if (daemon < 0 && !*said)
        return -1;
    error_fail(error, "yardd did not start");
    return program_quote(error, said);
}

int client_connect(bool start, struct error *error)
{
    struct places places;
    int fd = -1;
    if (places_open(&places, error) == 0) {
        AUTO_FREE char *socket = places_control_socket(&places);
        fd = io_connect(socket, IO_BLOCKING);
        if (fd < 0)
            fd = start ? start_daemon(&places, socket, error)
                       : error_fail(error, "yardd is not running");
    }
    places_free(&places);
    return fd;
}

/* yardd outlives the shell that started it, so each request brings these along. */
static json_t *gather_settings(void)
{
    static const char *const patterns[] = {
        "YARD_*",
        "PATH",
        "HOME",
        "USER",
        "TMPDIR",
        "XDG_*_HOME",
        "XDG_RUNTIME_DIR",
        "LIMA_HOME",
        "CONTAINERS_CONF",
        "CONTAINERS_MACHINE_PROVIDER",
        "*_proxy",
        "*_PROXY",
        "SSH_AUTH_SOCK",
        "SSL_CERT_FILE",
        "GIT_CONFIG_GLOBAL",
        "DOCKER_CONFIG",
        "DOCKER_CONTEXT",
        "DOCKER_TLS_VERIFY",
        "CONTAINER_CONNECTION",
    };
    json_t *settings = json_object();
    for (char **entry = environ; *entry; entry++) {
        AUTO_FREE char *name = text_slice(*entry, strcspn(*entry, "="));
        for (size_t i = 0; i < COUNT_OF(patterns); i++)
            if (fnmatch(patterns[i], name, 0) == 0)
                json_object_set_new(settings, name, json_string(getenv(name)));
    }
    AUTO_FREE char *cache = places_cache(NULL);
    json_object_set_new(settings, "YARD_CACHE", json_string(cache));
    return settings;
}

/* Only a request that was never read is safe to send again. */
static int went_away(bool unread, struct error *error)
{
    error_set(error, unread ? ERROR_UNHEARD : ERROR_FAILED, "yardd went away");
    return error_hint(error, "run the command again; VMs and their data are not affected");
}

static int send_request(int fd, const char *operation, json_t *fields, struct error *error)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    json_auto_t *request = json_pack("{si ss so}", "version", CONTROL_VERSION, "op", operation,
                                     "settings", gather_settings());
    json_object_update(request, fields);
    json_decref(fields);
    /* Requests about all projects, or about one by its id, do without a folder. */
    if (json_object_set_new(request, "folder",
                            json_string(folder ? folder : "(a folder that no longer exists)")) < 0)
        json_object_set_new(request, "folder", json_printable(folder));
    AUTO_BUFFER struct buffer line = {0};
    control_put(&line, request);
    return send(fd, line.data, line.length, MSG_NOSIGNAL) < 0 ? went_away(errno == EPIPE, error)
                                                              : 0;
}

static int read_message(int fd, json_t **message, struct error *error)
{
    AUTO_BUFFER struct buffer input = {0};
    char block[16384];
    int found;
    while ((found = control_take(&input, message, error)) == 0) {
        ssize_t count = recv(fd, block, sizeof(block), MSG_PEEK);
        const char *end = count > 0 ? memchr(block, '\n', (size_t)count) : NULL;
        if (count > 0)
            count = recv(fd, block, (size_t)(end ? end - block + 1 : count), 0);
        if (count <= 0)
            return went_away(count < 0 && errno == ECONNRESET, error);
        buffer_add(&input, block, (size_t)count);
    }
    return found;
}

json_t *client_request(int fd, const char *operation, json_t *fields, struct error *error)
{
    if (send_request(fd, operation, fields, error) < 0)
        return NULL;
    for (;;) {
        json_auto_t *message = NULL;
        if (read_message(fd, &message, error) < 0)
            return NULL;
        const char *type = json_text(message, "type"), *text = json_text(message, "text");
        if (text_equal(type, "step")) {
            output_step("%s", text);
        } else if (text_equal(type, "detail")) {
            output_detail(text);
        } else if (text_equal(type, "notice")) {
            output_notice("%s", text);
        } else if (text_equal(type, "error")) {
            control_to_error(message, error);
            return NULL;
        } else if (text_equal(type, "result")) {
            output_end_progress();
            return json_incref(json_at(message, "result"));
        }
    }
}

/* A daemon that is dying still takes connections for a moment. */
json_t *client_open(const char *operation, json_t *fields, int *fd, struct error *error)
{
    json_auto_t *owned = fields;
    for (int attempt = 1;; attempt++) {
        *fd = client_connect(true, error);
        json_t *result = *fd < 0 ? NULL : client_request(*fd, operation, json_incref(owned), error);
        if (!result)
            memory_close_at(fd);
        if (result || error->code != ERROR_UNHEARD || attempt == ATTEMPTS)
            return result;
    }
}

json_t *client_call(const char *operation, json_t *fields, struct error *error)
{
    AUTO_CLOSE int fd = -1;
    return client_open(operation, fields, &fd, error);
}
