#include "guest/system/power_button.h"

#include <fcntl.h>
#include <linux/input.h>
#include <sys/reboot.h>
#include <unistd.h>

#include "common/log.h"
#include "common/loop/exchange.h"
#include "common/loop/loop.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "guest/channel.h"
#include "guest/system/activity.h"
#include "guest/system/freeze.h"

enum {
    CONTAINERS_MS = 60000,
    DAEMON_ANSWER_MS = 5000
};

struct button {
    struct watch *watch;
};

static bool pressed;

static void stop_containers(void)
{
    static const char script[] = GUEST_SCRIPTS "/stop-containers";
    static const char *const environment[] = {"HOME=" GUEST_HOME, "XDG_RUNTIME_DIR=" GUEST_RUNTIME,
                                              "PATH=/usr/sbin:/usr/bin", NULL};
    const struct program program = {.arguments = PROGRAM_ARGUMENTS("setpriv", "--reuid", GUEST_USER,
                                                                   "--regid", GUEST_USER,
                                                                   "--init-groups", script),
                                    .environment = (char *const *)environment,
                                    .timeout_ms = CONTAINERS_MS};
    struct error error;
    if (program_run(&program, NULL, &error) < 0)
        log_line("not every container stopped: %s", error.message);
}

/* The steps of a stop by yardd. */
static void wind_down(void *context)
{
    (void)context;
    struct error error;
    json_auto_t *request = json_pack("{sb sb}", "hang_up", true, "frozen", true);
    json_auto_t *activity = json_object();
    activity_report(request, activity, &error);
    if (json_flag(activity, "containers"))
        stop_containers();
    if (freeze_set(request, NULL, &error) < 0)
        log_line("%s", error.message);
}

static void power_off(void *context, struct stream *stream, const struct buffer *answer)
{
    (void)context, (void)stream, (void)answer;
    reboot(RB_POWER_OFF);
}

/* So that yardd does not take the end for a crash. It closes the stream once it has heard. */
static void tell_daemon(void *context)
{
    struct stream *stream = channel_open(CHANNEL_POWER_OFF);
    if (stream)
        exchange_read(stream, 1, DAEMON_ANSWER_MS, power_off, context);
    else
        power_off(context, NULL, NULL);
}

static void on_input(void *context)
{
    const struct button *button = context;
    struct input_event event;
    while (read(watch_fd(button->watch), &event, sizeof(event)) == sizeof(event)) {
        if (event.type == EV_KEY && event.code == KEY_POWER && !pressed) {
            pressed = true;
            loop_job(wind_down, tell_daemon, NULL);
        }
    }
}

static int watch_device(void *context, const char *folder, const char *name)
{
    (void)context;
    AUTO_FREE char *path = path_join(folder, name);
    const int fd = text_starts(name, "event") ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd >= 0) {
        struct button *button = memory_new(sizeof(*button));
        button->watch = watch_new(fd, on_input, button);
    }
    return 0;
}

void power_button_start(void)
{
    file_each("/dev/input", watch_device, NULL);
}
