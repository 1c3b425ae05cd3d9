/* The rules of trust that are too particular to fit in a row of config/keys.c. Pure. */
#pragma once

#include "model/plan.h"

/* Whether a value from a file keeps the VM within what the `usual` plan lets it do. */
bool widening_is_empty(const json_t *value, const struct plan *usual);
bool widening_mode_is_harmless(const json_t *mode, const struct plan *usual);
bool widening_rules_are_harmless(const json_t *rules, const struct plan *usual);
bool widening_http_is_harmless(const json_t *rules, const struct plan *usual);
bool widening_asking_is_harmless(const json_t *action, const struct plan *usual);
bool widening_hooks_are_harmless(const json_t *access, const struct plan *usual);
bool widening_hiding_is_harmless(const json_t *patterns, const struct plan *usual);
bool widening_readonly_is_harmless(const json_t *patterns, const struct plan *usual);
bool widening_git_is_harmless(const json_t *access, const struct plan *usual);
bool widening_isolation_is_harmless(const json_t *tier, const struct plan *usual);

/* Each adds sentences on what `after` lets the VM do and `before` does not. */
void widening_describe_mode(const struct plan *before, const struct plan *after,
                            struct text_list *sentences);
void widening_describe_http(const struct plan *before, const struct plan *after,
                            struct text_list *sentences);
void widening_describe_shares(const struct plan *before, const struct plan *after,
                              struct text_list *sentences);
void widening_describe_hidden(const struct plan *before, const struct plan *after,
                              struct text_list *sentences);
void widening_describe_readonly(const struct plan *before, const struct plan *after,
                                struct text_list *sentences);
void widening_describe_git(const struct plan *before, const struct plan *after,
                           struct text_list *sentences);
void widening_describe_lima(const struct plan *before, const struct plan *after,
                            struct text_list *sentences);
void widening_describe_images(const struct plan *before, const struct plan *after,
                              struct text_list *sentences);
