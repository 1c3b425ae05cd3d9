#include "store/secrets.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/json.h"
#include "common/os/file.h"
#include "common/text.h"
#include "store/home.h"
#include "store/news.h"

enum {
    SECRET_VERSION = 1
};

static char *path_of(const char *name)
{
    return text_format("%s/%s.json", home_secrets(), name);
}

static int check_stored(const char *name, const struct secret *secret, struct error *error)
{
    if (!text_equal(name, secret->name))
        return error_fail(error, "it has another name inside");
    if (!*secret->placeholder || (secret->source == SECRET_STORED && !secret->value))
        return error_fail(error, "it lacks its value or its placeholder");
    return 0;
}

int secrets_read(const char *name, struct secret *secret, struct error *error)
{
    AUTO_FREE char *path = path_of(name);
    json_auto_t *stored = NULL;
    if (json_read_stored(path, SECRET_VERSION, &stored, error) < 0) {
        /* The JSON library quotes the text near a mistake, which here may be the value. */
        char *quotation = strstr(error->message, " near '");
        if (quotation)
            *quotation = '\0';
        return -1;
    }
    if (!stored)
        return 0;
    if (secret_from_json(stored, secret, error) == 0 && check_stored(name, secret, error) == 0)
        return 1;
    error_prefix(error, "%s is damaged", path);
    error->code = ERROR_FAILED;
    return error_hint(error, "run `yard secret rm %s`, and set it again", name);
}

int secrets_write(const struct secret *secret, struct error *error)
{
    AUTO_FREE char *path = path_of(secret->name);
    json_auto_t *stored =
        secret->source == SECRET_STORED ? secret_to_json(secret) : secret_describe(secret);
    if (file_make_folders(home_secrets(), 0700, error) < 0)
        return -1;
    if (json_write_stored(path, SECRET_VERSION, stored, error) < 0)
        return -1;
    news_tell(NEWS_SECRETS, NULL);
    return 0;
}

int secrets_remove(const char *name, struct error *error)
{
    AUTO_FREE char *path = path_of(name);
    if (unlink(path) == 0) {
        news_tell(NEWS_SECRETS, NULL);
        return 0;
    }
    if (errno != ENOENT)
        return error_errno(error, "cannot remove %s", path);
    error_fail(error, "there is no secret %s", name);
    return error_hint(error, "`yard secret ls` lists them");
}

void secrets_list_names(struct text_list *names)
{
    json_list_stored(home_secrets(), names);
}
