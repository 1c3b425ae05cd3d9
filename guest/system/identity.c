#include "guest/system/identity.h"

#include <fcntl.h>
#include <linux/random.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/system.h"
#include "common/text.h"

enum {
    TOLERATED_DRIFT_MS = 1000
};

static int set_time(int64_t milliseconds, struct error *error)
{
    const struct timespec now = {.tv_sec = milliseconds / 1000,
                                 .tv_nsec = milliseconds % 1000 * 1000000};
    return clock_settime(CLOCK_REALTIME, &now) < 0 ? error_errno(error, "cannot set the clock") : 0;
}

int identity_set_clock(const json_t *request, json_t *result, struct error *error)
{
    (void)result;
    const int64_t time = (int64_t)json_count(request, "time");
    return llabs(time - clock_wall()) > TOLERATED_DRIFT_MS ? set_time(time, error) : 0;
}

/* Without the reseed, every clone would go on with the template's random stream for a while. */
static int add_entropy(const char *hex, struct error *error)
{
    const size_t length = strlen(hex);
    AUTO_FREE struct rand_pool_info *pool = memory_new(sizeof(*pool) + length + 1);
    pool->entropy_count = (int)length * 4;
    pool->buf_size = (int)length;
    memcpy(pool->buf, hex, length + 1);
    AUTO_CLOSE int fd = open("/dev/urandom", O_WRONLY | O_CLOEXEC);
    if (ioctl(fd, RNDADDENTROPY, pool) < 0 || ioctl(fd, RNDRESEEDCRNG) < 0)
        return error_errno(error, "cannot seed the random generator");
    return 0;
}

/* What the CPU says runs it: "KVMKVMKVM", or "TCGTCGTCGTCG" under emulation. */
static json_t *hypervisor_signature(void)
{
    uint32_t words[5] = {0};
#ifdef __x86_64__
    __cpuid(0x40000000, words[0], words[1], words[2], words[3]);
#endif
    return json_printable((const char *)&words[1]);
}

int identity_set(const json_t *request, json_t *result, struct error *error)
{
    const char *name = json_text(request, "hostname");
    AUTO_FREE char *name_line = text_format("%s\n", name);
    AUTO_FREE char *id_line = text_format("%s\n", json_text(request, "machine_id"));
    AUTO_FREE char *hosts = text_format("127.0.0.1 localhost\n::1 localhost\n127.0.1.1 %s\n", name);
    if (set_time((int64_t)json_count(request, "time"), error) < 0)
        return -1;
    if (add_entropy(json_text(request, "entropy"), error) < 0)
        return -1;
    if (sethostname(name, strlen(name)) < 0)
        return error_errno(error, "cannot set the host name");
    if (file_write("/etc/hostname", name_line, 0644, error) < 0)
        return -1;
    if (file_write("/etc/hosts", hosts, 0644, error) < 0)
        return -1;
    /* Some clients try only the first address of a loopback name, and most servers are on IPv4. */
    if (file_write("/etc/gai.conf", "precedence ::ffff:0:0/96 100\n", 0644, error) < 0)
        return -1;
    if (file_write("/etc/machine-id", id_line, 0444, error) < 0)
        return -1;
    AUTO_FREE char *boot = system_boot_id();
    json_object_set_new(result, "boot_id", json_string(boot));
    json_object_set_new(result, "hypervisor", hypervisor_signature());
    return 0;
}
