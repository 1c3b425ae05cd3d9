#include "config/known_backends.h"

static const char *const no_names[] = {NULL};
static const char *const *known_names = no_names;
static config_fitter *known_fitter;

void config_know_backends(const char *const *names, config_fitter *fit)
{
    known_names = names;
    known_fitter = fit;
}

const char *const *known_backends_names(void)
{
    return known_names;
}

int known_backends_fit(struct plan *plan, struct error *error)
{
    return known_fitter ? known_fitter(plan, error) : 0;
}
