#include "model/client_variables.h"

/* docs/engine.md says why each is needed. */
const struct client_variable client_variables[] = {
    {"CONTAINER_HOST", VARIABLE_SOCKET, NULL},
    {"DOCKER_HOST", VARIABLE_SOCKET, NULL},
    {"DOCKER_BUILDKIT", VARIABLE_CLASSIC_BUILD, "0"},
    {"COMPOSE_BAKE", VARIABLE_CLASSIC_BUILD, "false"},
    {"TESTCONTAINERS_DOCKER_SOCKET_OVERRIDE", VARIABLE_CONSTANT, "/var/run/docker.sock"},
    {"TESTCONTAINERS_HOST_OVERRIDE", VARIABLE_CONSTANT, "localhost"},
    {"DOCKER_CONFIG", VARIABLE_LOGINS_FOLDER, NULL},
    {"REGISTRY_AUTH_FILE", VARIABLE_LOGINS_FILE, NULL},
    {"DOCKER_CONTEXT", VARIABLE_RIVAL, NULL},
    {"DOCKER_TLS", VARIABLE_RIVAL, NULL},
    {"DOCKER_TLS_VERIFY", VARIABLE_RIVAL, NULL},
    {"DOCKER_CERT_PATH", VARIABLE_RIVAL, NULL},
    {"BUILDX_BUILDER", VARIABLE_RIVAL, NULL},
    {"CONTAINER_CONNECTION", VARIABLE_RIVAL, NULL},
    {0},
};

static json_t *value_of(const struct client_variable *variable, const struct client_setup *setup)
{
    switch (variable->kind) {
    case VARIABLE_SOCKET:
        return json_sprintf("unix://%s", setup->socket);
    case VARIABLE_CLASSIC_BUILD:
        return setup->has_builder ? NULL : json_string(variable->value);
    case VARIABLE_CONSTANT:
        return json_string(variable->value);
    case VARIABLE_LOGINS_FOLDER:
        return setup->logins ? json_string(setup->logins) : NULL;
    case VARIABLE_LOGINS_FILE:
        return setup->logins ? json_sprintf("%s/config.json", setup->logins) : NULL;
    case VARIABLE_RIVAL:
        break;
    }
    return NULL;
}

json_t *client_variables_for(const struct client_setup *setup)
{
    json_t *variables = json_object();
    for (const struct client_variable *variable = client_variables; variable->name; variable++) {
        json_t *value = value_of(variable, setup);
        if (value)
            json_object_set_new(variables, variable->name, value);
    }
    return variables;
}
