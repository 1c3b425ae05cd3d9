#include "model/project.h"

#include <string.h>

#include "common/os/path.h"
#include "common/text.h"

bool project_is_workspace(const struct project *project)
{
    return *project->parent != '\0';
}

struct project project_owner(const struct project *project)
{
    if (!project_is_workspace(project))
        return *project;
    struct project owner = {0};
    text_store(owner.id, sizeof(owner.id), project->parent);
    text_store(owner.path, sizeof(owner.path), project->path);
    return owner;
}

json_t *project_describe(const struct project *project)
{
    json_t *description = json_pack("{ss ss ss}", "id", project->id, "path", project->path, "name",
                                    path_name(project->path));
    if (project_is_workspace(project)) {
        json_object_set_new(description, "parent", json_string(project->parent));
        json_object_set_new(description, "workspace", json_string(project->workspace));
    }
    return description;
}

void project_from_json(const json_t *description, struct project *project)
{
    project->disposable = false;
    text_store(project->id, sizeof(project->id), json_text(description, "id"));
    text_store(project->path, sizeof(project->path), json_text(description, "path"));
    text_store(project->parent, sizeof(project->parent), json_text(description, "parent"));
    text_store(project->workspace, sizeof(project->workspace), json_text(description, "workspace"));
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
            const json_t *record = json_array_get(records, i);
            const char *root = json_text(record, keys[k]);
            const bool is_workspace = *json_text(record, "parent");
            if (!is_workspace && strlen(root) > deepest && path_below(root, folder)) {
                deepest = strlen(root);
                project_from_json(record, project);
            }
        }
    }
    return deepest > 0;
}
