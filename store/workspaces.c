#include "store/workspaces.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common/digest.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "store/home.h"
#include "store/news.h"
#include "store/workspace_record.h"

struct workspace_ban {
    char project[PROJECT_ID_LENGTH + 1];
    LIST_ENTRY(workspace_ban) sibling;
};

static pthread_mutex_t naming = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, workspace_ban) bans; /* under `naming` */

static int compare_names(const void *a, const void *b)
{
    const struct project *first = a, *second = b;
    return strcmp(first->workspace, second->workspace);
}

struct project_list workspaces_list(const struct project *project)
{
    const struct project owner = project_owner(project);
    struct project_list list = project_list();
    size_t kept = 0;
    for (size_t i = 0; i < list.count; i++)
        if (project_is_workspace(&list.items[i]) && text_equal(list.items[i].parent, owner.id))
            list.items[kept++] = list.items[i];
    list.count = kept;
    qsort(list.items, list.count, sizeof(*list.items), compare_names);
    return list;
}

static bool look_up(const struct project *project, const char *name, struct project *workspace)
{
    AUTO_PROJECTS struct project_list list = workspaces_list(project);
    for (size_t i = 0; i < list.count; i++) {
        if (text_equal(list.items[i].workspace, name)) {
            *workspace = list.items[i];
            return true;
        }
    }
    return false;
}

int workspaces_find(const struct project *project, const char *name, struct project *workspace,
                    struct error *error)
{
    if (look_up(project, name, workspace))
        return 0;
    error_set(error, ERROR_USAGE, "%s has no workspace \"%s\"", project->path, name);
    return error_hint(error, "`yard workspace ls` lists them, and `yard workspace new` makes one");
}

static int check_new_name(const struct project *project, const char *name, struct error *error)
{
    const bool is_plain = isalnum((unsigned char)name[0]) && text_is_plain(name, "-_");
    if (!is_plain || strlen(name) > WORKSPACE_NAME_LIMIT)
        return error_set(error, ERROR_USAGE,
                         "\"%s\" cannot name a workspace: begin with a letter or a digit, and use "
                         "at most %d letters, digits, \"-\" and \"_\"",
                         name, WORKSPACE_NAME_LIMIT);
    struct project other;
    if (!look_up(project, name, &other))
        return 0;
    error_fail(error, "there is a workspace %s already", name);
    return error_hint(error, "choose another name, or run `yard workspace rm %s`", name);
}

int workspaces_begin(const struct project *project, const char *name, const char *snapshot,
                     struct workspace_draft *draft, struct error *error)
{
    if (check_new_name(project, name, error) < 0)
        return -1;
    const struct project owner = project_owner(project);
    struct project *workspace = &draft->workspace;
    *workspace = owner;
    text_store(workspace->id, sizeof(workspace->id), digest_random(PROJECT_ID_LENGTH).text);
    text_store(workspace->parent, sizeof(workspace->parent), owner.id);
    text_store(workspace->workspace, sizeof(workspace->workspace), name);
    draft->folder = text_format("%s/%s.draft", home_projects(), workspace->id);
    AUTO_FREE char *tree = path_join(draft->folder, WORKSPACE_TREE);
    AUTO_FREE char *baseline = path_join(draft->folder, WORKSPACE_BASELINE);
    if (file_make_folders(baseline, 0700, error) < 0)
        return -1;
    if (file_make_folders(tree, 0755, error) < 0)
        return -1;
    return workspace_record_write(draft->folder, workspace, snapshot, error);
}

struct workspace_ban *workspaces_ban_new(const struct project *project)
{
    struct workspace_ban *ban = memory_new(sizeof(*ban));
    text_store(ban->project, sizeof(ban->project), project->id);
    pthread_mutex_lock(&naming);
    LIST_INSERT_HEAD(&bans, ban, sibling);
    pthread_mutex_unlock(&naming);
    return ban;
}

void workspaces_lift_ban(struct workspace_ban **ban)
{
    pthread_mutex_lock(&naming);
    LIST_REMOVE(*ban, sibling);
    pthread_mutex_unlock(&naming);
    free(*ban);
}

static bool is_banned(const char *project)
{
    const struct workspace_ban *ban;
    LIST_FOREACH (ban, &bans, sibling)
        if (text_equal(ban->project, project))
            return true;
    return false;
}

static int commit_under_lock(const struct workspace_draft *draft, struct error *error)
{
    const struct project *workspace = &draft->workspace;
    if (!project_exists(workspace->parent))
        return error_fail(error, "the project was removed while its files were being copied");
    if (is_banned(workspace->parent))
        return error_set(error, ERROR_BUSY, "the project is being removed");
    if (check_new_name(workspace, workspace->workspace, error) < 0)
        return -1;
    AUTO_FREE char *folder = path_join(home_projects(), workspace->id);
    return file_commit(draft->folder, folder, error);
}

int workspaces_commit(struct workspace_draft *draft, struct error *error)
{
    pthread_mutex_lock(&naming);
    const int result = commit_under_lock(draft, error);
    pthread_mutex_unlock(&naming);
    if (result < 0)
        return -1;
    free(draft->folder);
    draft->folder = NULL;
    news_tell(NEWS_PROJECTS, &draft->workspace);
    return 0;
}

void workspaces_drop_draft(struct workspace_draft *draft)
{
    struct error ignored;
    if (draft->folder)
        file_remove_tree(draft->folder, &ignored);
    free(draft->folder);
}
