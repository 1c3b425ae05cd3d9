#include "model/project.h"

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
