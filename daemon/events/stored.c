#include "daemon/events/stored.h"

#include <pthread.h>
#include <stdatomic.h>

#include "common/loop/loop.h"
#include "daemon/events/config_watch.h"
#include "daemon/events/events.h"
#include "store/news.h"

static atomic_uint holders;
/* Keeps an older list of projects from overtaking a newer one. */
static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;

static void publish(enum news_kind kind, const struct project *project)
{
    static const char *const names[] = {
        [NEWS_PROJECTS] = "projects", [NEWS_SNAPSHOTS] = "snapshots", [NEWS_RUNS] = "runs",
        [NEWS_AUDIT] = "audit",       [NEWS_SECRETS] = "secrets",     [NEWS_CHANGES] = "changes",
        [NEWS_CONFIG] = "config",
    };
    events_publish(TOPIC_STORED, project, json_pack("{ss}", "kind", names[kind]));
}

static void on_config_edited(const struct project *project)
{
    publish(NEWS_CONFIG, project);
}

static void watch_if_held(void *projects)
{
    if (atomic_load(&holders))
        config_watch_follow(projects, on_config_edited);
}

static void watch_all_projects(void)
{
    pthread_mutex_lock(&listing);
    AUTO_PROJECTS struct project_list projects = project_list();
    loop_call(watch_if_held, &projects);
    pthread_mutex_unlock(&listing);
}

/* A new project is watched before anyone hears of it, so that no later edit is missed. */
static void on_news(enum news_kind kind, const struct project *project)
{
    if (!atomic_load(&holders))
        return;
    if (kind == NEWS_PROJECTS)
        watch_all_projects();
    publish(kind, project);
}

void stored_hold(void)
{
    LOOP_ASSERT_OFF_THREAD();
    atomic_fetch_add(&holders, 1);
    news_listen(on_news);
    watch_all_projects();
}

void stored_release(void)
{
    LOOP_ASSERT_ON_THREAD();
    if (atomic_fetch_sub(&holders, 1) == 1)
        config_watch_end_all();
}
