#include "common/advice.h"

#include <string.h>

#include "common/os/file.h"

void advice_add_finding(json_t *findings, const char *name, enum finding_level level,
                        const char *detail, const char *fix)
{
    static const char *const levels[] = {
        [FINDING_OK] = "ok", [FINDING_WARNING] = "warning", [FINDING_PROBLEM] = "problem"};
    json_array_append_new(findings, json_pack("{ss ss so ss?}", "name", name, "level",
                                              levels[level], "detail", json_printable(detail),
                                              "fix", level == FINDING_OK ? NULL : fix));
}

void advice_add_program(json_t *findings, const char *name, const char *path,
                        enum finding_level if_missing)
{
    struct error error;
    advice_missing(name, &error);
    advice_add_finding(findings, name, path ? FINDING_OK : if_missing, path ? path : error.message,
                       error.hint);
}

bool advice_is_wsl(void)
{
    AUTO_FREE char *release = file_text("/proc/sys/kernel/osrelease");
    return strcasestr(release, "microsoft") != NULL;
}
