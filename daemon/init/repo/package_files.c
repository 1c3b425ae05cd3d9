/* Lockfiles, manifests and settings of package managers. */
#include <ctype.h>
#include <string.h>

#include "common/text.h"
#include "daemon/init/repo/repo_file.h"

#define PACKAGE_NAME_ENDS " \t<>=!~;[@(,"

static void add_urls(const struct repo_file *file, const char *text, enum setting_role role)
{
    struct survey *survey = file->survey;
    const bool is_registry = role != ROLE_DOWNLOAD && role != ROLE_PACKAGE;
    if (is_registry && url_is_unreadable(text)) {
        survey_note(survey, "%s names a registry " URL_UNREADABLE, file->path);
        return;
    }
    if (role == ROLE_MAIN)
        text_list_add_once(&survey->uses[tools_family(file->tool)].settled, file->folder);
    for (struct url url; url_next(&text, &url);) {
        if (is_registry)
            survey_add_index(survey, file->tool, &url, file->path, NAMED_BY_STRANGER);
        else
            survey_add_host(survey, &url, file->path, NAMED_BY_STRANGER);
    }
}

/* A line such as "requests[socks]>=2", or one with a URL. */
static void add_requirement(const struct repo_file *file, const char *text)
{
    if (strstr(text, "://"))
        add_urls(file, text, ROLE_DOWNLOAD);
    /* A package's name is sent to a registry, and the repo can name any file, a secret one too. */
    else if (file->nesting == 0)
        survey_add_package(file->survey, file->tool, text, strcspn(text, PACKAGE_NAME_ENDS));
}

/* One can be made of those before it. */
static void read_maven_properties(const struct key_values *values, struct variables *properties)
{
    static const char prefix[] = "project.properties.";
    for (size_t i = 0; i < values->count; i++) {
        if (!text_starts(values->items[i].path, prefix))
            continue;
        AUTO_FREE char *value = variables_expand(properties, values->items[i].value);
        variables_set(properties, values->items[i].path + strlen(prefix), value);
    }
}

void repo_file_read_settings(const struct repo_file *file, const struct dialect *dialect)
{
    AUTO_KEY_VALUES struct key_values values = {0};
    dialects_read(dialect, file->text, &values);
    if (values.incomplete)
        survey_note(file->survey, "only a part of %s could be read", file->path);
    AUTO_VARIABLES struct variables properties = {0};
    if (dialect == &dialect_maven)
        read_maven_properties(&values, &properties);
    for (size_t i = 0; i < values.count; i++) {
        struct setting setting;
        if (!dialects_interpret(dialect, &values, i, &setting))
            continue;
        if (setting.role == ROLE_PACKAGE) {
            add_requirement(file, setting.value);
            continue;
        }
        AUTO_FREE char *value = variables_expand(&properties, setting.value);
        add_urls(file, value, setting.role);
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

/* The file that a line such as "-r base.txt" takes in, or NULL. */
static const char *named_requirements(const char *line)
{
    static const char *const options[] = {"--requirement", "--constraint", "-r", "-c"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (!text_starts(line, options[i]) || strstr(line, "://"))
            continue;
        const char *rest = line + strlen(options[i]);
        return rest + strspn(rest, " \t=");
    }
    return NULL;
}

void repo_file_read_requirements(const struct repo_file *file)
{
    AUTO_FREE char *copy = text_copy(file->text);
    for (char *rest = copy, *whole; (whole = strsep(&rest, "\n"));) {
        const char *line = bare_line(whole);
        const bool is_main = text_starts(line, "-i") || text_starts(line, "--index-url");
        const char *named = named_requirements(line);
        if (named)
            file->read_named(file, named, repo_file_read_requirements);
        else if (is_main && strpbrk(line, ":$"))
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

/* A .sources file has paragraphs, each of which can be switched off. */
void repo_file_read_apt_sources(const struct repo_file *file)
{
    AUTO_FREE char *copy = text_copy(file->text);
    const char *uris = "";
    bool is_enabled = true;
    for (char *rest = copy, *whole; (whole = strsep(&rest, "\n"));) {
        const bool is_comment = *whole == '#';
        const char *line = bare_line(whole);
        if (text_starts(line, "deb ") || text_starts(line, "deb-src "))
            add_urls(file, line, ROLE_DOWNLOAD);
        else if (text_starts(line, "URIs:"))
            uris = line;
        else if (text_starts(line, "Enabled:"))
            is_enabled = !text_ends(line, "no");
        const bool ends_paragraph = !rest || (!*line && !is_comment);
        if (!ends_paragraph)
            continue;
        if (is_enabled)
            add_urls(file, uris, ROLE_DOWNLOAD);
        uris = "";
        is_enabled = true;
    }
}
