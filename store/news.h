/* How the store tells yardd that something has changed on the disk. Not for the loop's thread. */
#pragma once

#include "model/project.h"

enum news_kind {
    NEWS_PROJECTS,
    NEWS_SNAPSHOTS,
    NEWS_RUNS,
    NEWS_AUDIT,
    NEWS_SECRETS,
    NEWS_CHANGES,
    NEWS_CONFIG,
};

/* It runs on the thread that made the change, and may block. */
typedef void news_listener(enum news_kind kind, const struct project *project);

/* There is one listener. Until it is set, news is dropped. */
void news_listen(news_listener *listener);
/* `project` is NULL for what belongs to no project. */
void news_tell(enum news_kind kind, const struct project *project);
