#include "common/os/account.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "common/text.h"

struct user {
    struct passwd entry;
    char strings[4096];
};

struct members {
    struct group entry;
    char strings[32768];
};

static bool find_user(struct user *user)
{
    struct passwd *found = NULL;
    getpwuid_r(geteuid(), &user->entry, user->strings, sizeof(user->strings), &found);
    return found != NULL;
}

static bool find_group(gid_t number, struct members *group)
{
    struct group *found = NULL;
    getgrgid_r(number, &group->entry, group->strings, sizeof(group->strings), &found);
    return found != NULL;
}

char *account_name(void)
{
    struct user user;
    return find_user(&user) ? text_copy(user.entry.pw_name) : NULL;
}

char *account_home(void)
{
    struct user user;
    return text_copy(find_user(&user) ? user.entry.pw_dir : "/");
}

char *account_group_name(gid_t group)
{
    struct members members;
    return find_group(group, &members) ? text_copy(members.entry.gr_name)
                                       : text_format("%u", group);
}

bool account_is_member(gid_t group)
{
    struct user user;
    struct members members;
    if (!find_user(&user) || !find_group(group, &members))
        return false;
    for (char **name = members.entry.gr_mem; *name; name++)
        if (text_equal(*name, user.entry.pw_name))
            return true;
    return user.entry.pw_gid == group;
}

bool account_has_switched_group(void)
{
    struct user user;
    return find_user(&user) && user.entry.pw_gid != getegid();
}
