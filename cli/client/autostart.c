#include "cli/client/autostart.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/os/process.h"
#include "common/os/program.h"
#include "common/os/systemd.h"
#include "common/places.h"
#include "common/text.h"
#include "common/units.h"

enum {
    /* Only for a yardd that lives and does not listen, as while a slow host loads it. */
    START_MS = 200000,
    RETRY_MS = 2,
    RESPAWN_MS = 200,
    SPAWN_LIMIT = 30,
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
    return program_detach(&daemon, log, NULL, error);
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
    for (const int64_t deadline = clock_now() + START_MS;
         clock_now() < deadline && spawned < SPAWN_LIMIT;) {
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

static int connect_in(const struct places *places, bool start, struct error *error)
{
    AUTO_FREE char *socket = places_control_socket(places);
    const int fd = io_connect(socket, IO_BLOCKING);
    if (fd >= 0)
        return fd;
    if (!start)
        return error_fail(error, "yardd is not running");
    return start_daemon(places, socket, error);
}

int autostart_connect(bool start, struct error *error)
{
    struct places places;
    int fd = -1;
    if (places_open(&places, error) == 0)
        fd = connect_in(&places, start, error);
    places_free(&places);
    return fd;
}
