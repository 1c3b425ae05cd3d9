#include "guest/builder/solve/outputs.h"

#include <stdlib.h>
#include <string.h>

#include "common/image_reference.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/text.h"
#include "guest/builder/client/send.h"
#include "guest/builder/dockerfile/words.h"
#include "guest/builder/solve/pushes.h"

#define REGISTRY "docker://"
#define FILES_ARCHIVE "files.tar"

static const struct {
    const char *name;
    enum output_type type;
} types[] = {
    {"moby", OUTPUT_IMAGE}, {"image", OUTPUT_IMAGE},           {"local", OUTPUT_FOLDER},
    {"tar", OUTPUT_TAR},    {"docker", OUTPUT_DOCKER_ARCHIVE}, {"oci", OUTPUT_OCI_ARCHIVE},
};

/* An attribute without a value is switched on. */
static bool is_true(const char *value)
{
    return !*value || words_is_true(value);
}

/* These ask for what happens anyway, or concern only the client. */
static bool changes_nothing(const char *name, const char *value)
{
    if (text_equal(name, "tar") || text_equal(name, "store"))
        return is_true(value);
    if (text_equal(name, "platform-split") || text_equal(name, "push-by-digest"))
        return !is_true(value);
    if (text_equal(name, "compression"))
        return text_equal(value, "gzip");
    return text_equal(name, "load") || text_equal(name, "unpack") || text_equal(name, "context") ||
           text_equal(name, "buildinfo-attrs");
}

static int read_attribute(struct output *output, const char *name, const char *value,
                          struct error *error)
{
    if (text_equal(name, "name")) {
        AUTO_TEXT_LIST struct text_list names = {0};
        words_split(value, &names);
        for (size_t i = 0; i < names.count; i++) {
            AUTO_FREE char *complete = image_reference_complete(names.items[i]);
            text_list_add_once(&output->names, complete);
        }
    } else if (text_equal(name, "push")) {
        output->push = is_true(value);
    } else if (text_equal(name, "registry.insecure")) {
        output->insecure = is_true(value);
    } else if (text_starts(name, "annotation")) {
        return error_fail(error, "yard cannot add annotations: its images have Docker's format, "
                                 "which has none; use labels");
    } else if (!changes_nothing(name, value)) {
        return error_fail(error, "yard cannot make an output with %s=%s: podman has no such option",
                          name, value);
    }
    return 0;
}

int outputs_add(struct outputs *outputs, const char *type, json_t *attributes, struct error *error)
{
    size_t known = 0;
    while (known < COUNT_OF(types) && !text_equal(types[known].name, type))
        known++;
    if (known == COUNT_OF(types))
        return error_fail(error,
                          "yard cannot make an output of type %s: it has image, registry, "
                          "local, tar, docker and oci",
                          type);
    outputs->items = memory_resize(outputs->items, outputs->count + 1, sizeof(struct output));
    struct output *output = &outputs->items[outputs->count++];
    *output = (struct output){.type = types[known].type};
    const char *name;
    json_t *value;
    json_object_foreach (attributes, name, value)
        if (read_attribute(output, name, json_string_value(value), error) < 0)
            return -1;
    const bool is_archive =
        output->type == OUTPUT_DOCKER_ARCHIVE || output->type == OUTPUT_OCI_ARCHIVE;
    if (is_archive && output->names.count > 1)
        return error_fail(error, "yard cannot give an image in an archive more than one name; "
                                 "build it into the store, and use docker save");
    return 0;
}

void outputs_free(struct outputs *outputs)
{
    for (size_t i = 0; i < outputs->count; i++)
        text_list_free(&outputs->items[i].names);
    free(outputs->items);
    *outputs = (struct outputs){0};
}

void outputs_add_flags(const struct outputs *outputs, const struct workspace *workspace,
                       struct text_list *command)
{
    bool needs_files = false;
    for (size_t i = 0; i < outputs->count; i++) {
        const struct output *output = &outputs->items[i];
        needs_files |= output->type == OUTPUT_FOLDER || output->type == OUTPUT_TAR;
        for (size_t j = 0; output->type == OUTPUT_IMAGE && j < output->names.count; j++)
            text_list_add_format(command, "--tag=%s", output->names.items[j]);
    }
    if (needs_files)
        text_list_add_format(command, "--output=type=tar,dest=%s/" FILES_ARCHIVE,
                             workspace->folder);
}

static int push(const struct output *output, const struct job *job, const char *image,
                const char *destination, json_t *facts, struct error *error)
{
    AUTO_FREE char *digest_file = workspace_path(job->workspace, job->workspace->folder);
    AUTO_TEXT_LIST struct text_list command = {0};
    text_list_add(&command, "podman");
    text_list_add(&command, "push");
    text_list_add_format(&command, "--digestfile=%s", digest_file);
    if (output->insecure)
        text_list_add(&command, "--tls-verify=false");
    if (output->push && job_add_logins(job, &output->names, &command, error) < 0)
        return -1;
    text_list_add(&command, image);
    text_list_add(&command, destination);
    if (job_run(job, (const char *const *)command.items, error) < 0)
        return -1;
    AUTO_FREE char *digest = file_text(digest_file);
    json_object_set_new(facts, "containerimage.digest", json_string(digest));
    if (text_starts(destination, REGISTRY))
        pushes_note(destination + strlen(REGISTRY), digest);
    return 0;
}

static int deliver_image(const struct output *output, const struct job *job, const char *image,
                         json_t *facts, struct error *error)
{
    AUTO_FREE char *written = text_format("writing image %s done", image);
    progress_begin(job->progress, "exporting to image");
    progress_log(job->progress, written);
    for (size_t i = 0; i < output->names.count; i++)
        task_report(job->task, TASK_DETAIL, "naming to %s done", output->names.items[i]);
    for (size_t i = 0; output->push && i < output->names.count; i++) {
        AUTO_FREE char *destination = text_format(REGISTRY "%s", output->names.items[i]);
        progress_begin(job->progress, "pushing %s", output->names.items[i]);
        if (push(output, job, image, destination, facts, error) < 0)
            return -1;
    }
    return 0;
}

static int deliver_archive(const struct output *output, size_t index, const struct job *job,
                           const char *image, json_t *facts, struct error *error)
{
    const char *format = output->type == OUTPUT_OCI_ARCHIVE ? "oci" : "docker";
    const bool named = output->names.count > 0;
    AUTO_FREE char *path = workspace_path(job->workspace, job->workspace->folder);
    AUTO_FREE char *destination = text_format("%s-archive:%s%s%s", format, path, named ? ":" : "",
                                              named ? output->names.items[0] : "");
    progress_begin(job->progress, "exporting to %s image format", format);
    if (push(output, job, image, destination, facts, error) < 0)
        return -1;
    return send_file(job->session, index, path, error);
}

static int deliver_files(const struct output *output, size_t index, const struct job *job,
                         struct error *error)
{
    AUTO_FREE char *archive = path_join(job->workspace->folder, FILES_ARCHIVE);
    progress_begin(job->progress, "exporting to client %s",
                   output->type == OUTPUT_TAR ? "tarball" : "directory");
    if (output->type == OUTPUT_TAR)
        return send_file(job->session, index, archive, error);
    AUTO_FREE char *folder = workspace_path(job->workspace, job->workspace->folder);
    if (file_make_folders(folder, 0700, error) < 0)
        return -1;
    if (job_run(job, PROGRAM_ARGUMENTS("tar", "-xpf", archive, "-C", folder), error) < 0)
        return -1;
    return send_folder(job->session, index, folder, error);
}

static void describe_image(const struct output *output, const char *image, json_t *facts)
{
    AUTO_BUFFER struct buffer names = {0};
    for (size_t i = 0; i < output->names.count; i++)
        buffer_printf(&names, "%s%s", i > 0 ? "," : "", output->names.items[i]);
    if (names.length > 0)
        json_object_set_new(facts, "image.name", json_string_nocheck(names.data));
    json_object_set_new(facts, "containerimage.config.digest", json_string(image));
    if (!json_object_get(facts, "containerimage.digest"))
        json_object_set_new(facts, "containerimage.digest", json_string(image));
}

int outputs_deliver(const struct outputs *outputs, const struct job *job, const char *image,
                    json_t *facts, struct error *error)
{
    for (size_t i = 0; i < outputs->count; i++) {
        const struct output *output = &outputs->items[i];
        int result;
        if (output->type == OUTPUT_FOLDER || output->type == OUTPUT_TAR) {
            result = deliver_files(output, i, job, error);
        } else {
            describe_image(output, image, facts);
            result = output->type == OUTPUT_IMAGE
                         ? deliver_image(output, job, image, facts, error)
                         : deliver_archive(output, i, job, image, facts, error);
        }
        if (result < 0)
            return -1;
    }
    return 0;
}
