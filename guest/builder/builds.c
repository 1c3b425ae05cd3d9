#include "guest/builder/builds.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/text.h"
#include "guest/builder/wire/event.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct build *builds;

struct build *builds_obtain(const char *name)
{
    pthread_mutex_lock(&lock);
    struct build *build = builds;
    while (build && !text_equal(build->name, name))
        build = build->next;
    if (!build) {
        build = memory_new(sizeof(*build));
        *build = (struct build){.next = builds,
                                .name = text_copy(name),
                                .started = event_new(),
                                .watched = event_new(),
                                .returned = event_new(),
                                .finished = event_new(),
                                .lock = PTHREAD_MUTEX_INITIALIZER};
        builds = build;
    }
    build->holders++;
    pthread_mutex_unlock(&lock);
    return build;
}

void builds_release_at(struct build **place)
{
    struct build *build = *place;
    pthread_mutex_lock(&lock);
    const bool last = --build->holders == 0;
    for (struct build **link = &builds; last && *link; link = &(*link)->next) {
        if (*link == build) {
            *link = build->next;
            break;
        }
    }
    pthread_mutex_unlock(&lock);
    if (!last)
        return;
    progress_end(&build->progress, NULL);
    workspace_close(&build->workspace);
    outputs_free(&build->outputs);
    close(build->started);
    close(build->watched);
    close(build->returned);
    close(build->finished);
    free(build->name);
    free(build->session);
    free(build->image);
    free(build->failure);
    free(build);
}
