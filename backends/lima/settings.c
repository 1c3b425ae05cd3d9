#include "backends/lima/settings.h"

#include <nettle/base64.h>
#include <string.h>

#include "common/buffer.h"
#include "common/escape.h"
#include "common/os/file.h"
#include "common/places.h"
#include "common/text.h"
#include "common/units.h"

/* By this line, a later start finds yard's scripts among the template's. */
#define OWN_SCRIPT "# Written by yard at each start."

int settings_check_plan(const struct plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->shares.count; i++) {
        const char *path = plan->shares.items[i].path;
        if (strpbrk(path, "{}[],:#\r\n"))
            return error_set(error, ERROR_CONFIG,
                             "Lima cannot share %s, because its path has a line break or one of "
                             "{}[],:# in it; rename the folder, or use the libvirt backend",
                             path);
    }
    return 0;
}

static json_t *own_scripts(const struct backend_firewall *firewall, struct error *error)
{
    AUTO_FREE char *path = places_template("lima/provision.sh");
    AUTO_BUFFER struct buffer body = {0};
    if (file_read(path, MIB, &body, error) < 0)
        return NULL;
    AUTO_FREE char *ruleset = escape_sh(firewall->ruleset);
    AUTO_FREE char *hosts = escape_sh(firewall->hosts);
    AUTO_FREE char *as_root = text_format("#!/bin/sh\n" OWN_SCRIPT "\nruleset=%s\nhosts=%s\n%s",
                                          ruleset, hosts, buffer_text(&body));
    static const char as_user[] =
        "#!/bin/sh\n" OWN_SCRIPT "\nsystemctl --user enable --now podman.socket\n";
    json_t *scripts = json_array();
    json_array_append_new(scripts, json_pack("{ss ss}", "mode", "system", "script", as_root));
    json_array_append_new(scripts, json_pack("{ss ss}", "mode", "user", "script", as_user));
    return scripts;
}

static json_t *mebibytes(uint64_t bytes)
{
    return json_sprintf("%juMiB", (uintmax_t)(bytes / MIB));
}

static json_t *mounts_of(const struct share_list *shares)
{
    json_t *mounts = json_array();
    for (size_t i = 0; i < shares->count; i++) {
        const struct share *share = &shares->items[i];
        json_array_append_new(mounts, json_pack("{ss ss sb}", "location", share->path, "mountPoint",
                                                share->path, "writable", share->writable));
    }
    return mounts;
}

/* Besides the sizes, all by which a template could open the host to the guest. */
static json_t *fixed_settings(const struct plan *plan, const char *vm_type)
{
    json_t *settings = json_object();
    if (vm_type)
        json_object_set_new(settings, "vmType", json_string(vm_type));
    json_object_set_new(settings, "cpus", json_integer(plan->cpus));
    json_object_set_new(settings, "memory", mebibytes(plan->memory));
    json_object_set_new(settings, "disk", mebibytes(plan->disk));
    json_object_set_new(settings, "mounts", mounts_of(&plan->shares));
    json_object_set_new(settings, "portForwards",
                        json_pack("[{ss ss}]", "guestSocket",
                                  "/run/user/{{.UID}}/podman/podman.sock", "hostSocket",
                                  "{{.Dir}}/sock/podman.sock"));
    json_object_set_new(settings, "copyToHost", json_array());
    json_object_set_new(settings, "networks", json_array());
    json_object_set_new(settings, "plain", json_false());
    json_object_set_new(settings, "propagateProxyEnv", json_false());
    json_object_set_new(settings, "ssh",
                        json_pack("{sb sb}", "forwardAgent", false, "forwardX11", false));
    return settings;
}

/* The values travel in base64, so that none can be read as part of the expression. */
char *settings_expression(const struct backend_spec *spec, const char *vm_type, struct error *error)
{
    json_t *scripts = own_scripts(spec->firewall, error);
    if (!scripts)
        return NULL;
    json_auto_t *values =
        json_pack("{so so}", "fixed", fixed_settings(spec->plan, vm_type), "scripts", scripts);
    AUTO_FREE char *text = json_dumps(values, JSON_COMPACT);
    AUTO_FREE char *encoded = memory_new(BASE64_ENCODE_RAW_LENGTH(strlen(text)) + 1);
    base64_encode_raw(encoded, strlen(text), (const uint8_t *)text);
    return text_format("(\"%s\" | @base64d | from_json) as $yard | . *= $yard.fixed | .provision = "
                       "((.provision // []) | map(select((.script // \"\") | contains(\"" OWN_SCRIPT
                       "\") | not))) + $yard.scripts",
                       encoded);
}

/* The first thing that opens the host further than the plan does, or NULL. */
static const char *find_extra(const json_t *config, const struct plan *plan)
{
    size_t index;
    json_t *mount;
    json_array_foreach (json_at(config, "mounts"), index, mount) {
        const char *location = json_text(mount, "location");
        const struct share *share = share_list_find(&plan->shares, location);
        if (!share || share->writable != json_flag(mount, "writable"))
            return location;
    }
    if (json_flag(config, "ssh.forwardAgent"))
        return "ssh.forwardAgent";
    if (json_array_size(json_at(config, "networks")))
        return "networks";
    if (json_array_size(json_at(config, "copyToHost")))
        return "copyToHost";
    return NULL;
}

int settings_confirm(const json_t *config, const struct plan *plan, struct error *error)
{
    const char *extra = find_extra(config, plan);
    if (!extra)
        return 0;
    error_fail(error, "Lima would give the VM something that yard did not ask for: %s", extra);
    return error_hint(error, "remove it from default.yaml and override.yaml in Lima's _config "
                             "folder, or set LIMA_HOME to another folder");
}
