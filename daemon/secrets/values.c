#include "daemon/secrets/values.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/json.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/secrets/secret_source.h"
#include "common/secrets/secret_value.h"
#include "common/text.h"
#include "store/forbidden_folders.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* By name. A value counts only for the source that it came from. */
static json_t *held;

enum holding {
    HOLD_INSTEAD,
    HOLD_IF_NONE, /* a client may have set a newer one while yardd was asking */
};

static void hold(const struct secret *secret, enum holding holding)
{
    pthread_mutex_lock(&lock);
    if (!held)
        held = json_object();
    if (holding == HOLD_INSTEAD || !json_object_get(held, secret->name))
        json_object_set_new(held, secret->name, secret_to_json(secret));
    pthread_mutex_unlock(&lock);
}

void values_hold(const struct secret *secret)
{
    hold(secret, HOLD_INSTEAD);
}

void values_forget(const char *name)
{
    pthread_mutex_lock(&lock);
    json_object_del(held, name);
    pthread_mutex_unlock(&lock);
}

static void take_held(struct secret *secret)
{
    pthread_mutex_lock(&lock);
    const json_t *entry = json_object_get(held, secret->name);
    if (text_equal(json_text(entry, "origin"), secret->origin))
        secret_set_value(secret, json_string_value(json_at(entry, "value")));
    pthread_mutex_unlock(&lock);
}

/* The VM could read it there, or put a link to any other file in its place. */
static int refuse_shared_file(const char *path, const struct share_list *shares,
                              struct error *error)
{
    AUTO_FREE char *way = text_copy(path);
    while (shares && !text_equal(way, "/")) {
        AUTO_FREE char *real = forbidden_folders_real_path(way);
        for (size_t i = 0; i < shares->count; i++)
            if (path_below(shares->items[i].path, real))
                return error_fail(error, "%s lies in %s, which the VM has; move it out of there",
                                  path, shares->items[i].path);
        AUTO_FREE char *longer = way;
        way = path_parent(longer);
    }
    return 0;
}

static int read_file(struct secret *secret, const struct share_list *shares, struct error *error)
{
    AUTO_BUFFER struct buffer bytes = {0};
    struct stat facts;
    if (refuse_shared_file(secret->origin, shares, error) < 0)
        return -1;
    if (stat(secret->origin, &facts) == 0 && !S_ISREG(facts.st_mode))
        return error_fail(error, "%s is not a regular file", secret->origin);
    if (file_read(secret->origin, SECRET_SOURCE_LIMIT, &bytes, error) < 0)
        return -1;
    secret->value = secret_value_clean(&bytes, error);
    return secret->value ? 0 : error_wrap(error, "%s", secret->origin);
}

static int fill(struct secret *secret, enum values_effort effort, const struct share_list *shares,
                struct error *error)
{
    if (secret->source == SECRET_FILE)
        return read_file(secret, shares, error);
    if (!secret->value)
        take_held(secret);
    if (secret->value)
        return 0;
    if (effort == VALUES_AT_HAND && secret->source == SECRET_COMMAND)
        return error_fail(error, "its command has not run yet");
    secret->value = secret_source_ask(secret->source, secret->origin, SHELL_ALONE, error);
    if (!secret->value)
        return -1;
    hold(secret, HOLD_IF_NONE);
    return 0;
}

int values_fill(struct secret *secret, enum values_effort effort, const struct share_list *shares,
                struct error *error)
{
    return fill(secret, effort, shares, error) < 0 ? secret_source_blame(secret->name, error) : 0;
}
