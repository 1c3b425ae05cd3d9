#include "daemon/init/starter.h"

#include <fcntl.h>
#include <string.h>

#include "common/escape.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/places.h"
#include "common/text.h"
#include "common/units.h"
#include "daemon/init/share_section.h"
#include "daemon/init/user/box_settings.h"

enum {
    COMMENT_COLUMN = 36
};

static int add_template(struct buffer *text, const char *name, struct error *error)
{
    AUTO_FREE char *path = places_template(name);
    AUTO_BUFFER struct buffer part = {0};
    if (file_read(path, MIB, &part, error) < 0)
        return -1;
    buffer_add_text(text, buffer_text(&part));
    return 0;
}

static bool set_covers(const struct survey *survey, const char *name, const struct url *url,
                       bool wildcards_count)
{
    const struct rule_sets *sets = &survey->plan->network.sets;
    for (const struct rule_set *set = sets->items; set < sets->items + sets->count; set++) {
        for (size_t i = 0; text_equal(set->name, name) && i < set->rules.count; i++) {
            struct rule rule;
            struct error ignored;
            if (rule_parse(set->rules.items[i], &rule, &ignored) < 0)
                continue;
            if (rule.kind == RULE_WILDCARD && !wildcards_count)
                continue;
            if (rule_covers_name(&rule, url->host) && rule_covers_port(&rule, url->port))
                return true;
        }
    }
    return false;
}

/* A pull or a clone goes on to further hosts, which only a set has. Gives NULL for none. */
static const char *set_for(const struct survey *survey, const struct finding *finding)
{
    static const char *const registries[] = {"dockerhub", "ecr-public", "gcr", "ghcr",
                                             "k8s",       "mcr",        "quay"};
    const bool wildcards_count = survey->capabilities & CAPABILITY_HOST_EGRESS;
    if (!finding->is_image_registry) {
        const bool is_forge = text_equal(finding->url.host, "github.com");
        return is_forge && set_covers(survey, "github", &finding->url, false) ? "github" : NULL;
    }
    for (size_t i = 0; i < COUNT_OF(registries); i++)
        if (set_covers(survey, registries[i], &finding->url, wildcards_count))
            return registries[i];
    return NULL;
}

static bool is_host_port(const struct finding *finding)
{
    return !finding->left_out && finding->address_class == ADDRESS_LOOPBACK;
}

static bool is_private(const struct finding *finding)
{
    return !finding->left_out && finding->address_class != ADDRESS_PUBLIC;
}

static void add_entry(struct buffer *text, const char *entry, const struct finding *finding)
{
    AUTO_FREE char *start = text_format("    %s- %s", finding->left_out ? "# " : "", entry);
    buffer_printf(text, "%-*s # from %s", COMMENT_COLUMN, start, finding->origin);
    if (finding->left_out)
        buffer_printf(text, "; %s", finding->left_out);
    else if (is_private(finding) && !is_host_port(finding))
        buffer_add_text(text, "; a private address");
    buffer_add_text(text, "\n");
}

static void add_host_ports(struct buffer *text, const struct survey *survey)
{
    AUTO_TEXT_LIST struct text_list ports = {0};
    for (size_t i = 0; i < survey->finding_count; i++) {
        const struct finding *finding = &survey->findings[i];
        AUTO_FREE char *port = text_format("%u", finding->url.port);
        if (!is_host_port(finding) || text_list_has(&ports, port))
            continue;
        if (ports.count == 0)
            buffer_add_text(text, "  hostPorts:\n");
        text_list_add(&ports, port);
        add_entry(text, port, finding);
    }
}

static void add_allow_list(struct buffer *text, const struct survey *survey)
{
    AUTO_TEXT_LIST struct text_list written = {0};
    buffer_add_text(text, "  allow:\n");
    if (survey->agent) {
        AUTO_FREE char *start = text_format("    - \"@%s\"", survey->agent->host_set);
        buffer_printf(text, "%-*s # for %s\n", COMMENT_COLUMN, start, survey->agent->title);
    }
    for (size_t i = 0; i < survey->finding_count; i++) {
        const struct finding *finding = &survey->findings[i];
        const char *set = finding->left_out ? NULL : set_for(survey, finding);
        AUTO_FREE char *entry = text_format("\"%s%s\"", set ? "@" : "", set ? set : finding->rule);
        if (is_host_port(finding) || text_list_has(&written, entry))
            continue;
        text_list_add(&written, entry);
        add_entry(text, entry, finding);
    }
    static const char *const examples[] = {"\"@dockerhub\"", "\"@github\"", "example.com"};
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        if (!text_list_has(&written, examples[i]))
            buffer_printf(text, "    # - %s\n", examples[i]);
}

/* No line of a file is the word that ends it, since each has a key or a bracket. */
static void add_box_file(struct buffer *text, const struct box_file *file)
{
    const char *slash = strrchr(file->path, '/');
    if (slash)
        buffer_printf(text, "      mkdir -p ~/%.*s\n", (int)(slash - file->path), file->path);
    buffer_printf(text, "      [ -e ~/%s ] || cat >~/%s <<'END'\n", file->path, file->path);
    for (const char *line = file->text; *line; line += strcspn(line, "\n") + 1)
        buffer_printf(text, "      %.*s\n", (int)strcspn(line, "\n"), line);
    buffer_add_text(text, "      END\n");
}

/* The layer's builder has no ~/.npmrc, so the command itself names the user's mirror. */
static void add_install_command(struct buffer *text, const struct survey *survey)
{
    buffer_printf(text, "      npm install --global %s \\\n", survey->agent->package);
    if (survey->npm_mirror) {
        AUTO_FREE char *mirror = escape_sh(survey->npm_mirror);
        buffer_printf(text, "        --registry %s \\\n", mirror);
    }
    buffer_add_text(text, "        --cafile " SYSTEM_BUNDLE " --no-audit --no-fund\n");
}

/* It goes on with the list of scripts that the user's mirrors may have begun. */
static int add_agent(struct buffer *text, const struct survey *survey, struct error *error)
{
    if (survey->box_file_count == 0)
        buffer_add_text(text, "\nprovision:\n");
    if (add_template(text, "starter/agent/install.yaml", error) < 0)
        return -1;
    add_install_command(text, survey);
    AUTO_FREE char *settings = text_format("starter/agent/%s.yaml", survey->agent->name);
    if (add_template(text, settings, error) < 0)
        return -1;
    buffer_add_text(
        text,
        "\n# The VM gets only a placeholder for this key. Define it with `yard secret set`.\n");
    buffer_printf(text, "secrets: [%s]\n", survey->agent->secret);
    return 0;
}

static int add_parts(struct buffer *text, const struct survey *survey, struct error *error)
{
    if (add_template(text, "starter/top.yaml", error) < 0)
        return -1;
    const char *packages = survey->agent ? "starter/agent/packages.yaml" : "starter/packages.yaml";
    if (add_template(text, packages, error) < 0)
        return -1;
    if (survey->box_file_count > 0 && add_template(text, "starter/mirrors.yaml", error) < 0)
        return -1;
    for (size_t i = 0; i < survey->box_file_count; i++)
        add_box_file(text, &survey->box_files[i]);
    if (survey->agent && add_agent(text, survey, error) < 0)
        return -1;
    share_section_add(text, survey);
    if (!(survey->capabilities & CAPABILITY_FIREWALL))
        return add_template(text, "starter/no-firewall.yaml", error);
    if (add_template(text, "starter/network.yaml", error) < 0)
        return -1;
    add_host_ports(text, survey);
    add_allow_list(text, survey);
    return 0;
}

char *starter_text(const struct survey *survey, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    return add_parts(&text, survey, error) < 0 ? NULL : buffer_take(&text);
}

void starter_list_private(const struct survey *survey, struct text_list *rules)
{
    for (size_t i = 0; i < survey->finding_count; i++)
        if (is_private(&survey->findings[i]))
            text_list_add(rules, survey->findings[i].rule);
}

int starter_write(const char *folder, const char *text, struct error *error)
{
    AUTO_CLOSE int fd = file_open_beneath(folder, "yard.yaml", O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0 || io_write(fd, text, strlen(text)) < 0)
        return error_errno(error, "cannot write %s/yard.yaml", folder);
    return 0;
}
