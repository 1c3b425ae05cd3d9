#include "guest/builder/worker.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "common/os/file.h"
#include "common/os/program.h"
#include "common/text.h"
#include "guest/builder/solve/workspace.h"

#define LABEL "org.mobyproject.buildkit.worker."
/* The agent's stand-in address for the host, as in containers.conf. */
#define HOST_GATEWAY "198.18.1.0"

enum {
    WORKER_ID = 1,
    WORKER_LABELS = 2,
    WORKER_PLATFORMS = 3,
    WORKER_VERSION = 5,
    PRUNE_FILTERS = 1,
    PRUNE_FIRST_LIMIT = 3,
    PRUNE_LAST_LIMIT = 6,
    USAGE_ID = 1,
    USAGE_SIZE = 4,
    USAGE_DESCRIPTION = 9,
    USAGE_TYPE = 10,
};

static const struct {
    const char *machine, *architecture;
} platforms[] = {
    {"x86_64", "amd64"},    {"aarch64", "arm64"},   {"arm", "arm"},     {"i386", "386"},
    {"riscv64", "riscv64"}, {"ppc64le", "ppc64le"}, {"s390x", "s390x"},
};

static void put_version(struct buffer *message, unsigned field)
{
    AUTO_BUFFER struct buffer version = {0};
    protobuf_put_text(&version, 1, "yard-builder");
    /* The release of BuildKit whose protocol this is. */
    protobuf_put_text(&version, 2, "v0.13.0");
    protobuf_put_message(message, field, &version);
}

static void put_platform(struct buffer *worker, const char *architecture)
{
    AUTO_BUFFER struct buffer platform = {0};
    protobuf_put_text(&platform, 1, architecture);
    protobuf_put_text(&platform, 2, "linux");
    protobuf_put_message(worker, WORKER_PLATFORMS, &platform);
}

int worker_list(struct grpc_call *call, struct bytes request, struct buffer *reply,
                struct error *error)
{
    (void)call, (void)request, (void)error;
    AUTO_BUFFER struct buffer worker = {0};
    protobuf_put_text(&worker, WORKER_ID, "yard");
    protobuf_put_pair(&worker, WORKER_LABELS, LABEL "moby.host-gateway-ip", HOST_GATEWAY);
    /* Without this one, clients refuse the outputs docker and oci before they ask. */
    protobuf_put_pair(&worker, WORKER_LABELS, LABEL "snapshotter", "podman");
    struct utsname system;
    uname(&system);
    for (size_t i = 0; i < COUNT_OF(platforms); i++)
        if (text_equal(system.machine, platforms[i].machine))
            put_platform(&worker, platforms[i].architecture);
    for (size_t i = 0; i < COUNT_OF(platforms); i++) {
        AUTO_FREE char *emulator =
            text_format("/proc/sys/fs/binfmt_misc/qemu-%s", platforms[i].machine);
        if (file_exists(emulator))
            put_platform(&worker, platforms[i].architecture);
    }
    put_version(&worker, WORKER_VERSION);
    protobuf_put_message(reply, 1, &worker);
    return 0;
}

int worker_info(struct grpc_call *call, struct bytes request, struct buffer *reply,
                struct error *error)
{
    (void)call, (void)request, (void)error;
    put_version(reply, 1);
    return 0;
}

/* The cache mounts are one record, or none. Their files belong to the containers' users. */
static int describe_cache(const char *folder, struct buffer *record, struct error *error)
{
    if (!file_exists(folder))
        return 0;
    AUTO_BUFFER struct buffer size = {0};
    const struct program measure = {
        .arguments = PROGRAM_ARGUMENTS("podman", "unshare", "du", "-sB1", folder), .answer = &size};
    if (program_run(&measure, NULL, error) < 0)
        return -1;
    protobuf_put_text(record, USAGE_ID, "cache-mounts");
    protobuf_put_number(record, USAGE_SIZE, strtoull(buffer_text(&size), NULL, 10));
    protobuf_put_text(record, USAGE_DESCRIPTION, "all of RUN --mount=type=cache");
    protobuf_put_text(record, USAGE_TYPE, "exec.cachemount");
    return 0;
}

int worker_disk_usage(struct grpc_call *call, struct bytes request, struct buffer *reply,
                      struct error *error)
{
    (void)call, (void)request;
    AUTO_FREE char *folder = workspace_cache_mounts();
    AUTO_BUFFER struct buffer record = {0};
    if (describe_cache(folder, &record, error) < 0)
        return -1;
    if (record.length > 0)
        protobuf_put_message(reply, 1, &record);
    return 0;
}

int worker_prune(struct grpc_call *call, struct bytes request, struct buffer *reply,
                 struct error *error)
{
    (void)reply;
    AUTO_FREE char *filter = protobuf_text(request, PRUNE_FILTERS);
    bool limited = *filter && !text_equal(filter, "type==exec.cachemount");
    for (unsigned field = PRUNE_FIRST_LIMIT; field <= PRUNE_LAST_LIMIT; field++)
        limited = limited || protobuf_number(request, field) > 0;
    if (limited)
        return error_fail(error, "yard cannot prune a part of the build cache: podman keeps no "
                                 "record of its age or use; prune it without filters and limits");
    AUTO_FREE char *folder = workspace_cache_mounts();
    AUTO_BUFFER struct buffer record = {0};
    if (describe_cache(folder, &record, error) < 0)
        return -1;
    if (record.length == 0)
        return 0;
    const struct program removal = {
        .arguments = PROGRAM_ARGUMENTS("podman", "unshare", "rm", "-rf", folder)};
    if (program_run(&removal, NULL, error) < 0)
        return -1;
    return grpc_send(call, &record, error);
}
