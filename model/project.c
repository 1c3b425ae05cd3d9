#include "model/project.h"

#include <string.h>

#include "common/os/path.h"
#include "common/text.h"

json_t *project_describe(const struct project *project)
{
    return json_pack("{ss ss ss}", "id", project->id, "path", project->path, "name",
                     path_name(project->path));
}

void project_from_json(const json_t *description, struct project *project)
{
    project->disposable = false;
    text_store(project->id, sizeof(project->id), json_text(description, "id"));
    text_store(project->path, sizeof(project->path), json_text(description, "path"));
}

bool project_is_id(const char *text)
{
    return strlen(text) == PROJECT_ID_LENGTH && text_is_plain(text, "");
}

bool project_find_deepest(const json_t *records, const char *folder, struct project *project)
{
    static const char *const keys[] = {"path", "worktrees"};
    size_t deepest = 0;
    for (size_t k = 0; k < COUNT_OF(keys); k++) {
        for (size_t i = 0; i < json_array_size(records); i++) {
            const char *root = json_text(json_array_get(records, i), keys[k]);
            if (strlen(root) > deepest && path_below(root, folder)) {
                deepest = strlen(root);
                project_from_json(json_array_get(records, i), project);
            }
        }
    }
    return deepest > 0;
}
