#include "compiler/llvm/library.h"

#include "compiler/llvm/loader.h"
#include "util/error.h"
#include "util/thread.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ISA_COUNT = COMPILER_ISA_AVX512 + 1, MAX_IDLE_MACHINES = 4 };

struct llvm_functions llvm;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t idle;
    char failure[200]; /* why LLVM is not loaded */
    LLVMTargetRef target;
    unsigned sessions, forks;
    _Atomic pid_t process; /* that began the last session */
    _Atomic bool exiting;
    bool has_compiled;
    /* A machine builds its tables on first use, and serves one thread at a time. */
    LLVMTargetMachineRef machines[ISA_COUNT][MAX_IDLE_MACHINES];
    unsigned machine_counts[ISA_COUNT];
} library = {.lock = PTHREAD_MUTEX_INITIALIZER, .idle = PTHREAD_COND_INITIALIZER};

/*
 * exit() destroys LLVM's globals, so it must first wait for any thread that is compiling. Handlers
 * run in reverse order, and this one is registered again whenever LLVM may have added some.
 */
static void wait_for_sessions(void)
{
    library.exiting = true;
    if (library.process != getpid())
        return;
    pthread_mutex_lock(&library.lock);
    while (library.sessions)
        pthread_cond_wait(&library.idle, &library.lock);
    for (unsigned isa = 0; isa < ISA_COUNT; isa++) {
        while (library.machine_counts[isa])
            llvm.DisposeTargetMachine(library.machines[isa][--library.machine_counts[isa]]);
    }
    pthread_mutex_unlock(&library.lock);
}

static void main_thread_exits(UTIL_UNUSED void *object)
{
    wait_for_sessions();
}

/* A child would find LLVM's own locks held for ever, so a fork waits until nobody is inside. */
static void lock_for_fork(void)
{
    pthread_mutex_lock(&library.lock);
    library.forks++;
    while (library.sessions)
        pthread_cond_wait(&library.idle, &library.lock);
}

static void unlock_in_parent(void)
{
    library.forks--;
    pthread_cond_broadcast(&library.idle);
    pthread_mutex_unlock(&library.lock);
}

static void unlock_in_child(void)
{
    library.forks = 0;
    pthread_cond_init(&library.idle, NULL);
    pthread_mutex_unlock(&library.lock);
}

/* No handler can be the latest while LLVM is being loaded, but exit() runs the destructors of its
 * own thread before all of them. */
__attribute__((constructor)) static void watch_process(void)
{
    /* Being first, this runs after the handlers that wait for whole compiles. */
    pthread_atfork(lock_for_fork, unlock_in_parent, unlock_in_child);
    if (gettid() == getpid())
        util_at_thread_exit(main_thread_exits);
}

static void *find(void *handle, const char *name)
{
    void *symbol = dlsym(handle, name);
    if (!symbol)
        snprintf(library.failure, sizeof(library.failure), "%s has no %s", LLVM_LIBRARY, name);
    return symbol;
}

static void load(void)
{
    static const char *const parts[] = {"TargetInfo", "Target", "TargetMC", "AsmPrinter"};
    void *handle = dlopen(LLVM_LIBRARY, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!handle) {
        snprintf(library.failure, sizeof(library.failure), "%s", dlerror());
        return;
    }
#define LLVM_FUNCTION(name) llvm.name = find(handle, "LLVM" #name);
#include "compiler/llvm/functions.def"
#undef LLVM_FUNCTION
    for (size_t i = 0; i < UTIL_COUNT(parts); i++) {
        char name[64];
        snprintf(name, sizeof(name), "LLVMInitialize%s%s", llvm_processor.back_end, parts[i]);
        void (*initialize)(void) = find(handle, name);
        if (initialize)
            initialize();
    }
    char *message = NULL;
    if (!*library.failure &&
        llvm.GetTargetFromTriple(llvm_processor.triple, &library.target, &message)) {
        snprintf(library.failure, sizeof(library.failure), "%s", message);
        llvm.DisposeMessage(message);
    }
    atexit(wait_for_sessions);
}

static void note_diagnostic(LLVMDiagnosticInfoRef info, void *data)
{
    struct llvm_session *session = data;
    session->failed |= llvm.GetDiagInfoSeverity(info) == LLVMDSError;
}

/* Takes an idle machine, if there is one. */
static bool enter(struct llvm_session *session)
{
    pthread_mutex_lock(&library.lock);
    while (library.forks)
        pthread_cond_wait(&library.idle, &library.lock);
    if (!library.process)
        atexit(wait_for_sessions);
    library.process = getpid();
    bool allowed = !library.exiting;
    if (allowed) {
        library.sessions++;
        unsigned *count = &library.machine_counts[session->isa];
        if (*count)
            session->machine = library.machines[session->isa][--*count];
    }
    pthread_mutex_unlock(&library.lock);
    return allowed;
}

static void leave(struct llvm_session *session)
{
    pthread_mutex_lock(&library.lock);
    unsigned *count = &library.machine_counts[session->isa];
    if (session->machine && *count < MAX_IDLE_MACHINES)
        library.machines[session->isa][(*count)++] = session->machine;
    else if (session->machine)
        llvm.DisposeTargetMachine(session->machine);
    if (!library.has_compiled && !library.exiting)
        atexit(wait_for_sessions);
    library.has_compiled = true;
    library.sessions--;
    pthread_cond_broadcast(&library.idle);
    pthread_mutex_unlock(&library.lock);
}

bool llvm_session_begin(struct llvm_session *session, enum compiler_isa isa,
                        struct util_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    *session = (struct llvm_session){.isa = isa};
    if (!enter(session))
        return util_refuse(error, UTIL_INVALID, "LLVM is not available: the process is exiting");
    pthread_once(&once, load);
    if (*library.failure) {
        leave(session);
        llvm_code_give_up(library.failure);
        return util_refuse(error, UTIL_INVALID, "LLVM is not available: %s", library.failure);
    }
    if (!session->machine) {
        session->machine = llvm.CreateTargetMachine(
            library.target, llvm_processor.triple, llvm_processor.models[isa],
            llvm_target_features(), LLVMCodeGenLevelLess, LLVMRelocPIC, LLVMCodeModelSmall);
    }
    session->context = llvm.ContextCreate();
    llvm.ContextSetDiagnosticHandler(session->context, note_diagnostic, session);
    session->module = llvm.ModuleCreateWithNameInContext("kernel", session->context);
    session->builder = llvm.CreateBuilderInContext(session->context);
    LLVMTargetDataRef layout = llvm.CreateTargetDataLayout(session->machine);
    llvm.SetTarget(session->module, llvm_processor.triple);
    llvm.SetModuleDataLayout(session->module, layout);
    llvm.DisposeTargetData(layout);
    return true;
}

void llvm_session_end(struct llvm_session *session)
{
    llvm.DisposeBuilder(session->builder);
    llvm.ContextDispose(session->context);
    leave(session);
}
