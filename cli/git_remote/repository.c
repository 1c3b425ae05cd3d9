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
        /* yardd takes the user's name from that file. */
        if (text_starts(name, "GIT_") && !text_equal(name, "GIT_CONFIG_GLOBAL"))
            unsetenv(name);
    }
    /* A partial clone would ask its own remote for each id that the guest names. */
    environment_set(environment, "GIT_NO_LAZY_FETCH", "1");
}

/* Programs start in the root folder, and git's variables may have paths from the present one. */
static int run_git(const struct repository *repository, const struct text_list *words,
                   const int *input, struct buffer *answer, struct error *error)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    if (!folder)
        return error_errno(error, "cannot tell the current folder");
    AUTO_TEXT_LIST struct text_list arguments = {0};
    text_list_add(&arguments, "git");
    text_list_add(&arguments, "-C");
    text_list_add(&arguments, folder);
    text_list_add_all(&arguments, words);
    const struct program program = {
        .arguments = (const char *const *)arguments.items,
        .environment = repository->environment.items,
        .input = input,
        .answer = answer,
    };
    return program_run(&program, NULL, error);
}

/* Adds the newest commits that those revisions lead to. */
static int add_newest(const struct repository *repository, const char *const *revisions,
                      struct text_list *commits, struct error *error)
{
    AUTO_TEXT_LIST struct text_list words = {0};
    text_list_add(&words, "rev-list");
    text_list_add(&words, "--max-count=128");
    text_list_add(&words, "--ignore-missing");
    for (size_t i = 0; revisions[i] && i < THEIR_IDS_TRIED; i++)
        text_list_add(&words, revisions[i]);
    text_list_add(&words, "--");
    AUTO_BUFFER struct buffer answer = {0};
    if (run_git(repository, &words, NULL, &answer, error) < 0)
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
int repository_take_pack(const struct repository *repository, int fd, struct error *error)
{
    AUTO_TEXT_LIST struct text_list words = {0};
    text_list_add(&words, "index-pack");
    text_list_add(&words, "--stdin");
    text_list_add(&words, "--strict");
    AUTO_BUFFER struct buffer name = {0};
    return run_git(repository, &words, &fd, &name, error);
}

void repository_free(struct repository *repository)
{
    text_list_free(&repository->environment);
}
