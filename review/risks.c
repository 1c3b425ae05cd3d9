#include "review/risks.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "common/text.h"

/* Each pattern is in lower case, and matches at any depth. Its `*` also matches a slash. */
struct risk {
    const char *reason;
    const char *const *patterns;
};

#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct risk risks[] = {
    {"it sets what yard allows", PATTERNS("yard.yaml", "yard.yml", "yard.*.yaml", ".yard/*")},
    {"CI runs it",
     PATTERNS(".github/workflows/*", ".github/actions/*", "action.yml", "action.yaml",
              ".gitlab-ci.yml", ".gitlab/ci/*", ".circleci/*", ".buildkite/*", ".travis.yml",
              ".drone.yml", ".woodpecker*", ".forgejo/workflows/*", ".gitea/workflows/*",
              "jenkinsfile*", "azure-pipelines.yml", "bitbucket-pipelines.yml", "cloudbuild.yaml",
              ".cirrus.yml", "appveyor.yml", ".ci/*")},
    {"an editor may run it",
     PATTERNS(".vscode/*", "*.code-workspace", ".idea/*", ".run/*", ".zed/*", ".helix/*",
              ".devcontainer/*", ".devcontainer.json", ".dir-locals.el", ".exrc", ".nvim.lua",
              ".nvimrc", ".vimrc", ".lvimrc", "*.sublime-project", "eslint.config.*", ".eslintrc*",
              "prettier.config.*", ".prettierrc*")},
    {"a coding agent obeys it",
     PATTERNS(".claude/*", "claude.md", "claude.local.md", "agents.md", "gemini.md", ".codex/*",
              ".gemini/*", ".cursor/*", ".cursorrules", ".windsurf*", ".clinerules*", ".continue/*",
              ".mcp.json", ".aider.conf.yml", ".github/copilot-instructions.md", "opencode.json")},
    {"your shell may load it",
     PATTERNS(".envrc", ".envrc.*", ".env", ".autoenv*", "mise.toml", ".mise.toml", "mise.*.toml",
              ".mise/*", ".config/mise*", ".tool-versions", "flake.nix", "shell.nix", "default.nix",
              "devenv.nix", "devbox.json", ".bashrc", ".zshrc", ".profile", "bin/activate*")},
    {"git hooks run it",
     PATTERNS(".husky/*", ".githooks/*", ".hooks/*", ".pre-commit-config.yaml", "lefthook*.y*ml",
              ".lefthook*", ".overcommit.yml", ".lintstagedrc*", "lint-staged.config.*")},
    {"git obeys it", PATTERNS(".gitattributes", ".gitmodules", ".gitconfig", ".lfsconfig")},
    {"it can hide files from git status", PATTERNS(".gitignore")},
    {"a package manager may run it",
     PATTERNS("package.json", ".npmrc", ".yarnrc*", ".yarn/*", ".pnpmfile.cjs", ".pnp.*",
              "pnpm-workspace.yaml", "bunfig.toml", "deno.json*", "node_modules/*", "setup.py",
              "setup.cfg", "pyproject.toml", "*.pth", "sitecustomize.py", "gemfile", "*.gemspec",
              "composer.json", "cargo.toml", "build.rs", ".cargo/*", "rust-toolchain*", "mix.exs",
              "podfile", "package.swift", "brewfile")},
    {"it chooses the code that gets installed",
     PATTERNS("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock",
              "bun.lock*", "requirements*.txt", "pipfile*", "poetry.lock", "uv.lock",
              "gemfile.lock", "composer.lock", "cargo.lock", "go.mod", "go.work")},
    {"a build tool runs it",
     PATTERNS("makefile", "gnumakefile", "makefile.am", "makefile.in", "*.mk", "justfile",
              ".justfile", "taskfile.y*ml", "rakefile", "cmakelists.txt", "*.cmake", "meson.build",
              "configure", "configure.ac", "*.gradle", "*.gradle.kts", "gradlew",
              "gradle/wrapper/*", "pom.xml", "mvnw", ".mvn/*", "build.sbt", "build.zig", "*.csproj",
              "*.bzl", "build.bazel", ".bazelrc", "tox.ini", "noxfile.py", "conftest.py",
              "vagrantfile", "gulpfile.*", "gruntfile.*", "vite.config.*", "webpack.config.*")},
};

static bool matches(const char *pattern, const char *path)
{
    for (const char *rest = path;; rest++) {
        if (fnmatch(pattern, rest, 0) == 0)
            return true;
        rest = strchr(rest, '/');
        if (!rest)
            return false;
    }
}

/* A link can also stand in for a whole folder, such as .vscode. */
static const char *reason_by_name(const char *path, bool may_be_folder)
{
    AUTO_FREE char *folded = text_copy(path);
    for (char *at = folded; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    AUTO_FREE char *inside = text_format("%s/workflows/", folded);
    for (size_t i = 0; i < COUNT_OF(risks); i++)
        for (const char *const *pattern = risks[i].patterns; *pattern; pattern++)
            if (matches(*pattern, folded) || (may_be_folder && matches(*pattern, inside)))
                return risks[i].reason;
    return NULL;
}

static bool is_name(const char *name, size_t length, const char *expected)
{
    return length == strlen(expected) && strncasecmp(name, expected, length) == 0;
}

/* A ".." that follows a name may lead anywhere, since that name can be a link too. */
static const char *reason_by_target(const char *path, const char *target)
{
    static const char leads_out[] = "a link that may lead out of the repo";
    size_t depth = 0;
    bool has_descended = false;
    if (*target == '/')
        return leads_out;
    for (const char *at = path; *at; at++)
        depth += *at == '/';
    for (const char *name = target; *name; name += strspn(name, "/")) {
        const size_t length = strcspn(name, "/");
        if (is_name(name, length, ".git"))
            return "a link into git's own files";
        if (is_name(name, length, "..")) {
            if (depth == 0 || has_descended)
                return leads_out;
            depth--;
        } else if (!is_name(name, length, ".")) {
            has_descended = true;
        }
        name += length;
    }
    return NULL;
}

const char *risks_reason(const struct risk_subject *subject)
{
    const bool is_link = subject->link_target != NULL;
    const char *reason = is_link ? reason_by_target(subject->path, subject->link_target) : NULL;
    if (!reason)
        reason = reason_by_name(subject->path, is_link);
    if (reason || is_link || subject->is_removed || !subject->is_executable)
        return reason;
    return subject->was_executable ? "it is executable" : "it becomes executable";
}
