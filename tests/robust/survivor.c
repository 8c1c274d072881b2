/*
 * Runs the scene, and if that was not right, runs it again in a new context. It prints the
 * outcomes. The argument `no-write-and-execute` forbids memory that is both at once, and
 * `no-execute` also keeps memory from becoming executable, as systemd's MemoryDenyWriteExecute
 * does.
 */
#include "tests/robust/support.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#ifdef SYS_mmap2
#define SYS_MAP SYS_mmap2
#else
#define SYS_MAP SYS_mmap
#endif

/* Memory that is writable and executable at once ends the process. `verdict` is for memory that
 * becomes executable. */
static bool restrict_memory(uint32_t verdict)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_MAP, 0, 7),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 5),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_WRITE, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, verdict),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){UTIL_COUNT(filter), filter}) == 0;
}

int main(int argc, char **argv)
{
    cap_resources();
    if (argc > 1 && !restrict_memory(strcmp(argv[1], "no-execute") == 0 ? SECCOMP_RET_ERRNO | EPERM
                                                                        : SECCOMP_RET_ALLOW))
        return 2;
    /* A display that outlives the first context, as a program's would. */
    struct scene scene = {.keeps_display = true};
    enum scene_outcome outcome = scene_run(&scene);
    fputs(scene_outcome_names[outcome], stdout);
    if (outcome != SCENE_RIGHT)
        printf(", then %s", scene_outcome_names[scene_run(&scene)]);
    putchar('\n');
    eglTerminate(eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL));
    return 0;
}
