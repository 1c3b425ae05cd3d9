#include "daemon/init/repo/repo_search.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"
#include "daemon/init/formats/text_file.h"
#include "daemon/init/repo/repo_file.h"

#define LOCKFILE_LIMIT (32 * MIB)
#define FILE_LIMIT MIB
#define TOTAL_LIMIT (128 * MIB)

enum {
    DEPTH_LIMIT = 5,
    NESTING_LIMIT = 8,
    ENTRY_LIMIT = 50000,
    FILE_COUNT_LIMIT = 1000,
};

/* What a file's presence says about its tool. */
enum evidence {
    SHOWS_NOTHING,
    SHOWS_FAMILY,
    SHOWS_TOOL,
};

struct file_kind {
    const char *pattern; /* for the end of its path */
    enum tool tool;      /* TOOL_COUNT for one about containers */
    enum evidence evidence;
    const struct dialect *dialect; /* it has either this or `read` */
    repo_file_reader *read;
};

/* clang-format off */
static const struct file_kind kinds[] = {
    {"package.json",        TOOL_NPM,     SHOWS_FAMILY,  &dialect_package_json, NULL},
    {"package-lock.json",   TOOL_NPM,     SHOWS_TOOL,    NULL, repo_file_read_lockfile},
    {"npm-shrinkwrap.json", TOOL_NPM,     SHOWS_TOOL,    NULL, repo_file_read_lockfile},
    {".npmrc",              TOOL_NPM,     SHOWS_FAMILY,  &dialect_npmrc, NULL},
    {"pnpm-lock.yaml",      TOOL_PNPM,    SHOWS_TOOL,    NULL, repo_file_read_lockfile},
    {"pnpm-workspace.yaml", TOOL_PNPM,    SHOWS_TOOL,    &dialect_pnpm_yaml, NULL},
    {"yarn.lock",           TOOL_YARN,    SHOWS_TOOL,    NULL, repo_file_read_lockfile},
    {".yarnrc",             TOOL_YARN,    SHOWS_TOOL,    &dialect_npmrc, NULL},
    {".yarnrc.yml",         TOOL_YARN,    SHOWS_TOOL,    &dialect_yarnrc_yml, NULL},
    {"*requirements*.txt",  TOOL_PIP,     SHOWS_TOOL,    NULL, repo_file_read_requirements},
    {"*requirements*.in",   TOOL_PIP,     SHOWS_TOOL,    NULL, repo_file_read_requirements},
    {"requirements/*.in",   TOOL_PIP,     SHOWS_TOOL,    NULL, repo_file_read_requirements},
    {"requirements/*.txt",  TOOL_PIP,     SHOWS_TOOL,    NULL, repo_file_read_requirements},
    {"pyproject.toml",      TOOL_PIP,     SHOWS_FAMILY,  &dialect_pyproject, NULL},
    {"setup.py",            TOOL_PIP,     SHOWS_FAMILY,  NULL, NULL},
    {"pip.conf",            TOOL_PIP,     SHOWS_FAMILY,  &dialect_pip_conf, NULL},
    {"Pipfile",             TOOL_PIP,     SHOWS_TOOL,    &dialect_pipfile, NULL},
    {"Pipfile.lock",        TOOL_PIP,     SHOWS_TOOL,    NULL, repo_file_read_lockfile},
    {"poetry.lock",         TOOL_PIP,     SHOWS_TOOL,    NULL, repo_file_read_lockfile},
    {"pylock*.toml",        TOOL_PIP,     SHOWS_TOOL,    NULL, repo_file_read_lockfile},
    {"uv.lock",             TOOL_UV,      SHOWS_TOOL,    NULL, repo_file_read_lockfile},
    {"uv.toml",             TOOL_UV,      SHOWS_TOOL,    &dialect_uv_toml, NULL},
    {"Cargo.toml",          TOOL_CARGO,   SHOWS_TOOL,    &dialect_cargo_toml, NULL},
    {"Cargo.lock",          TOOL_CARGO,   SHOWS_TOOL,    NULL, repo_file_read_lockfile},
    {".cargo/config.toml",  TOOL_CARGO,   SHOWS_NOTHING, &dialect_cargo_config, NULL},
    {".cargo/config",       TOOL_CARGO,   SHOWS_NOTHING, &dialect_cargo_config, NULL},
    {"go.mod",              TOOL_GO,      SHOWS_TOOL,    NULL, repo_file_read_go_mod},
    {"pom.xml",             TOOL_MAVEN,   SHOWS_TOOL,    &dialect_maven, NULL},
    {".mvn/*settings.xml",  TOOL_MAVEN,   SHOWS_NOTHING, &dialect_maven, NULL},
    {".mvn/wrapper/maven-wrapper.properties",
                            TOOL_MAVEN,   SHOWS_NOTHING, &dialect_maven_wrapper, NULL},
    {"Gemfile",             TOOL_BUNDLER, SHOWS_TOOL,    NULL, repo_file_read_lockfile},
    {"Gemfile.lock",        TOOL_BUNDLER, SHOWS_TOOL,    NULL, repo_file_read_lockfile},
    {"gems.rb",             TOOL_BUNDLER, SHOWS_TOOL,    NULL, repo_file_read_lockfile},
    {"gems.locked",         TOOL_BUNDLER, SHOWS_TOOL,    NULL, repo_file_read_lockfile},
    {".bundle/config",      TOOL_BUNDLER, SHOWS_NOTHING, &dialect_bundle_config, NULL},
    {"sources.list",        TOOL_APT,     SHOWS_NOTHING, NULL, repo_file_read_apt_sources},
    {"sources.list.d/*",    TOOL_APT,     SHOWS_NOTHING, NULL, repo_file_read_apt_sources},
    {"*.sources",           TOOL_APT,     SHOWS_NOTHING, NULL, repo_file_read_apt_sources},
    {"*compose*.yaml",      TOOL_COUNT,   SHOWS_NOTHING, NULL, repo_file_read_compose},
    {"*compose*.yml",       TOOL_COUNT,   SHOWS_NOTHING, NULL, repo_file_read_compose},
    {"*[Dd]ockerfile",      TOOL_COUNT,   SHOWS_NOTHING, NULL, repo_file_read_dockerfile},
    {"Dockerfile[.-]*",     TOOL_COUNT,   SHOWS_NOTHING, NULL, repo_file_read_dockerfile},
    {"*Containerfile",      TOOL_COUNT,   SHOWS_NOTHING, NULL, repo_file_read_dockerfile},
    {"Containerfile[.-]*",  TOOL_COUNT,   SHOWS_NOTHING, NULL, repo_file_read_dockerfile},
};
/* clang-format on */

struct repo_walk {
    struct survey *survey;
    struct text_list folders; /* those to visit, as "/" or "/web/" */
    struct text_list named;   /* the files that have been read because another named them */
    size_t entries, files, bytes;
};

static size_t count_slashes(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '/';
    return count;
}

/* The last parts of a path that begins with a slash, as many as the pattern has; or NULL. */
static const char *tail_for(const char *path, const char *pattern)
{
    size_t parts = count_slashes(pattern) + 1;
    for (size_t i = strlen(path); i > 0; i--)
        if (path[i - 1] == '/' && --parts == 0)
            return path + i;
    return NULL;
}

/* Other people's code, what was built, and tests' made-up projects say nothing about this one. */
static bool is_worth_entering(const char *name)
{
    static const char *const hidden[] = {".cargo", ".mvn", ".bundle", ".devcontainer", ".docker"};
    static const char *const foreign[] = {"node_modules", "vendor",       "third_party",
                                          "target",       "venv",         "testdata",
                                          "fixtures",     "__fixtures__", "site-packages"};
    for (size_t i = 0; i < COUNT_OF(hidden); i++)
        if (text_equal(name, hidden[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (text_equal(name, foreign[i]))
            return false;
    return *name != '.';
}

static bool is_past_limits(const struct repo_walk *walk)
{
    return walk->entries >= ENTRY_LIMIT || walk->files >= FILE_COUNT_LIMIT ||
           walk->bytes >= TOTAL_LIMIT;
}

static char *read_text(struct repo_walk *walk, const char *path, size_t limit, struct error *error)
{
    AUTO_CLOSE int fd = file_open_beneath(walk->survey->plan->project.path, path, O_RDONLY);
    if (fd < 0) {
        error_record(error, ERROR_FAILED, "%s",
                     errno == ELOOP ? "it is a symbolic link" : strerror(errno));
        return NULL;
    }
    char *text = text_file_read(fd, limit, error);
    walk->files++;
    walk->bytes += text ? strlen(text) : 0;
    return text;
}

/* A file that is absent or outside the repo is passed over: its tool will say so itself. */
static void read_named(const struct repo_file *file, const char *name, repo_file_reader *read)
{
    struct repo_walk *walk = file->walk;
    const char *top = walk->survey->plan->project.path;
    AUTO_FREE char *naming = path_join(top, file->path);
    AUTO_FREE char *folder = path_parent(naming);
    AUTO_FREE char *whole = path_absolute(folder, name);
    const char *path = path_below(top, whole);
    if (!path || is_past_limits(walk) || file->nesting == NESTING_LIMIT)
        return;
    walk->entries++;
    /* A Dockerfile names no file in turn, and each build gives it other arguments. */
    if (!file->arguments && text_list_has(&walk->named, path))
        return;
    struct error error;
    AUTO_FREE char *text = read_text(walk, path, FILE_LIMIT, &error);
    if (!text) {
        if (access(whole, F_OK) == 0)
            survey_note(walk->survey, "%s was not read: %s", path, error.message);
        return;
    }
    text_list_add_once(&walk->named, path);
    struct repo_file named = *file;
    named.path = path;
    named.text = text;
    named.nesting++;
    read(&named);
}

static void read_dotenv(struct repo_walk *walk, const char *folder, struct variables *dotenv)
{
    struct error error;
    AUTO_FREE char *path = text_format("%s.env", folder + 1);
    AUTO_FREE char *text = read_text(walk, path, FILE_LIMIT, &error);
    AUTO_KEY_VALUES struct key_values values = {0};
    key_values_read_ini(text ? text : "", &values);
    for (size_t i = 0; i < values.count; i++)
        variables_set(dotenv, values.items[i].path, values.items[i].value);
}

static void read_file(struct repo_walk *walk, const struct file_kind *kind, const char *path,
                      const char *folder)
{
    struct error error;
    const size_t limit = kind->read == repo_file_read_lockfile ? LOCKFILE_LIMIT : FILE_LIMIT;
    AUTO_FREE char *text = read_text(walk, path, limit, &error);
    if (!text) {
        survey_note(walk->survey, "%s was not read: %s", path, error.message);
        return;
    }
    AUTO_VARIABLES struct variables dotenv = {0};
    if (kind->read == repo_file_read_compose)
        read_dotenv(walk, folder, &dotenv);
    const struct repo_file file = {.survey = walk->survey,
                                   .path = path,
                                   .folder = folder,
                                   .text = text,
                                   .tool = kind->tool,
                                   .dotenv = &dotenv,
                                   .read_named = read_named,
                                   .walk = walk};
    if (kind->dialect)
        repo_file_read_settings(&file, kind->dialect);
    else
        kind->read(&file);
}

static void visit_file(struct repo_walk *walk, const char *path)
{
    for (const struct file_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        const char *tail = tail_for(path, kind->pattern);
        if (!tail || fnmatch(kind->pattern, tail, FNM_PATHNAME) != 0)
            continue;
        AUTO_FREE char *folder = text_slice(path, (size_t)(tail - path));
        if (kind->evidence == SHOWS_TOOL)
            text_list_add_once(&walk->survey->uses[kind->tool].folders, folder);
        else if (kind->evidence == SHOWS_FAMILY)
            text_list_add_once(&walk->survey->uses[kind->tool].possible, folder);
        if (kind->dialect || kind->read)
            read_file(walk, kind, path + 1, folder);
        else
            walk->files++;
        return;
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* In order, so that the same repo gives the same file. A folder's name ends with a slash. */
static void list_folder(struct repo_walk *walk, const char *folder, struct text_list *names)
{
    const char *top = walk->survey->plan->project.path;
    AUTO_CLOSE int fd =
        file_open_beneath(top, folder[1] ? folder + 1 : ".", O_RDONLY | O_DIRECTORY);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        return;
    memory_take_fd(&fd);
    for (const struct dirent *entry; !is_past_limits(walk) && (entry = readdir(listing));) {
        struct stat facts;
        walk->entries++;
        if (fstatat(dirfd(listing), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        if (!S_ISDIR(facts.st_mode))
            text_list_add(names, entry->d_name);
        else if (is_worth_entering(entry->d_name))
            text_list_add_format(names, "%s/", entry->d_name);
    }
    closedir(listing);
    if (names->count > 0)
        qsort(names->items, names->count, sizeof(*names->items), compare_names);
}

void repo_search(struct survey *survey)
{
    struct repo_walk walk = {.survey = survey};
    text_list_add(&walk.folders, "/");
    for (size_t next = 0; next < walk.folders.count && !is_past_limits(&walk); next++) {
        AUTO_TEXT_LIST struct text_list names = {0};
        const char *folder = walk.folders.items[next];
        list_folder(&walk, folder, &names);
        for (size_t i = 0; i < names.count; i++) {
            AUTO_FREE char *path = text_format("%s%s", folder, names.items[i]);
            if (text_ends(path, "/") && count_slashes(folder) <= DEPTH_LIMIT)
                text_list_add(&walk.folders, path);
            else if (walk.files < FILE_COUNT_LIMIT && walk.bytes < TOTAL_LIMIT)
                visit_file(&walk, path);
        }
    }
    if (is_past_limits(&walk))
        survey_note(survey, "the repo is too large to search whole; its top folders were read");
    text_list_free(&walk.folders);
    text_list_free(&walk.named);
}
