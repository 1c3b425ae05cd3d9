#include "cli/git_remote/repository.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/os/environment.h"
#include "common/os/program.h"
#include "common/os/system.h"
#include "common/text.h"

enum {
    THEIR_IDS_TRIED = 1000
};

void repository_open(struct repository *repository)
{
    struct text_list *environment = &repository->environment;
    environment_add_vector(environment, environ);
    for (size_t i = 0; i < environment->count; i++) {
        const char *pair = environment->items[i];
        AUTO_FREE char *name = text_slice(pair, strcspn(pair, "="));
        /* yardd reads those files, for the user's name and for what git on the host runs. */
        const bool names_config =
            text_equal(name, "GIT_CONFIG_GLOBAL") || text_equal(name, "GIT_CONFIG_SYSTEM");
        if (text_starts(name, "GIT_") && !names_config)
            unsetenv(name);
    }
    /* A partial clone would ask its own remote for each id that the guest names. */
    environment_set(environment, "GIT_NO_LAZY_FETCH", "1");
}

/* Programs start in the root folder, and git's variables may have paths from the present one. */
static int begin_command(struct text_list *words, const char *verb, struct error *error)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    if (!folder)
        return error_errno(error, "cannot tell the current folder");
    text_list_add(words, "git");
    text_list_add(words, "-C");
    text_list_add(words, folder);
    text_list_add(words, verb);
    return 0;
}

static struct program program_of(const struct repository *repository, const struct text_list *words)
{
    return (struct program){.arguments = (const char *const *)words->items,
                            .environment = repository->environment.items};
}

/* Adds the newest commits that those revisions lead to. */
static int add_newest(const struct repository *repository, const char *const *revisions,
                      struct text_list *commits, struct error *error)
{
    AUTO_TEXT_LIST struct text_list words = {0};
    if (begin_command(&words, "rev-list", error) < 0)
        return -1;
    text_list_add(&words, "--max-count=128");
    text_list_add(&words, "--ignore-missing");
    for (size_t i = 0; revisions[i] && i < THEIR_IDS_TRIED; i++)
        text_list_add(&words, revisions[i]);
    text_list_add(&words, "--");
    AUTO_BUFFER struct buffer answer = {0};
    struct program program = program_of(repository, &words);
    program.answer = &answer;
    if (program_run(&program, NULL, error) < 0)
        return -1;
    AUTO_FREE char *text = buffer_take(&answer);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            text_list_add_once(commits, line);
    return 0;
}

int repository_list_commits(const struct repository *repository, const struct text_list *theirs,
                            struct text_list *commits, struct error *error)
{
    if (add_newest(repository, PROGRAM_ARGUMENTS("HEAD"), commits, error) < 0)
        return -1;
    if (add_newest(repository, PROGRAM_ARGUMENTS("--all"), commits, error) < 0)
        return -1;
    if (theirs->count == 0)
        return 0;
    return add_newest(repository, (const char *const *)theirs->items, commits, error);
}

/* index-pack reads none of the settings that turn fetch's checks off or down. */
int repository_take_pack(const struct repository *repository, FILE *pack, struct error *error)
{
    AUTO_TEXT_LIST struct text_list words = {0};
    if (begin_command(&words, "index-pack", error) < 0)
        return -1;
    text_list_add(&words, "--stdin");
    text_list_add(&words, "--strict");
    const struct program program = program_of(repository, &words);
    FILE *nowhere = fopen("/dev/null", "we");
    if (!nowhere)
        return error_errno(error, "cannot open /dev/null");
    const int result = program_run_on_files(&program, pack, nowhere, NULL, error);
    fclose(nowhere);
    return result;
}

void repository_free(struct repository *repository)
{
    text_list_free(&repository->environment);
}
