#include "store/home.h"

#include "common/os/file.h"
#include "common/os/path.h"

static struct places places;
static char *projects, *runs, *secrets;

int home_open(struct error *error)
{
    if (places_open(&places, error) < 0)
        return -1;
    projects = path_join(places.state, "projects");
    runs = path_join(places.state, "runs");
    secrets = path_join(places.state, PLACES_SECRETS);
    return file_make_folders(projects, 0700, error);
}

const struct places *home_places(void)
{
    return &places;
}

const char *home_runs(void)
{
    return runs;
}

const char *home_projects(void)
{
    return projects;
}

const char *home_secrets(void)
{
    return secrets;
}
