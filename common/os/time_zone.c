#include "common/os/time_zone.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/text.h"

#define FOLDER_NAME "zoneinfo/"

char *time_zone_named_by(const char *text)
{
    if (!text)
        return NULL;
    const char *folder = strstr(text, FOLDER_NAME);
    const char *name = folder ? folder + strlen(FOLDER_NAME) : text + (*text == ':');
    return *name != '/' && text_is_plain(name, "/_+-") ? text_copy(name) : NULL;
}

char *time_zone_of_system(void)
{
    char link[PATH_MAX] = "";
    if (readlink("/etc/localtime", link, sizeof(link) - 1) > 0)
        return time_zone_named_by(link);
    AUTO_FREE char *name = file_text("/etc/timezone");
    return time_zone_named_by(name);
}
