#include "provision/payload.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/json.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/places.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "common/units.h"
#include "provision/cache.h"

#define AGENT_FOLDER "payload" GUEST_SCRIPTS "/agent"

struct payload {
    const char *image;
    json_t *files;      /* name in the archive to path on the host, parents first */
    const char *prefix; /* of the folder being listed */
};

static int list_template(void *context, const char *folder, const char *name)
{
    const struct payload *payload = context;
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_FREE char *member = path_join(payload->prefix, name);
    json_object_set_new(payload->files, member, json_string_nocheck(path));
    return file_each(path, list_template,
                     &(struct payload){.files = payload->files, .prefix = member});
}

/* The guest's programs share one folder, and the libraries in it. */
static int list_program(json_t *files, const char *name, const struct task *task,
                        struct error *error)
{
    AUTO_FREE char *path = places_program(name);
    AUTO_FREE char *own_member = path_join(AGENT_FOLDER, name);
    AUTO_BUFFER struct buffer output = {0};
    const struct program program = {.arguments = PROGRAM_ARGUMENTS(path, "--libraries"),
                                    .output = &output};
    if (program_run(&program, task, error) < 0)
        return -1;
    json_object_set_new(files, AGENT_FOLDER, json_string("/"));
    json_object_set_new(files, own_member, json_string_nocheck(path));
    for (char *rest = output.data, *line; (line = strsep(&rest, "\n")) && strchr(line, '/');) {
        AUTO_FREE char *member =
            path_join(AGENT_FOLDER, text_starts(line, "loader") ? "loader" : path_name(line));
        json_object_set_new(files, member, json_string_nocheck(strchr(line, '/')));
    }
    return 0;
}

static bool is_folder(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static int add_member(struct archive *archive, const char *name, const char *path,
                      struct error *error)
{
    AUTO_BUFFER struct buffer content = {0};
    if (!is_folder(path) && file_read(path, 256 * MIB, &content, error) < 0)
        return -1;
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, is_folder(path) ? AE_IFDIR : AE_IFREG);
    archive_entry_set_perm(entry, access(path, X_OK) == 0 ? 0755 : 0644);
    archive_entry_set_size(entry, (la_int64_t)content.length);
    const bool written = archive_write_header(archive, entry) == ARCHIVE_OK &&
                         archive_write_data(archive, buffer_text(&content), content.length) >= 0;
    archive_entry_free(entry);
    return written
               ? 0
               : error_fail(error, "cannot write the initramfs: %s", archive_error_string(archive));
}

static int build(void *context, const char *draft, const struct task *task, struct error *error)
{
    task_report(task, TASK_PROGRESS, "Packing yard's helpers for the VM");
    const struct payload *payload = context;
    AUTO_FREE char *base = path_join(payload->image, "initrd");
    AUTO_FREE char *path = path_join(draft, "initrd");
    if (file_copy(base, path, error) < 0)
        return -1;
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    static const char padding[4];
    /* The kernel unpacks archives one after another, each starting on a multiple of four. */
    if (fd < 0 || io_write(fd, padding, (size_t)-lseek(fd, 0, SEEK_END) % sizeof(padding)) < 0)
        return error_errno(error, "cannot write %s", path);

    struct archive *archive = archive_write_new();
    archive_write_set_format_cpio_newc(archive);
    archive_write_open_fd(archive, fd);
    int result = 0;
    const char *name;
    json_t *source;
    json_object_foreach (payload->files, name, source)
        if (result == 0)
            result = add_member(archive, name, json_string_value(source), error);
    if (archive_write_free(archive) != ARCHIVE_OK && result == 0)
        result = error_errno(error, "cannot write %s", path);
    return result;
}

char *payload_obtain(const char *image, const struct task *task, struct error *error)
{
    AUTO_FREE char *init = places_template("guest/init");
    AUTO_FREE char *root = places_template("guest/root");
    json_auto_t *files = json_pack("{so ss}", "init", json_string_nocheck(init), "payload", "/");
    struct payload payload = {image, files, "payload"};
    file_each(root, list_template, &payload);
    if (list_program(files, "yard-agent", task, error) < 0)
        return NULL;
    if (list_program(files, "yard-builder", task, error) < 0)
        return NULL;

    struct digest digest;
    const char *name;
    json_t *source;
    AUTO_FREE char *base = path_join(image, "initrd");
    digest_start(&digest);
    if (digest_add_stamp(&digest, base, error) < 0)
        return NULL;
    json_object_foreach (files, name, source) {
        const char *path = json_string_value(source);
        /* Libraries are large and come from packages, so their times can speak for them. */
        const bool library =
            text_starts(name, AGENT_FOLDER) && !text_starts(name, AGENT_FOLDER "/yard-");
        digest_add_text(&digest, name);
        if (!is_folder(path) &&
            (library ? digest_add_stamp : digest_add_file)(&digest, path, error) < 0)
            return NULL;
    }
    const struct digest_text key = digest_finish(&digest, 16);
    return cache_obtain(&(struct cache_recipe){"payloads", key.text, NULL, build, &payload}, task,
                        error);
}
