#include "cli/ui/browser.h"

#include <unistd.h>

#include "cli/output.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/places.h"
#include "common/text.h"

static int launch(const char *launcher, const char *address, struct error *error)
{
    AUTO_FREE char *page = text_format(
        "<!doctype html><title>yard</title><meta http-equiv=refresh content=\"0;url=%s\">\n",
        address);
    if (file_write(launcher, page, 0600, error) < 0)
        return -1;
    const struct program opener = {.arguments = PROGRAM_ARGUMENTS("xdg-open", launcher)};
    AUTO_CLOSE int handle = program_detach(&opener, "/dev/null", NULL, error);
    return handle < 0 ? -1 : 0;
}

char *browser_open(const char *address)
{
    AUTO_FREE char *state = places_state();
    AUTO_FREE char *launcher = text_format("%s/run/ui-%d.html", state, getpid());
    struct error error;
    if (launch(launcher, address, &error) == 0)
        return text_copy(launcher);
    unlink(launcher);
    output_notice("no browser was opened (%s), so open this address yourself", error.message);
    return NULL;
}
