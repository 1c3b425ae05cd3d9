#include "tests/unit/stepper.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/suites.h"

/* Has the tracer stop this process before each call whose effect others can see. */
static int stop_at_steps(void)
{
    static const unsigned steps[] = {
        SYS_write,  SYS_renameat2, SYS_unlinkat, SYS_mkdirat, SYS_symlinkat, SYS_syncfs,
#ifdef SYS_rename
        SYS_rename, SYS_renameat,  SYS_unlink,   SYS_mkdir,   SYS_rmdir,
#endif
    };
    struct sock_filter code[COUNT_OF(steps) + 3] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        [COUNT_OF(steps) + 1] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        code[i + 1] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, steps[i],
                                                   COUNT_OF(steps) - i, 0);
    const struct sock_fprog filter = {COUNT_OF(code), code};
    if (ptrace(PTRACE_TRACEME, 0, 0, 0) < 0 || raise(SIGSTOP) != 0)
        return -1;
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

/* Lets the child go on to its next step, or to its end. Gives what waitpid does. */
static int resume(pid_t child)
{
    int status;
    ptrace(PTRACE_CONT, child, 0, 0);
    waitpid(child, &status, 0);
    return status;
}

pid_t stepper_hold_at(int (*work)(void), int step)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(stop_at_steps() < 0 || work() < 0);
    waitpid(child, NULL, 0);
    ck_assert_int_eq(ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL),
                     0);
    for (; step >= 0; step--) {
        const int status = resume(child);
        if (!WIFSTOPPED(status)) {
            ck_assert_int_eq(status, 0);
            return 0;
        }
    }
    return child;
}

bool stepper_kill_at(int (*work)(void), int step)
{
    const pid_t child = stepper_hold_at(work, step);
    if (!child)
        return false;
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return true;
}

bool stepper_release(pid_t child)
{
    int status = resume(child);
    while (WIFSTOPPED(status))
        status = resume(child);
    ck_assert(WIFEXITED(status));
    return WEXITSTATUS(status) == 0;
}
