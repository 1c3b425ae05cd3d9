/* The watch is on the folder, since an editor may save by putting another file in the old one's
 * place. */
#include "daemon/events/config_watch.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "common/log.h"
#include "common/loop/loop.h"
#include "common/text.h"

enum {
    GATHER_MS = 200
};

struct config_watch {
    struct project project;
    config_watch_handler *edited;
    uv_fs_event_t folder;
    struct timer *gather;
    bool is_gathering;
    LIST_ENTRY(config_watch) sibling;
};

static LIST_HEAD(, config_watch) watches;

static void on_gathered(void *context)
{
    struct config_watch *watch = context;
    watch->is_gathering = false;
    watch->edited(&watch->project);
}

static void on_folder_changed(uv_fs_event_t *folder, const char *name, int events, int status)
{
    (void)events, (void)status;
    struct config_watch *watch = folder->data;
    const bool is_config = text_equal(name, "yard.yaml") || text_equal(name, "yard.yml");
    if (!is_config || watch->is_gathering)
        return;
    watch->is_gathering = true;
    timer_set(watch->gather, GATHER_MS);
}

static void on_closed(uv_handle_t *folder)
{
    free(folder->data);
}

static void end_watch(struct config_watch *watch)
{
    LIST_REMOVE(watch, sibling);
    timer_free(watch->gather);
    uv_close((uv_handle_t *)&watch->folder, on_closed);
}

static void begin_watch(const struct project *project, config_watch_handler *edited)
{
    struct config_watch *watch = memory_new(sizeof(*watch));
    watch->project = *project;
    watch->edited = edited;
    watch->gather = timer_new(on_gathered, watch);
    uv_fs_event_init(loop_get(), &watch->folder);
    watch->folder.data = watch;
    LIST_INSERT_HEAD(&watches, watch, sibling);
    const int failure = uv_fs_event_start(&watch->folder, on_folder_changed, project->path, 0);
    if (!failure)
        return;
    if (failure != UV_ENOENT)
        log_line("cannot watch %s for edits of yard.yaml: %s", project->path, uv_strerror(failure));
    end_watch(watch);
}

static bool is_watch_of(const struct config_watch *watch, const struct project *project)
{
    return text_equal(watch->project.id, project->id) &&
           text_equal(watch->project.path, project->path);
}

static bool is_wanted(const struct config_watch *watch, const struct project_list *projects)
{
    for (size_t i = 0; i < projects->count; i++)
        if (is_watch_of(watch, &projects->items[i]))
            return true;
    return false;
}

static bool is_watched(const struct project *project)
{
    const struct config_watch *watch;
    LIST_FOREACH (watch, &watches, sibling)
        if (is_watch_of(watch, project))
            return true;
    return false;
}

static void keep_only(const struct project_list *projects)
{
    for (struct config_watch *watch = LIST_FIRST(&watches), *next; watch; watch = next) {
        next = LIST_NEXT(watch, sibling);
        if (!is_wanted(watch, projects))
            end_watch(watch);
    }
}

void config_watch_follow(const struct project_list *projects, config_watch_handler *edited)
{
    LOOP_ASSERT_ON_THREAD();
    keep_only(projects);
    for (size_t i = 0; i < projects->count; i++)
        if (!project_is_workspace(&projects->items[i]) && !is_watched(&projects->items[i]))
            begin_watch(&projects->items[i], edited);
}

void config_watch_end_all(void)
{
    LOOP_ASSERT_ON_THREAD();
    keep_only(&(struct project_list){0});
}
