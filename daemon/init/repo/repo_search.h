#pragma once

#include "daemon/init/survey.h"

/*
 * Adds what the project's files name, and which tools they are for. It follows no link and reads a
 * bounded amount, the top folders first. What it passes over becomes a note. Blocks.
 */
void repo_search(struct survey *survey);
