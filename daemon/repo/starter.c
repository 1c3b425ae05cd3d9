#include "daemon/repo/starter.h"

#include <fcntl.h>
#include <string.h>

#include "common/os/file.h"
#include "common/os/io.h"
#include "common/places.h"
#include "common/text.h"
#include "common/text_list.h"
#include "common/units.h"
#include "model/rule.h"

static void suggest(struct text_list *rules, char *image)
{
    static const char *const sets[][2] = {
        {"docker.io", "@dockerhub"},   {"ghcr.io", "@ghcr"},
        {"quay.io", "@quay"},          {"gcr.io", "@gcr"},
        {"mcr.microsoft.com", "@mcr"}, {"public.ecr.aws", "@ecr-public"},
    };
    image += strspn(image, " \t\"'");
    image[strcspn(image, " \t\"'\r")] = '\0';
    const char *host = strsep(&image, "/");
    if (!*host || *host == '$' || text_starts(host, "localhost") || text_equal(host, "scratch"))
        return;
    if (!image || !strpbrk(host, ".:"))
        host = "docker.io";
    struct rule rule;
    struct error ignored;
    if (rule_parse(host, &rule, &ignored) < 0 || rule.kind != RULE_NAME)
        return;
    AUTO_FREE char *spelling = rule_text(&rule);
    const char *suggestion = spelling;
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        if (text_equal(spelling, sets[i][0]))
            suggestion = sets[i][1];
    text_list_add_once(rules, suggestion);
}

static void scan(struct text_list *rules, const char *folder, const char *name)
{
    AUTO_BUFFER struct buffer text = {0};
    struct error ignored;
    AUTO_CLOSE int fd = file_open_beneath(folder, name, O_RDONLY);
    if (fd < 0 || io_read_all(fd, MIB, &text, NULL, 0, &ignored) < 0)
        return;
    for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " \t");
        if (text_starts(line, "image:"))
            suggest(rules, line + strlen("image:"));
        else if (text_starts(line, "FROM ") && !text_starts(line, "FROM --"))
            suggest(rules, line + strlen("FROM "));
    }
}

int starter_write(const char *folder, struct error *error)
{
    static const char *const names[] = {"compose.yaml",       "compose.yml", "docker-compose.yaml",
                                        "docker-compose.yml", "Dockerfile",  "Containerfile"};
    AUTO_TEXT_LIST struct text_list rules = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        scan(&rules, folder, names[i]);

    AUTO_FREE char *template = places_template("starter.yaml");
    AUTO_BUFFER struct buffer text = {0};
    if (file_read(template, MIB, &text, error) < 0)
        return -1;
    for (size_t i = 0; i < rules.count; i++)
        buffer_printf(&text, "    - \"%s\"\n", rules.items[i]);
    if (rules.count == 0)
        buffer_add_text(&text, "    # - \"@dockerhub\"\n");
    buffer_add_text(&text, "    # - \"@github\"\n    # - example.com\n");

    AUTO_CLOSE int fd = file_open_beneath(folder, "yard.yaml", O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0 || io_write(fd, text.data, text.length) < 0)
        return error_errno(error, "cannot write %s/yard.yaml", folder);
    return 0;
}
