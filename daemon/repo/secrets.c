#include "daemon/repo/secrets.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"
#include "model/path_pattern.h"

enum {
    SEARCH_DEPTH = 3,
    SECRET_LIMIT = 20,
};

struct search {
    const char *project, *relative;
    const struct text_list *hidden;
    unsigned depth;
    struct text_list *found;
};

/* A pattern with a star in front is proposed as it stands, and any other as the file's name. */
static const char *const secret_names[] = {
    ".env",  ".env.*",    "id_rsa", "id_ecdsa", "id_ed25519",       "*.key",           "*.p12",
    "*.pfx", "*.tfstate", ".netrc", ".pypirc",  ".git-credentials", "credentials.json"};

static const char *secret_kind(const char *name)
{
    if (text_ends(name, ".example") || text_ends(name, ".sample") || text_ends(name, ".template"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(secret_names); i++)
        if (fnmatch(secret_names[i], name, 0) == 0)
            return secret_names[i];
    return NULL;
}

/* Files of these kinds are often harmless, and programs need those. */
static bool holds_secret(const char *project, const char *relative)
{
    static const struct {
        const char *name, *content;
    } signs[] = {{"*.pem", "*PRIVATE KEY-----*"}, {".npmrc", "*_authToken=[!$\n]*"}};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (fnmatch(signs[i].name, path_name(relative), 0) != 0)
            continue;
        char start[16384] = "";
        AUTO_CLOSE int fd = file_open_beneath(project, relative, O_RDONLY);
        return read(fd, start, sizeof(start) - 1) > 0 && fnmatch(signs[i].content, start, 0) == 0;
    }
    return false;
}

static bool is_searched(const char *folder)
{
    return !text_equal(folder, ".git") && !text_equal(folder, "node_modules") &&
           !text_equal(folder, ".venv");
}

static int search_entry(void *context, const char *folder, const char *name)
{
    (void)folder;
    const struct search *search = context;
    AUTO_FREE char *relative =
        search->depth > 1 ? path_join(search->relative, name) : text_copy(name);
    AUTO_CLOSE int fd = file_open_beneath(search->project, relative, O_RDONLY | O_DIRECTORY);
    AUTO_FREE char *opened = system_path_of(fd);
    if (path_patterns_match(search->hidden, relative, fd >= 0))
        return 0;
    if (fd < 0 && (secret_kind(name) || holds_secret(search->project, relative)))
        text_list_add(search->found, relative);
    else if (fd >= 0 && search->depth < SEARCH_DEPTH && is_searched(name))
        file_each(opened, search_entry,
                  &(struct search){search->project, relative, search->hidden, search->depth + 1,
                                   search->found});
    return search->found->count >= SECRET_LIMIT;
}

void secrets_find(const char *project, const struct text_list *hidden, struct text_list *paths)
{
    file_each(project, search_entry, &(struct search){project, "", hidden, 1, paths});
}

char *secrets_pattern_for(const char *path)
{
    const char *name = path_name(path);
    const char *kind = secret_kind(name);
    if (kind && *kind == '*')
        return text_copy(kind);
    /* The name may be a stranger's, so what is not plain in it becomes a wildcard. */
    struct buffer pattern = {0};
    for (const char *at = name; *at; at++) {
        const char letter[] = {*at, '\0'};
        if (text_is_plain(letter, "._-+@"))
            buffer_add_text(&pattern, letter);
        else if (!text_ends(buffer_text(&pattern), "*"))
            buffer_add_text(&pattern, "*");
    }
    return buffer_take(&pattern);
}
