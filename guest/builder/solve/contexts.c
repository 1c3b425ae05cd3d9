#include "guest/builder/solve/contexts.h"

#include <stdlib.h>
#include <string.h>

#include "common/image_reference.h"
#include "common/json.h"
#include "common/os/file.h"
#include "common/text.h"
#include "guest/builder/client/receive.h"
#include "guest/builder/client/session.h"
#include "guest/builder/dockerfile/translation.h"
#include "guest/builder/dockerfile/words.h"
#include "guest/builder/solve/remote.h"

#define IGNORE_FILE ".dockerignore"

enum {
    TEXT_LIMIT = 16 << 20
};

static char *fetch_local(const struct contexts *contexts, struct receive_request request,
                         struct error *error)
{
    const struct job *job = contexts->job;
    const char *shared =
        json_string_value(json_object_get(contexts->options->sessions, request.name));
    AUTO_SESSION struct grpc_connection *session =
        shared ? session_find(shared, job->task, error) : grpc_connection_hold(job->session);
    AUTO_FREE char *folder = workspace_path(job->workspace, job->workspace->folder);
    request.into = folder;
    return session && receive_folder(session, &request, error) == 0 ? text_copy(folder) : NULL;
}

/* Gives 1, or 0 if there is no such file. A link is followed only within the folder. */
static int read_text(const char *folder, const char *name, struct buffer *text, struct error *error)
{
    AUTO_FREE char *real = workspace_find_inside(folder, name);
    if (!real)
        return 0;
    return file_read(real, TEXT_LIMIT, text, error) < 0 ? -1 : 1;
}

static char *fetch_remote(const struct contexts *contexts, const char *url, const char *lone_name,
                          struct error *error)
{
    const char *keep = json_text(contexts->options->arguments, "BUILDKIT_CONTEXT_KEEP_GIT_DIR");
    return remote_fetch(contexts->job, url, lone_name, words_is_true(keep), error);
}

int contexts_fetch_dockerfile(struct contexts *contexts, struct error *error)
{
    const struct options *options = contexts->options;
    if (options->remote_context) {
        progress_begin(contexts->job->progress, "[internal] load remote build context");
        contexts->main = fetch_remote(contexts, options->remote_context, options->filename, error);
        if (!contexts->main)
            return -1;
    }
    progress_begin(contexts->job->progress, "[internal] load build definition from %s",
                   options->filename);
    AUTO_TEXT_LIST struct text_list names = {0};
    text_list_add(&names, options->filename);
    text_list_add_format(&names, "%s" IGNORE_FILE, options->filename);
    const struct receive_request request = {.name = "dockerfile", .paths = &names};
    AUTO_FREE char *folder = contexts->main && !options->local_dockerfile
                                 ? text_copy(contexts->main)
                                 : fetch_local(contexts, request, error);
    int found = folder ? read_text(folder, names.items[0], &contexts->dockerfile, error) : -1;
    if (found == 0 && text_equal(options->filename, "Dockerfile"))
        found = read_text(folder, "dockerfile", &contexts->dockerfile, error);
    if (found == 0)
        error_fail(error, "open %s: no such file or directory", options->filename);
    if (found <= 0)
        return error_wrap(error, "failed to read dockerfile");
    if (strlen(buffer_text(&contexts->dockerfile)) != contexts->dockerfile.length)
        return error_fail(error, "%s is not text: it has a NUL byte", options->filename);
    AUTO_BUFFER struct buffer ignored = {0};
    found = read_text(folder, names.items[1], &ignored, error);
    if (found > 0)
        contexts->own_ignore_file = buffer_take(&ignored);
    return found < 0 ? -1 : 0;
}

static int fetch_ignored(const struct contexts *contexts, const char *name,
                         struct text_list *patterns, struct error *error)
{
    AUTO_TEXT_LIST struct text_list paths = {0};
    text_list_add(&paths, IGNORE_FILE);
    AUTO_FREE char *folder =
        fetch_local(contexts, (struct receive_request){.name = name, .paths = &paths}, error);
    AUTO_BUFFER struct buffer text = {0};
    if (!folder || read_text(folder, IGNORE_FILE, &text, error) < 0)
        return -1;
    dockerfile_parse_ignored(buffer_text(&text), patterns);
    return 0;
}

/* `wanted` is a list of patterns, true for everything, or NULL for nothing. */
static char *fetch_folder(const struct contexts *contexts, const char *name, const json_t *wanted,
                          struct digest *listing, struct error *error)
{
    if (!wanted) {
        struct workspace *workspace = contexts->job->workspace;
        AUTO_FREE char *empty = workspace_path(workspace, workspace->folder);
        return file_make_folders(empty, 0755, error) < 0 ? NULL : text_copy(empty);
    }
    AUTO_TEXT_LIST struct text_list excluded = {0};
    if (contexts->own_ignore_file && text_equal(name, "context"))
        dockerfile_parse_ignored(contexts->own_ignore_file, &excluded);
    else if (fetch_ignored(contexts, name, &excluded, error) < 0)
        return NULL;
    AUTO_TEXT_LIST struct text_list paths = {0};
    text_list_add_json(&paths, wanted);
    const struct receive_request request = {
        .name = name,
        .paths = &paths,
        .excluded = &excluded,
        .listing = listing,
        .task = text_equal(name, "context") ? contexts->job->task : NULL};
    return fetch_local(contexts, request, error);
}

/* Gives what podman calls the context. */
static char *fetch_further(struct contexts *contexts, const char *name, const char *value,
                           const json_t *wanted, struct digest *listing, struct error *error)
{
    const char *detail = value + strcspn(value, ":") + (strchr(value, ':') != NULL);
    if (text_equal(value, "docker-image://scratch"))
        return text_copy(value);
    if (text_starts(value, "docker-image://")) {
        AUTO_FREE char *image = image_reference_complete(detail + strlen("//"));
        text_list_add(&contexts->images, image);
        return text_format("docker-image://%s", image);
    }
    const char *input = json_string_value(json_object_get(contexts->inputs, detail));
    if (text_starts(value, "input:") && input) {
        digest_add_text(listing, input);
        return text_copy(input);
    }
    if (text_starts(value, "oci-layout:") || text_starts(value, "input:") ||
        text_starts(value, "target:")) {
        error_fail(error,
                   "yard cannot use the context %s=%s: it takes a folder, an image, an address "
                   "or a target of the same bake",
                   name, value);
        return NULL;
    }
    progress_begin(contexts->job->progress, "[context %s] load", name);
    if (text_starts(value, "local:"))
        return fetch_folder(contexts, detail, wanted, listing, error);
    digest_add_text(listing, digest_random(32).text);
    return fetch_remote(contexts, value, value, error);
}

int contexts_fetch(struct contexts *contexts, const json_t *paths, struct error *error)
{
    struct digest listing;
    digest_start(&listing);
    if (contexts->options->remote_context) {
        digest_add_text(&listing, digest_random(32).text);
    } else {
        const json_t *wanted =
            paths ? json_object_get(paths, TRANSLATION_MAIN_CONTEXT) : json_true();
        progress_begin(contexts->job->progress, "[internal] load build context");
        free(contexts->main);
        contexts->main = fetch_folder(contexts, "context", wanted, &listing, error);
        if (!contexts->main)
            return error_wrap(error, "cannot load the build context");
    }
    AUTO_FREE char *empty =
        fetch_folder(contexts, TRANSLATION_EMPTY_CONTEXT, NULL, &listing, error);
    if (!empty)
        return -1;
    text_list_free(&contexts->flags);
    text_list_add_format(&contexts->flags, "--build-context=" TRANSLATION_EMPTY_CONTEXT "=%s",
                         empty);
    const char *name;
    json_t *value;
    json_object_foreach (contexts->options->contexts, name, value) {
        const json_t *wanted = paths ? json_object_get(paths, name) : json_true();
        AUTO_FREE char *place =
            fetch_further(contexts, name, json_string_value(value), wanted, &listing, error);
        if (!place)
            return -1;
        text_list_add_format(&contexts->flags, "--build-context=%s=%s", name, place);
    }
    contexts->digest = digest_finish(&listing, 32);
    return 0;
}

void contexts_free(struct contexts *contexts)
{
    free(contexts->main);
    free(contexts->own_ignore_file);
    buffer_free(&contexts->dockerfile);
    text_list_free(&contexts->flags);
    text_list_free(&contexts->images);
}
