#include "provision/prebuilt.h"

#include <stdlib.h>
#include <string.h>

#include "common/os/file.h"
#include "common/os/host.h"
#include "common/os/path.h"
#include "common/places.h"
#include "common/text.h"
#include "common/units.h"
#include "provision/checksums.h"
#include "provision/download.h"

#define CHECKSUMS "SHA256SUMS"
#define CHECKSUMS_LIMIT MIB

/* Beside the recipe, so that a build tree never takes the address of an installed yard. */
static char *packaged_file(const char *name)
{
    AUTO_FREE char *recipe = places_template("image");
    AUTO_FREE char *templates = path_parent(recipe);
    return text_format("%s/prebuilt/%s", templates, name);
}

static bool is_address(const char *text)
{
    const bool is_url = text_starts(text, "https://") || text_starts(text, "http://");
    return is_url ? !strpbrk(text, "?# \t\r\n") : text[0] == '/';
}

/* `origin` names where the address is from. */
static int take_address(struct prebuilt *prebuilt, const char *address, const char *origin,
                        struct error *error)
{
    if (!is_address(address)) {
        error_set(error, ERROR_CONFIG, "%s has \"%s\", which is not the address of a folder",
                  origin, address);
        return error_hint(error, "set " PREBUILT_VARIABLE " to an http or https URL without a "
                                 "query, to an absolute path, or to off");
    }
    const char *slash = text_ends(address, "/") ? "" : "/";
    prebuilt->location =
        text_format("%s%syard-image-%s.tar.zst", address, slash, host_architecture()->name);
    prebuilt->checksums = text_format("%s%s" CHECKSUMS, address, slash);
    return 0;
}

static char *read_digest(const char *list, const char *location, const struct task *task,
                         struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    char *digest = NULL;
    if (download_text(list, CHECKSUMS_LIMIT, &text, task, error) == 0)
        digest = checksums_find(&text, path_name(location), error);
    if (!digest)
        error_prefix(error, "cannot get its checksum from %s", list);
    return digest;
}

static int find_packaged(struct prebuilt *prebuilt, const struct task *task, struct error *error)
{
    AUTO_FREE char *path = packaged_file("address");
    AUTO_FREE char *list = packaged_file(CHECKSUMS);
    if (!file_exists(path))
        return 0;
    AUTO_FREE char *address = file_text(path);
    if (take_address(prebuilt, address, path, error) < 0)
        return -1;
    if (!file_exists(list))
        return 0;
    prebuilt->digest = read_digest(list, prebuilt->location, task, error);
    if (prebuilt->digest)
        return 0;
    error_prefix(error, "cannot use the image %s", prebuilt->location);
    return error_hint(error, "install yard again, or run `yard image build`");
}

int prebuilt_find(struct prebuilt *prebuilt, const struct task *task, struct error *error)
{
    const char *chosen = task_getenv(task, PREBUILT_VARIABLE);
    if (!host_architecture() || text_equal(chosen, "off"))
        return 0;
    if (chosen && *chosen)
        return take_address(prebuilt, chosen, PREBUILT_VARIABLE, error);
    return find_packaged(prebuilt, task, error);
}

char *prebuilt_digest(const struct prebuilt *prebuilt, const struct task *task, struct error *error)
{
    if (prebuilt->digest)
        return text_copy(prebuilt->digest);
    task_report(task, TASK_PROGRESS, "Fetching the guest image's checksum");
    return read_digest(prebuilt->checksums, prebuilt->location, task, error);
}

void prebuilt_free(struct prebuilt *prebuilt)
{
    free(prebuilt->location);
    free(prebuilt->checksums);
    free(prebuilt->digest);
}
