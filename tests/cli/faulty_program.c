/* Commits the fault that its argument names, so that tests/cli/runner.sh can see it reported. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static volatile int number = INT_MAX;
static void *volatile block;

static void *clear_number(void *unused)
{
    number = 0;
    return unused;
}

int main(int argc, char **argv)
{
    const char *fault = argc > 1 ? argv[1] : "";
    if (strcmp(fault, "overflow") == 0)
        number = number + 1;
    /* Several, since a register may still point to the last. */
    for (int i = 0; strcmp(fault, "leak") == 0 && i < 10; i++)
        block = malloc(100);
    if (strcmp(fault, "race") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, clear_number, NULL);
        while (number != 0)
            continue;
        pthread_join(thread, NULL);
    }
    return 0;
}
