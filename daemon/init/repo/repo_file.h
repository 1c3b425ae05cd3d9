/* One file of the repo, and the readers that find hosts in it. The text is hostile. Pure. */
#pragma once

#include "daemon/init/dialects.h"
#include "daemon/init/survey.h"

struct repo_file {
    struct survey *survey;
    const char *path;   /* in the repo */
    const char *folder; /* the one that it speaks for, as "/" or "/web/" */
    const char *text;
    const char *dotenv; /* for a compose file, the text of the .env beside it; or "" */
    enum tool tool;
};

typedef void repo_file_reader(const struct repo_file *file);

/* In package_files.c. */
void repo_file_read_settings(const struct repo_file *file, const struct dialect *dialect);
/* Any lockfile, and a Gemfile. */
void repo_file_read_lockfile(const struct repo_file *file);
void repo_file_read_requirements(const struct repo_file *file);
void repo_file_read_go_mod(const struct repo_file *file);
void repo_file_read_apt_sources(const struct repo_file *file);

/* In container_files.c. */
void repo_file_read_compose(const struct repo_file *file);
void repo_file_read_dockerfile(const struct repo_file *file);
