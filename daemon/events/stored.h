/* The source of the topic `stored`: the store's news, and the edits of each project's yard.yaml. */
#pragma once

/*
 * A subscriber to the topic needs a hold. When this returns, every project's config is watched.
 * It blocks, and is for any thread but the loop's.
 */
void stored_hold(void);
/* For the loop's thread. The last release ends all watches. */
void stored_release(void);
