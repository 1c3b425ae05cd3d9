#include "review/copy/survey.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "model/path_pattern.h"
#include "review/git/ignore.h"

/* A folder on the way down. */
struct level {
    struct level *above;
    struct checkout own_checkout;
    const struct checkout *checkout; /* the nearest */
    size_t checkout_length;          /* of its path, with the slash */
    bool is_ignored;
};

struct survey {
    int repo;
    const struct text_list *hide;
    const struct survey_visitor *visitor;
    struct level *level;
    struct ignore *ignore;
};

static int enter(struct survey *survey, const char *path, bool is_ignored, struct error *error)
{
    const struct level *above = survey->level;
    struct level *level = memory_new(sizeof(*level));
    level->above = survey->level;
    level->own_checkout = checkout_open(survey->repo, path);
    survey->level = level;
    const bool has_git = level->own_checkout.own >= 0 || level->own_checkout.problem;
    if (above && !has_git) {
        level->checkout = above->checkout;
        level->checkout_length = above->checkout_length;
        level->is_ignored = is_ignored;
        survey->ignore = ignore_enter(survey->ignore, survey->repo, path);
        return 0;
    }
    checkout_read_index(&level->own_checkout);
    level->checkout = &level->own_checkout;
    level->checkout_length = *path ? strlen(path) + 1 : 0;
    survey->ignore = ignore_enter_checkout(survey->ignore, survey->repo, path, level->checkout);
    if (!has_git || !survey->visitor->found_checkout)
        return 0;
    return survey->visitor->found_checkout(survey->visitor->context, path, level->checkout, error);
}

static void leave(void *context)
{
    struct survey *survey = context;
    struct level *level = survey->level;
    survey->level = level->above;
    survey->ignore = ignore_leave(survey->ignore);
    checkout_free(&level->own_checkout);
    free(level);
}

static enum walk_step visit(void *context, const struct walk_entry *entry, struct error *error)
{
    struct survey *survey = context;
    const struct level *level = survey->level;
    const mode_t type = entry->facts.st_mode;
    if (!S_ISREG(type) && !S_ISLNK(type) && !S_ISDIR(type))
        return WALK_NEXT;
    if (strcasecmp(entry->name, ".git") == 0 ||
        path_patterns_match_entry(survey->hide, entry->path, type))
        return WALK_NEXT;
    const bool is_ignored =
        level->is_ignored || ignore_covers(survey->ignore, entry->path, S_ISDIR(type));
    if (is_ignored && !checkout_tracks(level->checkout, entry->path + level->checkout_length))
        return WALK_NEXT;
    const enum walk_step step = survey->visitor->found(survey->visitor->context, entry, error);
    if (step == WALK_ENTER && enter(survey, entry->path, is_ignored, error) < 0)
        return WALK_FAIL;
    return step;
}

int survey_repo(int repo, const struct text_list *hide, const struct survey_visitor *visitor,
                struct error *error)
{
    struct survey survey = {.repo = repo, .hide = hide, .visitor = visitor};
    const struct walk_visitor walker = {.visit = visit, .leave = leave, .context = &survey};
    int result = enter(&survey, "", false, error);
    if (result == 0)
        result = walk_folder(repo, "", &walker, error);
    while (survey.level)
        leave(&survey);
    return result;
}
