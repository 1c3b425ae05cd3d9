/* Lockfiles, manifests and settings of package managers. */
#include <ctype.h>
#include <string.h>

#include "common/text.h"
#include "daemon/init/repo/repo_file.h"

#define PACKAGE_NAME_ENDS " \t<>=!~;[@(,"

static void add_urls(const struct repo_file *file, const char *text, enum setting_role role)
{
    struct survey *survey = file->survey;
    if (role == ROLE_MAIN)
        text_list_add_once(&survey->uses[tools_family(file->tool)].settled, file->folder);
    for (struct url url; url_next(&text, &url);) {
        if (role == ROLE_DOWNLOAD || role == ROLE_PACKAGE)
            survey_add_host(survey, &url, file->path, NAMED_BY_STRANGER);
        else
            survey_add_index(survey, file->tool, &url, file->path, NAMED_BY_STRANGER);
    }
}

/* A line such as "requests[socks]>=2", or one with a URL. */
static void add_requirement(const struct repo_file *file, const char *text)
{
    if (strstr(text, "://"))
        add_urls(file, text, ROLE_DOWNLOAD);
    else
        survey_add_package(file->survey, file->tool, text, strcspn(text, PACKAGE_NAME_ENDS));
}

void repo_file_read_settings(const struct repo_file *file, const struct dialect *dialect)
{
    AUTO_KEY_VALUES struct key_values values = {0};
    dialects_read(dialect, file->text, &values);
    if (values.incomplete)
        survey_note(file->survey, "only a part of %s could be read", file->path);
    for (size_t i = 0; i < values.count; i++) {
        struct setting setting;
        if (!dialects_interpret(dialect, &values, i, &setting))
            continue;
        if (setting.role == ROLE_PACKAGE) {
            add_requirement(file, setting.value);
            continue;
        }
        /* A variable is never expanded here, since a repo could name one that holds a secret. */
        if (setting.role == ROLE_MAIN && *setting.value == '$')
            survey_note(file->survey, "%s takes its registry from a variable, which was not read",
                        file->path);
        else
            add_urls(file, setting.value, setting.role);
        const char *name = strchr(setting.path, '.');
        if (dialect == &dialect_package_json && name && !strchr(setting.value, ':'))
            survey_add_package(file->survey, file->tool, name + 1, strlen(name + 1));
    }
}

/* Cuts a comment off in place, and gives the line without the white space around it. */
static char *bare_line(char *line)
{
    line += strspn(line, " \t");
    for (char *at = line; (at = strchr(at, '#')); at++) {
        if (at == line || isspace((unsigned char)at[-1])) {
            *at = '\0';
            break;
        }
    }
    return text_trim(line);
}

/* Whether the word before a URL says that something is fetched from it. Others are for people. */
static bool follows_download_key(const char *line, const char *url)
{
    static const char *const keys[] = {"resolved", "tarball", "repo",   "registry", "url",
                                       "git",      "source",  "remote", "index",    "file"};
    const char *end = url;
    while (end > line && strchr(" \t\"':=>(", end[-1]))
        end--;
    const char *start = end;
    while (start > line && isalpha((unsigned char)start[-1]))
        start--;
    AUTO_FREE char *key = text_slice(start, (size_t)(end - start));
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_equal(key, keys[i]))
            return true;
    return false;
}

/* npm's lockfile has "url" for donations, and yarn's has the name of a package before its URL. */
static bool is_download(const struct repo_file *file, const char *line, const char *url)
{
    if (text_starts(line, "resolution: \""))
        return url > line && url[-1] == '@';
    const size_t before = (size_t)(url - line);
    const size_t near = before < 12 ? before : 12;
    if (file->tool == TOOL_NPM && memmem(url - near, near, "\"url\"", strlen("\"url\"")))
        return false;
    return follows_download_key(line, url);
}

/* Cargo.lock calls cargo's default registry by a git URL that cargo no longer fetches. */
static bool is_only_a_name(const struct url *url)
{
    return text_equal(url->prefix, "registry+") && text_starts(url->path, "/rust-lang/");
}

void repo_file_read_lockfile(const struct repo_file *file)
{
    AUTO_FREE char *copy = text_copy(file->text);
    for (char *rest = copy, *whole; (whole = strsep(&rest, "\n"));) {
        const char *line = bare_line(whole), *at = line;
        struct url url;
        for (const char *start; (start = url_next(&at, &url));) {
            if (!is_download(file, line, start) || is_only_a_name(&url))
                continue;
            if (text_equal(url.prefix, "sparse+") || file->tool == TOOL_BUNDLER)
                survey_add_index(file->survey, file->tool, &url, file->path, NAMED_BY_STRANGER);
            else
                survey_add_host(file->survey, &url, file->path, NAMED_BY_STRANGER);
        }
    }
}

void repo_file_read_requirements(const struct repo_file *file)
{
    AUTO_FREE char *copy = text_copy(file->text);
    for (char *rest = copy, *whole; (whole = strsep(&rest, "\n"));) {
        const char *line = bare_line(whole);
        const bool is_main = text_starts(line, "-i") || text_starts(line, "--index-url");
        if (is_main && strstr(line, "://"))
            add_urls(file, line + strlen("-i"), ROLE_MAIN);
        else if (text_starts(line, "--extra-index-url"))
            add_urls(file, line, ROLE_EXTRA);
        else if (*line == '-')
            add_urls(file, line, ROLE_DOWNLOAD);
        else if (*line)
            add_requirement(file, line);
    }
}

/* It names no registry. The modules are kept as PATH@VERSION, for those that no proxy serves. */
void repo_file_read_go_mod(const struct repo_file *file)
{
    AUTO_FREE char *copy = text_copy(file->text);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        if (strstr(line, "=>"))
            line = strstr(line, "=>") + strlen("=>");
        char *words = NULL;
        const char *module = strtok_r(line, " \t\"", &words);
        if (text_equal(module, "require"))
            module = strtok_r(NULL, " \t\"", &words);
        const char *version = module ? strtok_r(NULL, " \t\"", &words) : NULL;
        if (!version || *version != 'v' || !strchr(module, '.') || *module == '/')
            continue;
        AUTO_FREE char *name = text_format("%s@%s", module, version);
        survey_add_package(file->survey, TOOL_GO, name, strlen(name));
    }
}

void repo_file_read_apt_sources(const struct repo_file *file)
{
    AUTO_FREE char *copy = text_copy(file->text);
    for (char *rest = copy, *whole; (whole = strsep(&rest, "\n"));) {
        const char *line = bare_line(whole);
        if (text_starts(line, "deb ") || text_starts(line, "deb-src ") ||
            text_starts(line, "URIs:"))
            add_urls(file, line, ROLE_DOWNLOAD);
    }
}
