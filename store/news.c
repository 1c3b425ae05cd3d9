#include "store/news.h"

#include <stdatomic.h>

static news_listener *_Atomic current;

void news_listen(news_listener *listener)
{
    atomic_store(&current, listener);
}

void news_tell(enum news_kind kind, const struct project *project)
{
    news_listener *listener = atomic_load(&current);
    if (listener)
        listener(kind, project);
}
