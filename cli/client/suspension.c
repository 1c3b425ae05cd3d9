#include "cli/client/suspension.h"

#include "common/os/io.h"
#include "common/os/system.h"

enum {
    SAMPLES = 20,
    SAMPLE_MS = 50,
};

int suspension_check(int fd, struct error *error)
{
    const pid_t pid = io_peer_pid(fd);
    for (int i = 0; i < SAMPLES; i++) {
        if (!system_process_is_suspended(pid))
            return 0;
        task_sleep(NULL, SAMPLE_MS, error);
    }
    error_fail(error, "yardd (pid %d) is suspended, by a signal or a debugger, and cannot answer",
               pid);
    return error_hint(error, "let it go on with `kill -CONT %d`, or end it with `yard daemon stop`",
                      pid);
}
