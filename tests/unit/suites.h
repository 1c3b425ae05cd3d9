#pragma once

#include <check.h>

#include "common/memory.h"

/* A loop test over a table: `_i` is the row. */
#define ADD_TABLE(tests, test, table) tcase_add_loop_test(tests, test, 0, (int)COUNT_OF(table))

#define assert_has(text, part) ck_assert_msg(strstr(text, part), "<%s> lacks <%s>", text, part)

void add_text_tests(TCase *tests);
void add_config_tests(TCase *tests);
void add_backend_tests(TCase *tests);
void add_host_tests(TCase *tests);
void add_policy_tests(TCase *tests);
void add_inspect_tests(TCase *tests);
void add_stream_tests(TCase *tests);
void add_golden_tests(TCase *tests);
void add_mutation_tests(TCase *tests);
