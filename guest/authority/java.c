#include "guest/authority/java.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/os/environment.h"
#include "common/os/file.h"
#include "common/text.h"
#include "guest/authority/keystore.h"
#include "guest/authority/trust_files.h"
#include "guest/authority/trust_paths.h"

enum {
    NAME_LENGTH = 16
};

/* Java prefers jssecacerts, if there is one. Up to version 8 a JDK has a folder jre. */
static void add_stores_of(const char *home, struct text_list *stores)
{
    static const char *const places[] = {"lib/security/jssecacerts", "lib/security/cacerts",
                                         "jre/lib/security/jssecacerts",
                                         "jre/lib/security/cacerts"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        AUTO_FREE char *path = text_format("%s/%s", home, places[i]);
        AUTO_FREE char *real = file_exists(path) ? realpath(path, NULL) : NULL;
        if (real) {
            text_list_add_once(stores, real);
            return;
        }
    }
}

static void add_matching(const char *folder, const char *pattern, struct text_list *stores)
{
    AUTO_FREE char *whole = text_format("%s/%s", folder, pattern);
    glob_t homes;
    if (glob(whole, GLOB_ONLYDIR, NULL, &homes) != 0)
        return;
    for (size_t i = 0; i < homes.gl_pathc; i++)
        add_stores_of(homes.gl_pathv[i], stores);
    globfree(&homes);
}

static void add_from_path(const char *search_path, struct text_list *stores)
{
    AUTO_FREE char *folders = text_copy(search_path);
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *program = text_format("%s/java", folder);
        AUTO_FREE char *real = file_exists(program) ? realpath(program, NULL) : NULL;
        if (!real || !text_ends(real, "/bin/java"))
            continue;
        real[strlen(real) - strlen("/bin/java")] = '\0';
        add_stores_of(real, stores);
    }
}

void java_find_stores(const struct text_list *environment, struct text_list *stores)
{
    static const char *const in_system[] = {"usr/lib/jvm/*", "usr/lib64/jvm/*", "usr/java/*",
                                            "opt/*",         "opt/java/*",      "usr/share/*/jdk"};
    static const char *const in_home[] = {".sdkman/candidates/java/*", ".asdf/installs/java/*",
                                          ".local/share/mise/installs/java/*", ".gradle/jdks/*",
                                          ".jdks/*"};
    const char *java_home = environment_get(environment, "JAVA_HOME");
    const char *search_path = environment_get(environment, "PATH");
    const char *home = environment_get(environment, "HOME");
    if (java_home)
        add_stores_of(java_home, stores);
    if (search_path)
        add_from_path(search_path, stores);
    for (size_t i = 0; i < COUNT_OF(in_system); i++)
        add_matching("", in_system[i], stores);
    for (size_t i = 0; home && i < COUNT_OF(in_home); i++)
        add_matching(home, in_home[i], stores);
}

static bool read_store(const char *path, struct keystore *store)
{
    AUTO_BUFFER struct buffer file = {0};
    if (!trust_files_read(path, &file))
        return false;
    return keystore_read_jks(store, &file) || keystore_read_pkcs12(store, &file);
}

/* On Fedora and Alpine, p11-kit renames a new store into place, which fails on a mount point. */
static bool is_renewed_by_renaming(const char *store)
{
    return text_starts(store, "/etc/") &&
           (file_exists("/usr/bin/trust") || file_exists("/usr/bin/p11-kit"));
}

bool java_can_cover(const struct text_list *stores)
{
    for (size_t i = 0; i < stores->count; i++) {
        AUTO_KEYSTORE struct keystore content = {0};
        if (is_renewed_by_renaming(stores->items[i]) || !read_store(stores->items[i], &content))
            return false;
    }
    return stores->count > 0;
}

bool java_edit(const char *store, const char *authority)
{
    AUTO_BUFFER struct buffer old = {0};
    AUTO_KEYSTORE struct keystore content = {0};
    if (!trust_files_read(store, &old) || !keystore_read_jks(&content, &old))
        return false;
    AUTO_BUFFER struct buffer file = {0};
    keystore_write(&content, authority, &file);
    AUTO_CLOSE int fd = open(store, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 && trust_files_edit(fd, &old, &file) == 0;
}

static int put_store(const char *path, const struct keystore *content, const char *authority,
                     struct error *error)
{
    AUTO_BUFFER struct buffer file = {0};
    keystore_write(content, authority, &file);
    return trust_files_put(path, &file, error);
}

int java_cover(const char *store, const char *authority, struct error *error)
{
    AUTO_FREE char *copy =
        text_format(TRUST_FOLDER "/java-%s.jks", digest_of_text(store, NAME_LENGTH).text);
    if (file_exists(copy))
        return java_edit(copy, authority) ? 0 : error_fail(error, "cannot renew %s", store);
    AUTO_KEYSTORE struct keystore content = {0};
    struct stat facts;
    if (!*authority || !read_store(store, &content) || stat(store, &facts) < 0)
        return 0;
    if (put_store(copy, &content, authority, error) < 0)
        return -1;
    /* Whoever could add to the store still can. */
    if (chown(copy, facts.st_uid, facts.st_gid) == 0)
        chmod(copy, facts.st_mode & ACCESSPERMS);
    if (mount(copy, store, NULL, MS_BIND, NULL) < 0)
        return error_errno(error, "cannot mount over %s", store);
    return 0;
}

int java_put_keystore(const struct text_list *stores, const char *roots, const char *authority,
                      struct error *error)
{
    AUTO_KEYSTORE struct keystore content = {0};
    for (size_t i = 0; i < stores->count && !content.count; i++)
        read_store(stores->items[i], &content);
    if (!content.count)
        keystore_read_pem(&content, roots);
    return put_store(TRUST_KEYSTORE, &content, authority, error);
}
