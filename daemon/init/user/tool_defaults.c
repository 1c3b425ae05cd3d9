#include "daemon/init/user/tool_defaults.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/text.h"
#include "common/units.h"
#include "daemon/init/user/ask_tool.h"
#include "provision/image.h"

#define WORDS PROGRAM_ARGUMENTS

/* Each asker gives false if the tool is absent or does not say. `scratch` is an empty folder. */
typedef bool asker(const struct survey *survey, const char *scratch, struct url *url);

/* Warnings have URLs too, so the answer is the one that follows `mark`, or is alone on a line. */
static bool find_answer(const char *output, const char *mark, struct url *url)
{
    if (mark) {
        const char *marked = strstr(output, mark);
        return marked && url_first(marked, url);
    }
    AUTO_FREE char *copy = text_copy(output);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
        if (text_starts(line, "http") && !strchr(text_trim(line), ' ') && url_first(line, url))
            return true;
    return false;
}

static bool ask(const struct survey *survey, const struct question *question, const char *mark,
                struct url *url)
{
    AUTO_FREE char *output = ask_tool(survey, question);
    return output && find_answer(output, mark, url);
}

/* Without this, the answer would be the user's own setting, which a container does not have. */
static bool ask_without_npmrc(const struct survey *survey, const char *scratch,
                              const char *const *arguments, struct url *url)
{
    AUTO_FREE char *global = text_format("npm_config_globalconfig=%s/none", scratch);
    AUTO_FREE char *cache = text_format("npm_config_cache=%s", scratch);
    const struct question question = {
        arguments,
        WORDS("npm_config_userconfig=/dev/null", global, cache, "npm_config_update_notifier=false",
              "YARN_IGNORE_PATH=1", "YARN_RC_FILENAME=.none.yml", "YARN_ENABLE_TELEMETRY=0")};
    return ask(survey, &question, NULL, url);
}

static bool ask_npm(const struct survey *survey, const char *scratch, struct url *url)
{
    return ask_without_npmrc(survey, scratch, WORDS("npm", "config", "get", "registry"), url);
}

static bool ask_pnpm(const struct survey *survey, const char *scratch, struct url *url)
{
    return ask_without_npmrc(survey, scratch, WORDS("pnpm", "config", "get", "registry"), url);
}

/* The setting has one name in yarn 1 and another since, and Debian calls the program yarnpkg. */
static bool ask_yarn(const struct survey *survey, const char *scratch, struct url *url)
{
    AUTO_FREE char *usual = ask_tool_find(survey, "yarn");
    const char *yarn = usual ? "yarn" : "yarnpkg";
    if (ask_without_npmrc(survey, scratch, WORDS(yarn, "config", "get", "npmRegistryServer"), url))
        return true;
    return ask_without_npmrc(survey, scratch, WORDS(yarn, "config", "get", "registry"), url);
}

static bool ask_pip(const struct survey *survey, const char *scratch, struct url *url)
{
    (void)scratch;
    const char *const *variables = WORDS("PIP_CONFIG_FILE=/dev/null", "COLUMNS=500");
    const struct question questions[] = {
        {WORDS("pip3", "install", "--help"), variables},
        {WORDS("pip", "install", "--help"), variables},
        {WORDS("python3", "-m", "pip", "install", "--help"), variables},
    };
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        if (ask(survey, &questions[i], "Package Index (default", url))
            return true;
    return false;
}

static bool ask_uv(const struct survey *survey, const char *scratch, struct url *url)
{
    (void)scratch;
    const struct question question = {WORDS("uv", "help", "--no-pager", "pip", "install"), NULL};
    return ask(survey, &question, "(by default: <", url);
}

/* cargo has no command that prints it, but logs the folder of its cache: index/HOST-HASH/. */
static bool ask_cargo(const struct survey *survey, const char *scratch, struct url *url)
{
    static const char mark[] = "/registry/index/";
    AUTO_FREE char *home = text_format("CARGO_HOME=%s", scratch);
    const struct question question = {WORDS("cargo", "install", "--offline", "anything"),
                                      WORDS(home, "CARGO_LOG=cargo::sources::registry=debug")};
    AUTO_FREE char *output = ask_tool(survey, &question);
    const char *marked = output ? strstr(output, mark) : NULL;
    if (!marked)
        return false;
    marked += strlen(mark);
    AUTO_FREE char *folder = text_slice(marked, strcspn(marked, "/\"\n"));
    char *hash = strrchr(folder, '-');
    if (!hash)
        return false;
    *hash = '\0';
    AUTO_FREE char *index = text_format("sparse+https://%s/", folder);
    return url_first(index, url);
}

/* Offline, Maven says where it would have looked for a plug-in. */
static bool ask_maven(const struct survey *survey, const char *scratch, struct url *url)
{
    AUTO_FREE char *settings = path_join(scratch, "settings.xml");
    AUTO_FREE char *repository = text_format("-Dmaven.repo.local=%s/repository", scratch);
    struct error ignored;
    if (file_write(settings, "<settings/>\n", 0600, &ignored) < 0)
        return false;
    const struct question question = {WORDS("mvn", "--batch-mode", "--offline", "-s", settings,
                                            "-gs", settings, repository, "none:none:1:none"),
                                      NULL};
    return ask(survey, &question, "Cannot access", url);
}

/* mmdebstrap has no option that prints the mirror with which it would build the guest image. */
static bool ask_apt(const struct survey *survey, const char *scratch, struct url *url)
{
    (void)scratch;
    AUTO_FREE char *path = ask_tool_find(survey, "mmdebstrap");
    AUTO_BUFFER struct buffer script = {0};
    struct error ignored;
    if (!path || file_read(path, 4 * MIB, &script, &ignored) < 0)
        return false;
    return find_answer(buffer_text(&script), "my $mirror    = 'http", url);
}

static asker *const askers[TOOL_COUNT] = {
    [TOOL_NPM] = ask_npm, [TOOL_PNPM] = ask_pnpm,   [TOOL_YARN] = ask_yarn,   [TOOL_PIP] = ask_pip,
    [TOOL_UV] = ask_uv,   [TOOL_CARGO] = ask_cargo, [TOOL_MAVEN] = ask_maven, [TOOL_APT] = ask_apt,
};

static bool add_default_of(struct survey *survey, enum tool tool, const char *scratch)
{
    struct url url;
    if (!askers[tool] || !askers[tool](survey, scratch, &url))
        return false;
    AUTO_FREE char *origin =
        text_format("the default of %s", tool == TOOL_APT ? "mmdebstrap" : tools_name(tool));
    survey_add_index(survey, tool, &url, origin, NAMED_BY_USER);
    return true;
}

/* The tools of a family have the same registry, though yarn has another name for it. */
static void add_default(struct survey *survey, enum tool tool, const char *scratch)
{
    if (add_default_of(survey, tool, scratch))
        return;
    for (enum tool other = 0; other < TOOL_COUNT; other++)
        if (other != tool && tools_family(other) == tools_family(tool) &&
            add_default_of(survey, other, scratch))
            return;
    survey_note(survey,
                "the default registry of %s is not listed, since no %s on this computer could be "
                "asked for it; if an install is refused, `yard net` shows what to allow",
                tools_name(tool), tool == TOOL_APT ? "mmdebstrap" : tools_name(tool));
}

/* A Gemfile always names its source, but Bundler may take that source's index from elsewhere. */
static void add_gem_indexes(struct survey *survey)
{
    static const char script[] = "fetcher = Bundler::Fetcher::Base.allocate\n"
                                 "remote = Struct.new(:uri).new(URI(ARGV[0]))\n"
                                 "fetcher.instance_variable_set(:@remote, remote)\n"
                                 "puts fetcher.fetch_uri\n";
    const size_t count = survey->index_count;
    for (size_t i = 0; i < count; i++) {
        const struct package_index *index = &survey->indexes[i];
        if (index->tool != TOOL_BUNDLER || index->named_by == NAMED_BY_USER)
            continue;
        struct url url = index->url;
        *url.path = '\0';
        AUTO_FREE char *source = url_text(&url);
        const struct question question = {
            WORDS("ruby", "-ruri", "-rbundler", "-rbundler/fetcher", "-e", script, source), NULL};
        AUTO_FREE char *origin = text_format("where Bundler reads the index of %s", url.host);
        if (ask(survey, &question, NULL, &url))
            survey_add_host(survey, &url, origin, NAMED_BY_STRANGER);
    }
}

static bool add_image_mirror(struct survey *survey)
{
    AUTO_FREE char *image = image_find(&survey->plan->images, survey->task);
    AUTO_FREE char *path = image ? path_join(image, "mirror") : NULL;
    AUTO_FREE char *mirror = path ? file_text(path) : NULL;
    struct url url;
    if (!mirror || !url_first(mirror, &url))
        return false;
    survey_add_host(survey, &url, "the guest image's Debian mirror", NAMED_BY_USER);
    return true;
}

void tool_defaults_search(struct survey *survey)
{
    char scratch[] = "/tmp/yard-init-XXXXXX";
    if (!mkdtemp(scratch)) {
        survey_note(survey, "no tool was asked for its default registry: /tmp is not writable");
        return;
    }
    /* An image that is not there yet will be built from mmdebstrap's default. */
    if ((survey->capabilities & CAPABILITY_OWN_IMAGE) && !add_image_mirror(survey))
        add_default_of(survey, TOOL_APT, scratch);
    for (enum tool tool = 0; tool < TOOL_COUNT; tool++)
        if (askers[tool] && survey_needs_default(survey, tool))
            add_default(survey, tool, scratch);
    add_gem_indexes(survey);
    struct error ignored;
    file_remove_tree(scratch, &ignored);
}
