#include "daemon/init/network/download_hosts.h"

#include <ctype.h>
#include <string.h>

#include "common/json.h"
#include "common/text.h"
#include "daemon/init/network/registry_client.h"

enum {
    PACKAGES_TRIED = 3,
    MODULES_TRIED = 30,
};

struct probe {
    struct survey *survey;
    struct registry_client *client;
    const char *base; /* the index's URL, with no slash at its end */
    const char *origin;
    const struct text_list *packages;
};

static int get(const struct probe *probe, const char *path, struct buffer *page,
               struct error *error)
{
    AUTO_FREE char *url = text_format("%s/%s", probe->base, path);
    return registry_client_request(probe->client, REGISTRY_GET, url, probe->origin, page, error);
}

/* A file's own host may send its clients on to yet another. */
static int follow_file(const struct probe *probe, const char *file, struct error *error)
{
    AUTO_BUFFER struct buffer nothing = {0};
    return registry_client_request(probe->client, REGISTRY_HEAD, file, probe->origin, &nothing,
                                   error);
}

static void add_file(const struct probe *probe, const char *file)
{
    struct url url;
    struct error ignored;
    if (!url_first(file, &url))
        return;
    survey_add_host(probe->survey, &url, probe->origin, NAMED_BY_STRANGER);
    if (!url.was_cut)
        follow_file(probe, file, &ignored);
}

/* A page links to each of a package's files, and a link may be relative. */
static int probe_python_package(const struct probe *probe, const char *package, struct error *error)
{
    AUTO_FREE char *path = text_format("%s/", package);
    for (char *at = path; *at; at++)
        *at = (char)(*at == '_' || *at == '.' ? '-' : tolower((unsigned char)*at));
    AUTO_BUFFER struct buffer page = {0};
    if (get(probe, path, &page, error) < 0)
        return -1;
    const char *anchor = strcasestr(buffer_text(&page), "<a ");
    const char *link = anchor ? strstr(anchor, "href=") : NULL;
    if (!link)
        return error_set(error, ERROR_PROTOCOL, "its page links to no file");
    link += strlen("href=");
    link += strspn(link, "\"'");
    AUTO_FREE char *target = text_slice(link, strcspn(link, "\"'> "));
    AUTO_FREE char *page_url = text_format("%s/%s", probe->base, path);
    AUTO_FREE char *file = registry_client_resolve(page_url, target);
    if (file)
        add_file(probe, file);
    return 0;
}

static int probe_npm_package(const struct probe *probe, const char *package, struct error *error)
{
    static const char key[] = "\"tarball\"";
    AUTO_BUFFER struct buffer page = {0};
    if (get(probe, package, &page, error) < 0)
        return -1;
    const char *tarball = strstr(buffer_text(&page), key);
    if (!tarball)
        return error_set(error, ERROR_PROTOCOL, "its page links to no file");
    add_file(probe, tarball);
    return 0;
}

typedef int package_prober(const struct probe *probe, const char *package, struct error *error);

/* An index need not have each of the repo's packages. Most have the package manager itself. */
static int probe_packages(const struct probe *probe, package_prober *prober,
                          const char *last_resort, struct error *error)
{
    for (size_t i = 0; i < probe->packages->count && i < PACKAGES_TRIED; i++) {
        if (prober(probe, probe->packages->items[i], error) == 0)
            return 0;
        if (error->code != ERROR_PROTOCOL)
            return -1;
    }
    return prober(probe, last_resort, error);
}

static int probe_cargo(const struct probe *probe, struct error *error)
{
    AUTO_BUFFER struct buffer page = {0};
    if (get(probe, "config.json", &page, error) < 0)
        return -1;
    json_auto_t *config = json_loads(buffer_text(&page), 0, NULL);
    struct url url;
    if (!url_first(json_text(config, "dl"), &url))
        return error_fail(error, "its config.json names no host");
    survey_add_host(probe->survey, &url, probe->origin, NAMED_BY_STRANGER);
    return 0;
}

/* PATH@VERSION is at PATH/@v/VERSION.zip, with "!a" for each "A". */
static char *go_module_file(const char *base, const char *module)
{
    struct buffer url = {0};
    buffer_printf(&url, "%s/", base);
    for (const char *at = module; *at; at++) {
        if (*at == '@')
            buffer_add_text(&url, "/@v/");
        else if (isupper((unsigned char)*at))
            buffer_printf(&url, "!%c", tolower((unsigned char)*at));
        else
            buffer_add(&url, at, 1);
    }
    buffer_add_text(&url, ".zip");
    return buffer_take(&url);
}

/* A proxy may redirect for its large files alone, so one module does not tell. */
static int probe_go(const struct probe *probe, struct error *error)
{
    for (size_t i = 0; i < probe->packages->count && i < MODULES_TRIED; i++) {
        AUTO_FREE char *file = go_module_file(probe->base, probe->packages->items[i]);
        if (follow_file(probe, file, error) < 0 && error->code != ERROR_PROTOCOL)
            return i == 0 ? -1 : 0;
    }
    return 0;
}

static int run_probe(const struct probe *probe, const struct package_index *index,
                     struct error *error)
{
    switch (tools_family(index->tool)) {
    case TOOL_NPM:
        return probe_packages(probe, probe_npm_package, "npm", error);
    case TOOL_PIP:
        return probe_packages(probe, probe_python_package, "pip", error);
    case TOOL_CARGO:
        return text_equal(index->url.prefix, "sparse+") ? probe_cargo(probe, error) : 0;
    case TOOL_GO:
        return probe_go(probe, error);
    default:
        return 0;
    }
}

static void search_index(struct survey *survey, struct registry_client *client,
                         const struct package_index *index)
{
    AUTO_FREE char *base = url_text(&index->url);
    if (text_ends(base, "/"))
        base[strlen(base) - 1] = '\0';
    AUTO_FREE char *origin = text_format("where %s keeps its files", index->url.host);
    const struct probe probe = {.survey = survey,
                                .client = client,
                                .base = base,
                                .origin = origin,
                                .packages = &survey->uses[tools_family(index->tool)].packages};
    struct error error;
    if (run_probe(&probe, index, &error) < 0)
        survey_note(survey,
                    "could not ask %s which host has its files (%s); if an install is refused, "
                    "`yard net` shows what to allow",
                    index->url.host, error.message);
}

/* The user's go first, so that a repo cannot use up the time. */
void download_hosts_search(struct survey *survey)
{
    static const enum named_by order[] = {NAMED_BY_USER, NAMED_BY_STRANGER};
    struct registry_client *client = registry_client_new(survey);
    for (size_t turn = 0; turn < COUNT_OF(order); turn++)
        for (size_t i = 0; i < survey->index_count; i++)
            if (survey->indexes[i].named_by == order[turn])
                search_index(survey, client, &survey->indexes[i]);
    registry_client_free(client);
}
