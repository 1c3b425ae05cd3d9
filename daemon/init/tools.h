/* The package managers whose registries `yard init` finds. Pure. */
#pragma once

enum tool {
    TOOL_NPM,
    TOOL_PNPM,
    TOOL_YARN,
    TOOL_PIP,
    TOOL_UV,
    TOOL_CARGO,
    TOOL_GO,
    TOOL_MAVEN,
    TOOL_BUNDLER,
    TOOL_APT,
    TOOL_COUNT,
};

const char *tools_name(enum tool tool);
/* The first of the tools that install the same packages: npm for yarn, and pip for uv. */
enum tool tools_family(enum tool tool);
