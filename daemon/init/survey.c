#include "daemon/init/survey.h"

#include <stdlib.h>
#include <string.h>

#include "common/os/path.h"
#include "common/text.h"

enum {
    NOTE_LIMIT = 20,
    PACKAGE_LIMIT = 1000,
    LONGEST_PACKAGE = 200,
    LONGEST_ORIGIN = 160,
    LONGEST_NOTE = 400,
};

/* File names are the repo's to choose, and YAML has line ends beyond ASCII's. */
static char *make_printable(const char *text, size_t longest)
{
    char *printable = memory_new(longest + 1);
    text_store(printable, longest + 1, text);
    for (char *at = printable; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    return printable;
}

static struct finding *find(const struct survey *survey, const char *rule)
{
    for (size_t i = 0; i < survey->finding_count; i++)
        if (text_equal(survey->findings[i].rule, rule))
            return &survey->findings[i];
    return NULL;
}

static void set_origin(struct finding *finding, const char *origin)
{
    free(finding->origin);
    finding->origin = make_printable(origin, LONGEST_ORIGIN);
}

struct finding *survey_add_host(struct survey *survey, const struct url *url, const char *origin,
                                enum named_by named_by)
{
    AUTO_FREE char *rule = url_rule(url);
    struct finding *finding = find(survey, rule);
    if (finding) {
        if (finding->left_out || named_by > finding->named_by) {
            set_origin(finding, origin);
            finding->url = *url;
            finding->named_by = named_by;
        }
        finding->left_out = NULL;
        return finding;
    }
    if (named_by == NAMED_BY_STRANGER && survey->finding_count >= SURVEY_HOST_LIMIT) {
        survey_note(survey, "the repo names more than %d hosts; the rest are left out",
                    SURVEY_HOST_LIMIT);
        return NULL;
    }
    survey->findings = memory_resize(survey->findings, survey->finding_count + 1, sizeof(*finding));
    finding = &survey->findings[survey->finding_count++];
    *finding = (struct finding){.url = *url, .rule = text_copy(rule), .named_by = named_by};
    set_origin(finding, origin);
    return finding;
}

void survey_mention_host(struct survey *survey, const struct url *url, const char *origin,
                         const char *reason)
{
    AUTO_FREE char *rule = url_rule(url);
    if (!find(survey, rule))
        survey_add_host(survey, url, origin, NAMED_BY_USER)->left_out = reason;
}

static bool is_same_index(const struct package_index *a, const struct package_index *b)
{
    AUTO_FREE char *first = url_text(&a->url);
    AUTO_FREE char *second = url_text(&b->url);
    return tools_family(a->tool) == tools_family(b->tool) && text_equal(first, second);
}

void survey_add_index(struct survey *survey, enum tool tool, const struct url *url,
                      const char *origin, enum named_by named_by)
{
    const struct package_index index = {.tool = tool, .url = *url, .named_by = named_by};
    if (!survey_add_host(survey, url, origin, named_by) || !url_is_web(url))
        return;
    for (size_t i = 0; i < survey->index_count; i++) {
        if (!is_same_index(&survey->indexes[i], &index))
            continue;
        if (named_by == NAMED_BY_USER)
            survey->indexes[i] = index;
        return;
    }
    /* The repo is read first, and must leave room for the user's. */
    if (survey->index_count < SURVEY_INDEX_LIMIT / (named_by == NAMED_BY_USER ? 1U : 2U))
        survey->indexes[survey->index_count++] = index;
}

void survey_add_package(struct survey *survey, enum tool tool, const char *name, size_t length)
{
    struct text_list *packages = &survey->uses[tools_family(tool)].packages;
    if (packages->count == PACKAGE_LIMIT || length > LONGEST_PACKAGE)
        return;
    AUTO_FREE char *copy = text_slice(name, length);
    if (text_is_plain(copy, "-_.~+/@") && *copy != '.')
        text_list_add(packages, copy);
}

void survey_add_box_file(struct survey *survey, const char *path, const char *text)
{
    for (size_t i = 0; i < survey->box_file_count; i++)
        if (text_equal(survey->box_files[i].path, path))
            return;
    if (survey->box_file_count < COUNT_OF(survey->box_files))
        survey->box_files[survey->box_file_count++] = (struct box_file){path, text_copy(text)};
}

void survey_note(struct survey *survey, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    AUTO_FREE char *note = make_printable(text, LONGEST_NOTE);
    text_list_add_once(&survey->notes,
                       survey->notes.count < NOTE_LIMIT ? note : "further notes are left out");
}

static bool family_has_lockfile(const struct survey *survey, enum tool tool)
{
    for (enum tool other = 0; other < TOOL_COUNT; other++)
        if (tools_family(other) == tools_family(tool) && survey->uses[other].folders.count > 0)
            return true;
    return false;
}

bool survey_uses_family(const struct survey *survey, enum tool tool)
{
    if (survey->agent && tools_family(tool) == TOOL_NPM)
        return true;
    for (enum tool other = 0; other < TOOL_COUNT; other++) {
        const struct tool_use *use = &survey->uses[other];
        if (tools_family(other) != tools_family(tool))
            continue;
        if (use->folders.count > 0 || use->possible.count > 0 || use->in_container)
            return true;
    }
    return false;
}

static bool is_settled(const struct survey *survey, enum tool tool, const char *folder)
{
    const struct text_list *settled = &survey->uses[tools_family(tool)].settled;
    for (size_t i = 0; i < settled->count; i++)
        if (text_starts(folder, settled->items[i]))
            return true;
    return false;
}

/* A container has none of the user's settings. */
bool survey_needs_default(const struct survey *survey, enum tool tool)
{
    const struct tool_use *use = &survey->uses[tool];
    /* The repo has no say in where the coding agent comes from. */
    if (survey->agent && tool == TOOL_NPM && !survey->npm_mirror)
        return true;
    if (use->in_container && !is_settled(survey, tool, "/"))
        return true;
    const struct text_list *folders =
        family_has_lockfile(survey, tool) ? &use->folders : &use->possible;
    for (size_t i = 0; i < folders->count && !use->set_by_user; i++)
        if (!is_settled(survey, tool, folders->items[i]))
            return true;
    return false;
}

static bool is_writable_by_vm(const struct plan *plan, const char *path)
{
    for (size_t i = 0; i < plan->shares.count; i++)
        if (plan->shares.items[i].writable && path_below(plan->shares.items[i].path, path))
            return true;
    return path_below(plan->project.path, path);
}

/* A link may lead into the repo, or lie there and lead out of it. */
bool survey_distrusts_path(const struct survey *survey, const char *path)
{
    if (*path != '/')
        return true;
    char *step = text_copy(path);
    bool found = false;
    while (!found && strlen(step) > 1) {
        AUTO_FREE char *real = realpath(step, NULL);
        AUTO_FREE char *last = step;
        found = is_writable_by_vm(survey->plan, real ? real : last);
        step = path_parent(last);
    }
    free(step);
    return found;
}

void survey_free(struct survey *survey)
{
    for (enum tool tool = 0; tool < TOOL_COUNT; tool++) {
        text_list_free(&survey->uses[tool].folders);
        text_list_free(&survey->uses[tool].possible);
        text_list_free(&survey->uses[tool].settled);
        text_list_free(&survey->uses[tool].packages);
    }
    for (size_t i = 0; i < survey->finding_count; i++) {
        free(survey->findings[i].rule);
        free(survey->findings[i].origin);
    }
    free(survey->findings);
    for (size_t i = 0; i < survey->box_file_count; i++)
        free(survey->box_files[i].text);
    free(survey->npm_mirror);
    text_list_free(&survey->notes);
}
