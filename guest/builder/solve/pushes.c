#include "guest/builder/solve/pushes.h"

#include <pthread.h>

#include "common/image_reference.h"
#include "common/json.h"
#include "common/os/clock.h"
#include "common/text.h"

enum {
    RECENT_MS = 10 * 60 * 1000
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *pushes;

void pushes_note(const char *name, const char *digest)
{
    AUTO_FREE char *complete = image_reference_complete(name);
    pthread_mutex_lock(&lock);
    if (!pushes)
        pushes = json_object();
    json_object_set_new(pushes, complete,
                        json_pack("{ss sI}", "digest", digest, "time", (json_int_t)clock_now()));
    pthread_mutex_unlock(&lock);
}

char *pushes_take(const char *name)
{
    AUTO_FREE char *complete = image_reference_complete(name);
    pthread_mutex_lock(&lock);
    const json_t *push = json_object_get(pushes, complete);
    const bool recent = push && clock_now() - (int64_t)json_count(push, "time") < RECENT_MS;
    char *digest = recent ? text_copy(json_text(push, "digest")) : NULL;
    json_object_del(pushes, complete);
    pthread_mutex_unlock(&lock);
    return digest;
}
