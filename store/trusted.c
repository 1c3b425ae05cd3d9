#include "store/trusted.h"

#include <stdlib.h>

#include "common/text.h"
#include "store/news.h"
#include "store/project.h"

#define TRUSTED_FILE "trusted.json"

enum {
    TRUSTED_VERSION = 1
};

static bool is_optional_text(const json_t *value)
{
    return json_is_string(value) || json_is_null(value);
}

/* A member that read as empty would drop the config, and with it every limit that it sets. */
static int read_members(const json_t *stored, const char *path, struct trusted *trusted,
                        struct error *error)
{
    const json_t *text = json_object_get(stored, "text");
    const json_t *git_folder = json_object_get(stored, "git_folder");
    const json_t *template = json_object_get(stored, "template");
    const json_t *approved = json_object_get(stored, "approved");
    const bool whole = is_optional_text(text) && is_optional_text(git_folder) &&
                       (!template || json_is_string(template)) && json_is_boolean(approved);
    if (!whole)
        return error_fail(error, "%s is damaged: a member is missing or has the wrong type", path);
    trusted->text = text_copy_optional(json_string_value(text));
    trusted->git_folder = text_copy_optional(json_string_value(git_folder));
    trusted->template = text_copy_optional(json_string_value(template));
    trusted->approved = json_is_true(approved);
    return 0;
}

static int read_file(const char *path, struct trusted *trusted, struct error *error)
{
    json_auto_t *stored = NULL;
    if (json_read_stored(path, TRUSTED_VERSION, &stored, error) < 0)
        return -1;
    return stored ? read_members(stored, path, trusted, error) : 0;
}

int trusted_read(const struct project *project, struct trusted *trusted, struct error *error)
{
    *trusted = (struct trusted){0};
    if (!*project->id)
        return 0;
    AUTO_FREE char *path = project_owners_file(project, TRUSTED_FILE);
    if (read_file(path, trusted, error) < 0)
        return error_hint(
            error, "remove that file and run `yard trust`; the project's data is not affected");
    return 0;
}

int trusted_write(const struct project *project, const struct trusted *trusted, struct error *error)
{
    AUTO_FREE char *path = project_owners_file(project, TRUSTED_FILE);
    json_auto_t *stored =
        json_pack("{ss? ss* ss? sb}", "text", trusted->text, "template", trusted->template,
                  "git_folder", trusted->git_folder, "approved", trusted->approved);
    if (json_write_stored(path, TRUSTED_VERSION, stored, error) < 0)
        return -1;
    news_tell(NEWS_CONFIG, project);
    return 0;
}

void trusted_replace(struct trusted *to, const struct trusted *from)
{
    const struct trusted copy = {
        .text = text_copy_optional(from->text),
        .git_folder = text_copy_optional(from->git_folder),
        .template = text_copy_optional(from->template),
        .approved = from->approved,
    };
    trusted_free(to);
    *to = copy;
}

void trusted_free(struct trusted *trusted)
{
    free(trusted->text);
    free(trusted->git_folder);
    free(trusted->template);
    *trusted = (struct trusted){0};
}
