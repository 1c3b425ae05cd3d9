#include "daemon/job/engine_storage.h"

#include "common/protocol/channel.h"
#include "daemon/job/guest_steps.h"

/* Takes over `folders`, which may be NULL. */
static int ask_agent(const struct guest *guest, json_t *folders, bool *proven, struct error *error)
{
    json_auto_t *answer = NULL;
    json_t *request = json_pack("{so*}", "folders", folders);
    if (guest_call(guest, CHANNEL_STORAGE_CHECK, request, &answer, error) < 0)
        return -1;
    *proven = json_flag(answer, "proven");
    return 0;
}

static json_t *ask_podman_for_folders(const struct guest *guest, struct error *error)
{
    json_auto_t *info = NULL;
    const int status = guest_engine(guest, "GET", "/v4.0.0/libpod/info", NULL, &info, error);
    if (status < 0)
        return NULL;
    const char *images = json_text(info, "store.graphRoot");
    const char *volumes = json_text(info, "store.volumePath");
    if (*images && *volumes)
        return json_pack("[ss]", images, volumes);
    error_fail(error, "podman does not say where its storage is; it answers with status %d",
               status);
    return NULL;
}

static int check(const struct guest *guest, struct error *error)
{
    bool proven;
    if (ask_agent(guest, NULL, &proven, error) < 0)
        return -1;
    if (proven)
        return 0;
    json_t *folders = ask_podman_for_folders(guest, error);
    if (!folders)
        return -1;
    if (ask_agent(guest, folders, &proven, error) < 0)
        return -1;
    return proven ? 0
                  : error_fail(error, "cannot tell whether podman's storage is on the data disk");
}

int engine_storage_check_at_start(const struct guest *guest, struct error *error)
{
    if (check(guest, error) == 0)
        return 0;
    if (error->code != ERROR_GUEST)
        return -1;
    struct error no_such_settings;
    if (guest_steps_run_script(guest, "set-aside-settings", &no_such_settings) < 0)
        return -1;
    error->code = ERROR_SETUP;
    return error_hint(error, "the files in the box's ~/.config/containers that move the storage "
                             "now end in .refused; run `yard up` again to start without them");
}

int engine_storage_check_running(const struct guest *guest, struct error *error)
{
    if (check(guest, error) == 0)
        return 0;
    if (error->code == ERROR_GUEST)
        return error_hint(error, "copy out what you need from there, since it is lost when the VM "
                                 "stops; then run `yard restart`");
    bool can_check;
    struct error later;
    if (guest_steps_ask_feature(guest, CHANNEL_STORAGE_CHECK, &can_check, &later) < 0)
        return -1;
    return can_check ? -1 : 0;
}
