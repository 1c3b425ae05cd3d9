/* The rules of network.http: what a host may be asked. Pure. */
#pragma once

#include "common/text_list.h"
#include "model/http_path.h"
#include "model/rule.h"

#define HTTP_ANY_METHOD "*"

struct http_rule {
    struct rule host; /* a name or a wildcard. Without ports, it narrows every port */
    struct text_list methods, paths;
};

/* A zeroed struct is an empty list. */
struct http_rules {
    struct http_rule *items;
    size_t count;
};

bool http_rule_narrows(const struct http_rule *rule, const struct endpoint *endpoint);
/* Whether any of them does. Such a host may be asked only what one of its rules permits. */
bool http_rules_narrow(const struct http_rules *rules, const struct endpoint *endpoint);
/* `path` has no query. */
bool http_rules_permit(const struct http_rules *rules, const struct endpoint *endpoint,
                       const char *method, const char *path);
/* As a config would spell it on one line. Caller frees. */
char *http_rule_text(const struct http_rule *rule);
/* Adds a sentence for each thing that `after` lets the VM ask and `before` does not. */
void http_rules_describe_widening(const struct http_rules *before, const struct http_rules *after,
                                  struct text_list *sentences);

/* [{host, methods, paths}], and back. The second takes a missing list for all. */
json_t *http_rules_to_json(const struct http_rules *rules);
bool http_rules_add_json(struct http_rules *rules, const json_t *array);
/* Overwrites `to`, and frees nothing that it held. */
void http_rules_copy(struct http_rules *to, const struct http_rules *from);
void http_rules_free(struct http_rules *rules);
