/* Run from the top of the source tree. With $RESULTS set, it adds a line there for each test. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/suites.h"

static Suite *suite;

static void record(SRunner *runner, const char *path)
{
    FILE *file = fopen(path, "a");
    TestResult **results = srunner_results(runner);
    for (int i = 0; file && i < srunner_ntests_run(runner); i++)
        fprintf(file, "%s unit %s:%d\n", tr_rtype(results[i]) == CK_PASS ? "ok" : "FAILED",
                tr_lfile(results[i]), tr_lno(results[i]));
    free(results);
    if (file)
        fclose(file);
}

void suites_register(const char *name, void (*add_tests)(TCase *tests))
{
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, 120);
    add_tests(tests);
    if (!suite)
        suite = suite_create("yard");
    suite_add_tcase(suite, tests);
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    if (getenv("RESULTS"))
        record(runner, getenv("RESULTS"));
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
