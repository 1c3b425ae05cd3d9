/* A secret: where its value comes from, where it may go, and what the VM has in its place. Pure. */
#pragma once

#include "common/secrets/secret_source.h"
#include "common/text_list.h"
#include "model/rule.h"

#define AUTO_SECRET __attribute__((cleanup(secret_free)))
#define AUTO_SECRETS __attribute__((cleanup(secret_list_free)))

enum {
    SECRET_NAME_LIMIT = 100,
    SECRET_HOST_LIMIT = 64,
};

struct secret {
    char *name;
    struct text_list hosts; /* names and wildcards, as in an allow list */
    char *header;           /* in lower case */
    enum secret_source source;
    char *origin;      /* the path, the variable's name or the command; "" if it is stored */
    char *placeholder; /* "" until it has one */
    char *value;       /* NULL unless it is at hand */
};

/* A zeroed struct is an empty list. */
struct secret_list {
    struct secret *items;
    size_t count;
};

int secret_check_name(const char *name, struct error *error);
/* Fills an empty secret and checks it. An empty header gets the usual one for that name. */
int secret_from_json(const json_t *object, struct secret *secret, struct error *error);
/* {name, hosts, header, source, origin, placeholder}. It never has the value. */
json_t *secret_describe(const struct secret *secret);
/* The same with the value, if that is at hand. */
json_t *secret_to_json(const struct secret *secret);
bool secret_may_go_to(const struct secret *secret, const struct endpoint *endpoint);
/* Copies `value`, which may be NULL. */
void secret_set_value(struct secret *secret, const char *value);
void secret_free(struct secret *secret);

/* Takes the secret over, and leaves it empty. */
void secret_list_take(struct secret_list *list, struct secret *secret);
void secret_list_free(struct secret_list *list);
