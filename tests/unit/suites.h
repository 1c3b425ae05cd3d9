#pragma once

#include <check.h>

#include "common/memory.h"

/* A loop test over a table: `_i` is the row. */
#define ADD_TABLE(tests, test, table) tcase_add_loop_test(tests, test, 0, (int)COUNT_OF(table))

#define assert_has(text, part) ck_assert_msg(strstr(text, part), "<%s> lacks <%s>", text, part)

/* Begins a function that adds a file's tests to `tests`. CK_RUN_CASE=NAME runs only that group. */
#define TEST_GROUP(name)                                                                           \
    static void add_##name##_tests(TCase *tests);                                                  \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        suites_register(#name, add_##name##_tests);                                                \
    }                                                                                              \
    static void add_##name##_tests(TCase *tests)

void suites_register(const char *name, void (*add_tests)(TCase *tests));
