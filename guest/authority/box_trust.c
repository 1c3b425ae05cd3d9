#include "guest/authority/box_trust.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/log.h"
#include "common/os/file.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "guest/authority/java.h"
#include "guest/authority/pem.h"
#include "guest/authority/trust_files.h"
#include "guest/authority/trust_paths.h"
#include "guest/authority/trust_variables.h"

/* update-ca-certificates writes the bundle anew, and then runs this. */
#define HOOK "/etc/ca-certificates/update.d/yard-authority"
/* The paths of the Java stores that were changed, as JSON. */
#define EDITED_STORES TRUST_FOLDER "/edited-stores"

static int edit_bundle(const char *authority, struct error *error)
{
    /* The call "files" takes the same lock, to add the host's authorities. */
    AUTO_CLOSE int fd = open(TRUST_DEBIAN_BUNDLE, O_WRONLY | O_CLOEXEC);
    AUTO_BUFFER struct buffer old = {0};
    if (fd < 0 || flock(fd, LOCK_EX) < 0 || !trust_files_read(TRUST_DEBIAN_BUNDLE, &old))
        return error_errno(error, "cannot open " TRUST_DEBIAN_BUNDLE);
    AUTO_FREE char *others = pem_without_marked(buffer_text(&old));
    AUTO_BUFFER struct buffer bundle = {0};
    buffer_add_text(&bundle, others);
    if (*authority && !text_ends(others, "\n"))
        buffer_add_text(&bundle, "\n");
    buffer_add_text(&bundle, authority);
    if (trust_files_edit(fd, &old, &bundle) < 0)
        return error_errno(error, "cannot write " TRUST_DEBIAN_BUNDLE);
    return 0;
}

static void list_edited(struct text_list *stores)
{
    json_auto_t *paths = json_load_file(EDITED_STORES, 0, NULL);
    text_list_add_json(stores, paths);
}

static bool is_on_system_disk(const char *path)
{
    struct stat file, root;
    return stat(path, &file) == 0 && stat("/", &root) == 0 && file.st_dev == root.st_dev;
}

/* Gives whether there is a store, and each has the authority now. */
static bool edit_stores(const struct text_list *stores, const char *authority)
{
    AUTO_TEXT_LIST struct text_list edited = {0};
    list_edited(&edited);
    bool all = stores->count > 0;
    for (size_t i = 0; i < stores->count; i++) {
        if (is_on_system_disk(stores->items[i]) && java_edit(stores->items[i], authority))
            text_list_add_once(&edited, stores->items[i]);
        else
            all = false;
    }
    json_auto_t *paths = text_list_to_json(&edited);
    json_dump_file(paths, EDITED_STORES, 0);
    return all;
}

/* Commands that still run have variables which name the files in TRUST_FOLDER, so those stay. */
int box_trust_install(const char *authority, struct error *error)
{
    if (edit_bundle(authority, error) < 0)
        return -1;
    if (!*authority)
        unlink(HOOK);
    else if (!file_exists(HOOK) && symlink(GUEST_SCRIPTS "/restore-authority", HOOK) < 0)
        return error_errno(error, "cannot create " HOOK);

    const struct text_list none = {0};
    AUTO_TEXT_LIST struct text_list stores = {0};
    list_edited(&stores);
    java_find_stores(&none, &stores);
    edit_stores(&stores, authority);
    java_edit(TRUST_KEYSTORE, authority);
    struct error problem;
    if (trust_files_merge(authority, &none, &problem) < 0)
        log_line("yard-agent: %s", problem.message);
    return 0;
}

void box_trust_join(const char *authority, const char *folder, struct text_list *environment)
{
    const struct trust_targets targets = {
        .bundle = TRUST_DEBIAN_BUNDLE, .extra = TRUST_DEBIAN_BUNDLE, .folder = folder};
    trust_variables_set(environment, &targets);
    struct error error;
    if (trust_files_merge(authority, environment, &error) < 0)
        log_line("yard-agent: %s", error.message);

    AUTO_TEXT_LIST struct text_list with_home = {0};
    AUTO_TEXT_LIST struct text_list stores = {0};
    text_list_add_all(&with_home, environment);
    text_list_add(&with_home, "HOME=" GUEST_HOME);
    java_find_stores(&with_home, &stores);
    if (edit_stores(&stores, authority))
        return;
    AUTO_FREE char *roots = file_text(TRUST_DEBIAN_BUNDLE);
    if (java_put_keystore(&stores, roots, authority, &error) < 0)
        log_line("yard-agent: %s", error.message);
    else
        trust_variables_set_java(environment);
}
