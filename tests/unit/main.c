/* Run from the top of the source tree. With $RESULTS set, it adds a line there for each test. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/suites.h"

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

int main(void)
{
    Suite *suite = suite_create("yard");
    TCase *tests = tcase_create("unit");
    signal(SIGPIPE, SIG_IGN);
    tcase_set_timeout(tests, 120);
    add_text_tests(tests);
    add_config_tests(tests);
    add_backend_tests(tests);
    add_host_tests(tests);
    add_policy_tests(tests);
    add_inspect_tests(tests);
    add_stream_tests(tests);
    add_golden_tests(tests);
    add_mutation_tests(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    if (getenv("RESULTS"))
        record(runner, getenv("RESULTS"));
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
