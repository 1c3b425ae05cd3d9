#include "guest/builder/solve/solve.h"

#include <string.h>
#include <unistd.h>

#include "common/image_reference.h"
#include "common/os/environment.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/protocol/image_mirror.h"
#include "common/text.h"
#include "guest/builder/solve/contexts.h"
#include "guest/builder/solve/leftovers.h"
#include "guest/builder/solve/secrets.h"
#include "guest/builder/solve/steps.h"
#include "guest/builder/wire/event.h"
#include "guest/mirrors/mirror_config.h"

struct solve {
    const struct job *job;
    const struct solve_request *request;
    const struct options *options;
    const struct dockerfile *dockerfile;
    struct contexts *contexts;
    const char *id_file;
    bool whole_contexts; /* rather than only what the Dockerfile reads of them */
};

struct attempt {
    struct steps steps;
    bool whole_contexts;
    int over; /* an event, which also stops podman */
};

static int translate(const struct solve *solve, struct translation *translation,
                     struct error *error)
{
    const struct options *options = solve->options;
    const struct translation_input input = {.arguments = options->arguments,
                                            .contexts = options->contexts,
                                            .target = options->target,
                                            .last_instruction = options->last_instruction.data,
                                            .uncached = &options->uncached_stages,
                                            .main_folder = solve->contexts->main,
                                            .context_digest = solve->contexts->digest.text};
    translation_free(translation);
    return translation_make(solve->dockerfile, &input, translation, error);
}

static const char *pull_policy(const struct solve *solve)
{
    if (!solve->options->pull)
        return "missing";
    /* Another target's image is known only by its ID, and "always" would fail on that. */
    return json_object_size(solve->request->inputs) > 0 ? "newer" : "always";
}

/* Without a network, podman gives a step no /etc/hosts, and so not even localhost. */
static int add_hosts_file(const struct solve *solve, struct text_list *command, struct error *error)
{
    const struct text_list *flags = &solve->options->flags;
    if (!text_list_has(flags, "--network=none"))
        return 0;
    AUTO_BUFFER struct buffer hosts = {0};
    buffer_add_text(&hosts, "127.0.0.1\tlocalhost\n::1\tlocalhost\n");
    for (size_t i = 0; i < flags->count; i++) {
        if (!text_starts(flags->items[i], "--add-host="))
            continue;
        const char *name = flags->items[i] + strlen("--add-host=");
        const char *colon = strchr(name, ':');
        if (colon)
            buffer_printf(&hosts, "%s\t%.*s\n", colon + 1, (int)(colon - name), name);
    }
    struct workspace *workspace = solve->job->workspace;
    AUTO_FREE char *path = workspace_path(workspace, workspace->folder);
    text_list_add_format(command, "--volume=%s:/etc/hosts:ro", path);
    return file_write(path, hosts.data, 0644, error);
}

/* Fills `environment` only if podman must be told of more mirrors than it knows. */
static int add_mirrors(const struct job *job, const struct text_list *images,
                       struct text_list *environment, struct error *error)
{
    AUTO_TEXT_LIST struct text_list registries = {0};
    image_reference_add_registries(images, &registries);
    AUTO_FREE char *settings = mirror_config_for(&registries);
    if (!settings)
        return 0;
    AUTO_FREE char *path = workspace_path(job->workspace, job->workspace->private);
    environment_add_vector(environment, environ);
    environment_set(environment, MIRROR_CONFIG_VARIABLE, path);
    return file_write(path, settings, 0600, error);
}

static int make_command(const struct solve *solve, const struct translation *translation, int over,
                        struct text_list *command, struct text_list *environment,
                        struct error *error)
{
    /* The client has left out what is to be ignored. */
    static const char *const fixed[] = {
        "podman",
        "build",
        "--format=docker",
        "--layers",
        "--force-rm",
        "--identity-label=false",
        "--ignorefile=/dev/null",
    };
    const struct job *job = solve->job;
    AUTO_FREE char *file = workspace_path(job->workspace, job->workspace->folder);
    if (file_write(file, buffer_text(&translation->text), 0600, error) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        text_list_add(command, fixed[i]);
    text_list_add_format(command, "--file=%s", file);
    text_list_add_format(command, "--iidfile=%s", solve->id_file);
    /* No step sees an argument that it does not declare. This one marks podman's containers. */
    text_list_add_format(command, "--build-arg=YARD_WORKSPACE=%s", job->workspace->folder);
    text_list_add_format(command, "--pull=%s", pull_policy(solve));
    text_list_add_all(command, &solve->options->flags);
    text_list_add_all(command, &solve->contexts->flags);
    outputs_add_flags(solve->request->outputs, job->workspace, command);
    if (add_hosts_file(solve, command, error) < 0)
        return -1;
    if (secrets_offer(job, translation, over, command, error) < 0)
        return -1;
    AUTO_TEXT_LIST struct text_list images = {0};
    text_list_add_all(&images, &translation->images);
    text_list_add_all(&images, &solve->contexts->images);
    if (job_add_logins(job, &images, command, error) < 0)
        return -1;
    text_list_add(command, solve->contexts->main);
    return add_mirrors(job, &images, environment, error);
}

static bool must_start_again(const struct attempt *attempt)
{
    return attempt->steps.inherited_files && !attempt->whole_contexts;
}

static void read_line(const struct task *task, const char *line)
{
    struct attempt *attempt = task->context;
    if (must_start_again(attempt))
        return;
    AUTO_FREE char *tidy = image_mirror_tidy(line);
    steps_read_line(&attempt->steps, tidy);
    if (must_start_again(attempt) || attempt->steps.inherited_secrets)
        event_raise(attempt->over);
}

static int run_podman(const struct solve *solve, struct attempt *attempt, struct error *error)
{
    AUTO_TEXT_LIST struct text_list command = {0};
    AUTO_TEXT_LIST struct text_list environment = {0};
    if (make_command(solve, attempt->steps.translation, attempt->over, &command, &environment,
                     error) < 0)
        return -1;
    struct task task = *solve->job->task;
    task.report = NULL;
    task.context = attempt;
    task.needs[TASK_NEED_LIMIT - 1] = (struct task_need){"stopped", attempt->over};
    const struct program program = {.arguments = (const char *const *)command.items,
                                    .environment = environment.items,
                                    .line = read_line};
    const int result = program_run(&program, &task, error);
    if (result < 0 && task_sleep(&task, 0, &(struct error){0}) < 0)
        leftovers_remove(solve->job->workspace->folder);
    if (attempt->steps.inherited_secrets)
        return error_fail(error, "yard cannot give a secret or an SSH agent to a step that comes "
                                 "from ONBUILD; write the step in the Dockerfile");
    return result < 0 ? steps_explain(&attempt->steps, error) : 0;
}

static int build(struct solve *solve, struct error *error)
{
    AUTO_TRANSLATION struct translation translation = {0};
    if (translate(solve, &translation, error) < 0)
        return -1;
    if (contexts_fetch(solve->contexts, solve->whole_contexts ? NULL : translation.paths, error) <
        0)
        return -1;
    /* The first translation said what to fetch. This one knows what came. */
    if (translate(solve, &translation, error) < 0)
        return -1;
    AUTO_CLOSE int over = event_new();
    struct attempt attempt = {
        .steps = {.progress = solve->job->progress, .translation = &translation},
        .whole_contexts = solve->whole_contexts,
        .over = over};
    const int result = run_podman(solve, &attempt, error);
    event_raise(over);
    steps_free(&attempt.steps);
    if (!must_start_again(&attempt) || attempt.steps.inherited_secrets)
        return result;
    progress_log(solve->job->progress, "ONBUILD may read any file, so the build starts again");
    solve->whole_contexts = true;
    return build(solve, error);
}

char *solve_run(const struct job *job, const struct solve_request *request, struct error *error)
{
    AUTO_OPTIONS struct options options = {0};
    if (options_read(request->attributes, &options, error) < 0)
        return NULL;
    AUTO_CONTEXTS struct contexts contexts = {
        .job = job, .options = &options, .inputs = request->inputs};
    if (contexts_fetch_dockerfile(&contexts, error) < 0)
        return NULL;
    AUTO_DOCKERFILE struct dockerfile dockerfile = {0};
    if (dockerfile_parse(buffer_text(&contexts.dockerfile), &dockerfile, error) < 0)
        return NULL;
    if (options.imports_cache)
        progress_warn(job->progress, "yard does not read --cache-from: podman cannot use "
                                     "BuildKit's caches, so it builds what it lacks");
    if (dockerfile.wants_checks)
        progress_warn(job->progress, "yard does not run the checks that `# check=` asks for: "
                                     "podman has none");
    AUTO_FREE char *id_file = workspace_path(job->workspace, job->workspace->folder);
    struct solve solve = {.job = job,
                          .request = request,
                          .options = &options,
                          .dockerfile = &dockerfile,
                          .contexts = &contexts,
                          .id_file = id_file};
    if (build(&solve, error) < 0)
        return NULL;
    AUTO_FREE char *id = file_text(id_file);
    if (!*id) {
        error_fail(error, "podman built no image");
        return NULL;
    }
    return text_format("%s%s", text_starts(id, "sha256:") ? "" : "sha256:", id);
}
