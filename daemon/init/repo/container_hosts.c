#include "daemon/init/repo/container_hosts.h"

#include <fnmatch.h>
#include <string.h>

#include "common/text.h"

void container_hosts_add_image(const struct repo_file *file, const char *written)
{
    AUTO_FREE char *image = variables_expand_registry(file->dotenv, written);
    AUTO_FREE char *host = image ? text_slice(image, strcspn(image, "/")) : NULL;
    if (!image || (strchr(image, '/') && strchr(host, '$'))) {
        survey_note(file->survey, "%s names an image by a variable that has no value there",
                    file->path);
        return;
    }
    if (!*host || text_equal(image, "scratch"))
        return;
    const bool has_host =
        strchr(image, '/') && (strpbrk(host, ".:") || text_equal(host, "localhost"));
    struct url url;
    /* A registry on localhost is one inside the VM. */
    if (!url_of_host(has_host ? host : "docker.io", &url) || url_is_loopback(&url))
        return;
    struct finding *finding = survey_add_host(file->survey, &url, file->path, NAMED_BY_STRANGER);
    if (finding)
        finding->is_image_registry = true;
}

void container_hosts_add_downloads(const struct repo_file *file, const char *text)
{
    for (struct url url; url_next(&text, &url);)
        if (!url_is_loopback(&url))
            survey_add_host(file->survey, &url, file->path, NAMED_BY_STRANGER);
}

void container_hosts_note_tools(const struct repo_file *file, const char *command)
{
    static const struct {
        const char *program;
        enum tool tool;
    } programs[] = {
        {"npm", TOOL_NPM},   {"npx", TOOL_NPM},      {"corepack", TOOL_NPM}, {"pnpm", TOOL_PNPM},
        {"yarn", TOOL_YARN}, {"pip", TOOL_PIP},      {"pip3", TOOL_PIP},     {"poetry", TOOL_PIP},
        {"uv", TOOL_UV},     {"uvx", TOOL_UV},       {"cargo", TOOL_CARGO},  {"go", TOOL_GO},
        {"mvn", TOOL_MAVEN}, {"./mvnw", TOOL_MAVEN}, {"apt", TOOL_APT},      {"apt-get", TOOL_APT},
    };
    AUTO_FREE char *copy = text_copy(command);
    for (char *rest = copy, *word; (word = strsep(&rest, " \t\n;&|()[],\"'"));)
        for (size_t i = 0; i < COUNT_OF(programs); i++)
            if (text_equal(word, programs[i].program))
                file->survey->uses[programs[i].tool].in_container = true;
}

/* Most URLs in variables are for the application, and not for its build. */
void container_hosts_add_variable(const struct repo_file *file, const char *name, const char *value)
{
    static const char *const patterns[] = {"*REGISTRY*", "*INDEX_URL", "UV_*INDEX",
                                           "*MIRROR*",   "GOPROXY",    "*DOWNLOAD_URL"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
            container_hosts_add_downloads(file, value);
}
