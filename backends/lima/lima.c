/* VMs that are kept by Lima 1.x or 2.x. docs/backends.md says what holds in them. */
#include "backends/lima/lima.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "backends/lima/settings.h"
#include "backends/tool.h"
#include "backends/tool_vm.h"
#include "common/digest.h"
#include "common/escape.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/places.h"
#include "common/text.h"

#define LIMACTL(...) PROGRAM_ARGUMENTS("limactl", __VA_ARGS__)

/* One object a line, and nothing at all if there is no VM. */
static json_t *list_raw(const struct task *task, struct error *error)
{
    const char *const *arguments = LIMACTL("list", "--json");
    AUTO_FREE char *text = tool_ask(arguments, task, error);
    json_auto_t *found = text ? json_array() : NULL;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        json_auto_t *entry = *line ? json_loads(line, 0, NULL) : NULL;
        if (*line && !(*json_text(entry, "name") && *json_text(entry, "dir"))) {
            tool_misheard(arguments, line, error);
            return NULL;
        }
        json_array_append(found, entry);
    }
    return json_incref(found);
}

static int list(const char *run_folder, struct backend_listing *listing, const struct task *task,
                struct error *error)
{
    (void)run_folder;
    json_auto_t *found = list_raw(task, error);
    if (!found)
        return -1;
    size_t index;
    json_t *entry;
    json_array_foreach (found, index, entry) {
        text_list_add(&listing->names, json_text(entry, "name"));
        /* A broken one may well have processes left. */
        if (!text_equal(json_text(entry, "status"), "Stopped"))
            text_list_add(&listing->running, json_text(entry, "name"));
    }
    return 0;
}

static json_t *describe(const struct backend_vm *vm, const struct task *task, struct error *error)
{
    json_auto_t *found = list_raw(task, error);
    for (size_t i = 0; i < json_array_size(found); i++)
        if (text_equal(json_text(json_array_get(found, i), "name"), vm->name))
            return json_incref(json_array_get(found, i));
    if (found)
        error_fail(error, "`limactl list` does not show %s", vm->name);
    return NULL;
}

static const char *choose_vm_type(const struct plan_lima *lima, const json_t *info,
                                  struct error *error)
{
    const json_t *offered = json_at(info, "vmTypes");
    if (!lima->vm_type) {
        const char *usual = json_text(info, "defaultTemplate.vmType");
        if (json_has_text(offered, usual))
            return usual;
        return json_has_text(offered, "vz") ? "vz" : "qemu";
    }
    if (json_has_text(offered, lima->vm_type))
        return lima->vm_type;
    AUTO_FREE char *names = json_dumps(offered, 0);
    error_set(error, ERROR_CONFIG, "lima.vmType is %s, but this limactl offers only %s",
              lima->vm_type, names ? names : "others");
    return NULL;
}

/* A file's trusted text is written out, since the file itself may be the guest's to change. */
static char *locate_template(const struct backend_spec *spec, unsigned version, struct error *error)
{
    const struct plan_lima *lima = &spec->plan->lima;
    if (lima->template_text) {
        AUTO_FREE char *copy = path_join(spec->vm.state_folder, "template.yaml");
        return file_write(copy, lima->template_text, 0600, error) < 0 ? NULL : text_copy(copy);
    }
    if (lima->template && !text_starts(lima->template, "template:"))
        return text_copy(lima->template);
    const char *name = lima->template ? lima->template + strlen("template:") : "podman";
    return text_format("template:%s%s", version < 2 ? "//" : "", name + strspn(name, "/"));
}

static char *origin_file(const struct backend_vm *vm)
{
    return path_join(vm->state_folder, "origin");
}

/* Identifies the settings that count only when a VM is created. It is stored, so it must stay. */
static struct digest_text origin_of(const struct plan_lima *lima)
{
    json_auto_t *settings = json_pack("{ss* ss* ss*}", "template", lima->template, "text",
                                      lima->template_text, "vmType", lima->vm_type);
    if (json_object_size(settings) == 0)
        return digest_of_text("", 16);
    AUTO_FREE char *text = json_dumps(settings, JSON_SORT_KEYS);
    return digest_of_text(text, 16);
}

static int create_new(const struct backend_spec *spec, const struct task *task, struct error *error)
{
    json_auto_t *info = tool_ask_json(LIMACTL("info"), task, error);
    if (!info)
        return -1;
    const unsigned version = tool_major_version(json_text(info, "version"));
    if (version < 1)
        return error_fail(
            error, "yard needs Lima 1.0 or later, and `limactl info` gives the version \"%s\"",
            json_text(info, "version"));
    const char *vm_type = choose_vm_type(&spec->plan->lima, info, error);
    if (!vm_type)
        return -1;
    AUTO_FREE char *template = locate_template(spec, version, error);
    if (!template)
        return -1;
    AUTO_FREE char *expression = settings_expression(spec, vm_type, error);
    if (!expression)
        return -1;
    AUTO_FREE char *origin = origin_file(&spec->vm);
    if (file_write(origin, origin_of(&spec->plan->lima).text, 0600, error) < 0)
        return -1;
    return tool_do(LIMACTL("create", "--tty=false", "--name", spec->vm.name, "--set", expression,
                           "--", template),
                   task, error);
}

static int update(const struct backend_spec *spec, const struct task *task, struct error *error)
{
    AUTO_FREE char *path = origin_file(&spec->vm);
    AUTO_FREE char *origin = file_text(path);
    if (!text_equal(origin, origin_of(&spec->plan->lima).text))
        task_report(task, TASK_NOTICE,
                    "the VM keeps the `lima` settings that it was created with, until `yard rm`");
    AUTO_FREE char *expression = settings_expression(spec, NULL, error);
    if (!expression)
        return -1;
    const struct task brief = task_within(task, TOOL_STOP_MS);
    return tool_do(LIMACTL("edit", "--tty=false", "--set", expression, spec->vm.name), &brief,
                   error);
}

static int create(const struct backend_spec *spec, bool exists, const struct task *task,
                  struct error *error)
{
    if (file_make_folders(spec->vm.state_folder, 0700, error) < 0)
        return -1;
    return exists ? update(spec, task, error) : create_new(spec, task, error);
}

/* Lima goes on when a provision script or a mount fails, so only the guest can tell. */
static int check_guest(const struct backend_spec *spec, const struct text_list *ssh,
                       const struct task *task, struct error *error)
{
    AUTO_FREE char *path = places_template("lima/check.sh");
    AUTO_FREE char *script = file_text(path);
    AUTO_FREE char *quoted = escape_sh(script);
    AUTO_BUFFER struct buffer command = {0};
    buffer_printf(&command, "sh -c %s sh", quoted);
    for (size_t i = 0; i < spec->plan->shares.count; i++) {
        AUTO_FREE char *word = escape_sh(spec->plan->shares.items[i].path);
        buffer_printf(&command, " %s", word);
    }
    AUTO_TEXT_LIST struct text_list arguments = {0};
    text_list_add_all(&arguments, ssh);
    text_list_add(&arguments, command.data);
    AUTO_FREE char *loaded = tool_ask((const char *const *)arguments.items, task, error);
    if (!loaded)
        return error_wrap(error, "the VM is not set up as yard asked");
    if (!strstr(loaded, spec->firewall->mark))
        return error_fail(error, "the VM's firewall does not show the rules that yardd sent");
    return 0;
}

/* limactl only points to this log, which goes with the VM. */
static void quote_host_agent(const json_t *description, struct error *error)
{
    enum {
        LINES = 4
    };
    AUTO_FREE char *path = path_join(json_text(description, "dir"), "ha.stderr.log");
    AUTO_FREE char *tail = file_tail(path, 8192);
    json_auto_t *said = json_array();
    for (char *rest = tail, *line; (line = strsep(&rest, "\n"));) {
        json_auto_t *entry = json_loads(line, 0, NULL);
        json_array_append(said, json_at(entry, "msg"));
    }
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = MAX(json_array_size(said), LINES) - LINES; i < json_array_size(said); i++)
        buffer_printf(&text, "ha.stderr.log: %.400s\n", json_text_item(said, i));
    program_quote(error, buffer_text(&text));
}

static void add_ssh_command(const char *name, const char *folder, struct text_list *ssh)
{
    text_list_add(ssh, "ssh");
    text_list_add(ssh, "-F");
    text_list_add_format(ssh, "%s/ssh.config", folder);
    text_list_add(ssh, "-oBatchMode=yes");
    text_list_add(ssh, "-oLogLevel=ERROR");
    text_list_add(ssh, "-oForwardAgent=no");
    text_list_add(ssh, "-oForwardX11=no");
    text_list_add_format(ssh, "lima-%s", name);
}

static int start(const struct backend_spec *spec, struct backend_started *started,
                 const struct task *task, struct error *error)
{
    json_auto_t *before = describe(&spec->vm, task, error);
    if (!before)
        return -1;
    if (settings_confirm(json_at(before, "config"), spec->plan, error) < 0)
        return -1;
    if (tool_do(LIMACTL("start", "--tty=false", "--timeout=1h", spec->vm.name), task, error) < 0) {
        quote_host_agent(before, error);
        return -1;
    }
    json_auto_t *after = describe(&spec->vm, task, error);
    if (!after)
        return -1;
    if (text_equal(json_text(after, "config.mountType"), "reverse-sshfs"))
        task_report(task, TASK_NOTICE,
                    "Lima shares folders through reverse-sshfs here, which does not keep a hostile "
                    "guest inside them");
    const char *folder = json_text(after, "dir");
    AUTO_TEXT_LIST struct text_list ssh = {0};
    add_ssh_command(spec->vm.name, folder, &ssh);
    if (check_guest(spec, &ssh, task, error) < 0)
        return -1;
    AUTO_FREE char *socket = path_join(folder, "sock/podman.sock");
    const struct tool_vm_access access = {.socket = socket,
                                          .ssh = &ssh,
                                          .pid = (pid_t)json_count(after, "driverPID"),
                                          .folder = folder};
    tool_vm_fill_started(&access, started);
    return 0;
}

static int shut_down(const char *name, const struct task *task, struct error *error)
{
    /* A stop that hangs must leave time for the forced one. */
    struct task gentle = task_within(task, 2 * TOOL_STOP_MS);
    gentle.deadline -= (gentle.deadline - clock_now()) / 2;
    if (tool_do(LIMACTL("stop", name), &gentle, error) == 0)
        return 0;
    task_report(task, TASK_NOTICE, "stopping the VM by force: %s", error->message);
    const struct task forced = task_within(task, TOOL_STOP_MS);
    return tool_do(LIMACTL("stop", "--force", name), &forced, error);
}

static int stop(const struct backend_vm *vm, const struct task *task, struct error *error)
{
    enum tool_vm_state state;
    if (tool_vm_find(&lima_backend, vm, &state, task, error) < 0)
        return -1;
    if (state == TOOL_VM_RUNNING && shut_down(vm->name, task, error) < 0)
        return -1;
    return file_remove_tree(vm->run_folder, error);
}

static int remove_vm(const struct backend_vm *vm, const struct task *task, struct error *error)
{
    const struct task brief = task_within(task, TOOL_STOP_MS);
    enum tool_vm_state state;
    if (tool_vm_find(&lima_backend, vm, &state, &brief, error) < 0)
        return -1;
    if (state != TOOL_VM_ABSENT &&
        tool_do(LIMACTL("delete", "--force", vm->name), &brief, error) < 0)
        return -1;
    return tool_vm_remove_folders(vm, error);
}

static void examine(const struct backend_needs *needs, json_t *findings, const struct task *task)
{
    (void)needs;
    tool_vm_examine(&lima_backend, findings, task);
}

static const char *const placing_variables[] = {"HOME", "LIMA_HOME", NULL};

static const struct backend_network network = {
    .subnet = "192.168.5.0/24", .gateway = "192.168.5.2", .resolver = "192.168.5.3"};

const struct backend lima_backend = {
    .name = "lima",
    .tool = "limactl",
    .capabilities = CAPABILITY_CONCURRENT | CAPABILITY_READONLY_SHARES,
    .start_limit_ms = TOOL_START_MS,
    .placing_variables = placing_variables,
    .list = list,
    .create = create,
    .start = start,
    .stop = stop,
    .remove = remove_vm,
    .open_engine = tool_vm_open_engine,
    .check_plan = settings_check_plan,
    .examine = examine,
    .inspect = tool_vm_inspect,
    .measure = tool_vm_measure,
    .network = &network,
    .shell = &tool_vm_shell,
};
