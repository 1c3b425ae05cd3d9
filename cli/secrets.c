#include "cli/secrets.h"

#include "cli/client/client.h"
#include "cli/yardd.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/places.h"
#include "model/secret.h"

/* Without an id, it is about the project here. */
static json_t *ask(const char *project_id, json_t *fields, struct error *error)
{
    if (!project_id)
        return yardd_list("secret", fields, error);
    json_object_set_new(fields, "id", json_string(project_id));
    return client_list(&(struct client){0}, "secret", fields, error);
}

static int supply(const char *project_id, const json_t *description, struct error *error)
{
    AUTO_SECRET struct secret secret = {0};
    if (secret_from_json(description, &secret, error) < 0)
        return -1;
    if (!secret_source_needs_asking(secret.source))
        return 0;
    secret.value = secret_source_ask(secret.source, secret.origin, SHELL_WITH_USER, error);
    if (!secret.value)
        return secret_source_blame(secret.name, error);
    json_t *fields =
        json_pack("{ss ss ss}", "action", "supply", "name", secret.name, "value", secret.value);
    json_auto_t *result = ask(project_id, fields, error);
    return result ? 0 : -1;
}

int secrets_supply_for(const char *project_id, enum secrets_need need, struct error *error)
{
    AUTO_FREE char *state = places_state();
    AUTO_FREE char *folder = path_join(state, PLACES_SECRETS);
    if (!file_exists(folder))
        return 0;
    json_auto_t *list = ask(project_id, json_pack("{ss}", "action", "ls"), error);
    if (!list)
        return -1;
    size_t index;
    json_t *secret;
    json_array_foreach (json_at(list, "secrets"), index, secret) {
        const bool is_wanted = need == SECRETS_ANEW || !json_flag(secret, "at_hand");
        if (json_flag(secret, "named") && is_wanted && supply(project_id, secret, error) < 0)
            return -1;
    }
    return 0;
}

int secrets_supply(enum secrets_need need, struct error *error)
{
    return secrets_supply_for(NULL, need, error);
}
