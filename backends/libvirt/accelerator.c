#include "backends/libvirt/accelerator.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "backends/libvirt/domain_xml.h"
#include "backends/libvirt/service.h"
#include "common/digest.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/host.h"
#include "common/os/program.h"
#include "common/os/system.h"
#include "common/places.h"
#include "common/text.h"

enum {
    MEMO_VERSION = 1,
    BOOT_TIMEOUT_MS = 30000,
    DOUBT_MS = 600000
};

/* A kernel with no disk gets as far as looking for one. A broken KVM leaves QEMU paused. */
#define BOOTED "Unable to mount root fs"
#define BROKEN "KVM internal error"

static void watch_boot(const struct task *task, const char *line)
{
    if (strstr(line, BROKEN) || strstr(line, "KVM: entry failed"))
        eventfd_write(*(const int *)task->context, 1);
}

/* A descriptor that is readable when either of these is. One that is -1 is left out. */
static int watch_either(int first, int second)
{
    const int either = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(either, EPOLL_CTL_ADD, first, &event);
    epoll_ctl(either, EPOLL_CTL_ADD, second, &event);
    return either;
}

/* Gives {works, certain}. A failure without KVM's own complaint may be a passing one. */
static json_t *try_boot(const char *qemu, const char *kernel, const struct task *caller)
{
    AUTO_CLOSE int verdict = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    AUTO_BUFFER struct buffer output = {0};
    AUTO_FREE char *options =
        text_format("console=%s panic=-1 quiet", host_architecture()->console);
    AUTO_FREE char *machine = text_format("%s%s", host_architecture()->machine,
                                          host_architecture()->x86 ? "" : ",gic-version=host");
    AUTO_CLOSE int cancel = watch_either(verdict, caller->cancel_fd);
    const struct task task = {.cancel_fd = cancel,
                              .context = &verdict,
                              .environment = caller->environment,
                              .deadline = caller->deadline};
    const struct program program = {
        .arguments = PROGRAM_ARGUMENTS(qemu, "-machine", machine, "-accel", "kvm", "-cpu", "host",
                                       "-m", "256", "-nodefaults", "-no-user-config", "-display",
                                       "none", "-serial", "stdio", "-no-reboot", "-kernel", kernel,
                                       "-append", options),
        .timeout_ms = BOOT_TIMEOUT_MS,
        .patient = true,
        .output = &output,
        .line = watch_boot,
    };
    struct error ignored;
    program_run(&program, &task, &ignored);
    const bool works = memmem(buffer_text(&output), output.length, BOOTED, strlen(BOOTED));
    eventfd_t complaints = 0;
    eventfd_read(verdict, &complaints);
    return json_pack("{sb sb}", "works", works, "certain", works || complaints);
}

/* A certain answer is kept until the host boots again, and any other for a few minutes. */
static bool runs_guests(const char *qemu, const char *kernel, const struct task *task)
{
    struct error ignored;
    AUTO_FREE char *cache = places_cache(task);
    AUTO_FREE char *path = text_format("%s/kvm.json", cache);
    AUTO_FREE char *boot = system_boot_id();
    json_auto_t *memo = NULL;
    json_read_stored(path, MEMO_VERSION, &memo, &ignored);
    const bool fresh =
        json_flag(memo, "certain") || clock_now() - (int64_t)json_count(memo, "time") < DOUBT_MS;
    if (fresh && text_equal(json_text(memo, "boot_id"), boot))
        return json_flag(memo, "works");
    task_report(task, TASK_STEP, "Trying KVM");
    json_auto_t *found = try_boot(qemu, kernel, task);
    /* A trial that was cut short says nothing about KVM. */
    if (task_sleep(task, 0, &ignored) < 0)
        return false;
    json_object_update_new(found,
                           json_pack("{ss sI}", "boot_id", boot, "time", (json_int_t)clock_now()));
    json_write_stored(path, MEMO_VERSION, found, &ignored);
    return json_flag(found, "works");
}

struct kvm_problem accelerator_find_problem(const char *qemu, const char *kernel,
                                            const struct task *task)
{
    const struct kvm_device device = kvm_device_look();
    if (device.opens && kernel && !runs_guests(qemu, kernel, task))
        return kvm_device_judge_broken(&device);
    return kvm_device_judge(&device);
}

static void add_cpu(struct digest *digest)
{
    AUTO_FREE char *text = file_text("/proc/cpuinfo");
    struct utsname system;
    uname(&system);
    digest_add_text(digest, system.release);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;)
        if (text_starts(line, "model") || text_starts(line, "flags") ||
            text_starts(line, "microcode") || text_starts(line, "Features") ||
            text_starts(line, "CPU "))
            digest_add_text(digest, line);
}

int accelerator_probe(enum accelerator wanted, const char *kernel, struct backend_host *host,
                      const struct task *task, struct error *error)
{
    AUTO_FREE char *qemu = service_find_qemu(task, error);
    if (!qemu)
        return -1;
    const struct kvm_problem problem = wanted == ACCELERATOR_TCG
                                           ? (struct kvm_problem){0}
                                           : accelerator_find_problem(qemu, kernel, task);
    if (task_sleep(task, 0, error) < 0)
        return -1;
    AUTO_FREE char *reason =
        *problem.detail ? text_format("%s (%s)", problem.detail, problem.fix) : text_copy("");
    if (*problem.detail && wanted == ACCELERATOR_KVM)
        return error_fail(error, "YARD_ACCEL is kvm, but %s", reason);
    host->accelerator =
        *problem.detail || wanted == ACCELERATOR_TCG ? ACCELERATOR_TCG : ACCELERATOR_KVM;
    text_store(host->reason, sizeof(host->reason), reason);

    /* A blank VM's XML stands for the virtual hardware that this yard gives a guest. */
    static const struct plan no_plan;
    const struct backend_boot no_files = {.architecture = host_architecture(),
                                          .accelerator = host->accelerator,
                                          .kernel = "",
                                          .initrd = "",
                                          .system_disk = "",
                                          .data_disk = ""};
    const struct backend_spec blank = {.vm.run_folder = "", .plan = &no_plan, .boot = &no_files};
    AUTO_FREE char *hardware = domain_xml(&blank, "", "");
    struct digest digest;
    digest_start(&digest);
    digest_add_text(&digest, hardware);
    if (host->accelerator == ACCELERATOR_KVM)
        add_cpu(&digest);
    if (digest_add_stamp(&digest, qemu, error) < 0)
        return -1;
    text_store(host->fingerprint, sizeof(host->fingerprint), digest_finish(&digest, 32).text);
    return 0;
}
