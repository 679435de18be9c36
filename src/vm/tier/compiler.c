#include "vm/tier/compiler.h"

#include "base/clock.h"
#include "base/file.h"
#include "vm/float_control.h"
#include "vm/schedule/pool.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

/* The C++ ABI's way to have a function called as a thread ends. */
int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *image);
extern void *__dso_handle;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
static CompileJob *queue, *current;
static bool serving, closed;
static NativeCompiler *_Atomic compile;

/* LLVM's destructors must not run while it is compiling. */
static void close_compiler(void)
{
    pthread_mutex_lock(&lock);
    closed = true;
    if (current)
        current->is_unwanted = true;
    while (current)
        pthread_cond_wait(&finished, &lock);
    pthread_mutex_unlock(&lock);
}

static void close_with_main_thread(void *unused)
{
    close_compiler();
}

static void forget_thread(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    finished = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    closed |= current != NULL;
    queue = current = NULL;
    serving = false;
}

/* LLVM registers destructors as it goes, and only the main thread's own come before all of those.
 * That thread may never ask for code itself, so it is also met as it loads this library. */
__attribute__((constructor)) static void watch_for_exit(void)
{
    static bool watches_forks, watches_main_thread;

    if (!watches_forks)
        watches_forks = pthread_atfork(NULL, NULL, forget_thread) == 0;
    if (!watches_main_thread && gettid() == getpid())
        watches_main_thread =
            __cxa_thread_atexit_impl(close_with_main_thread, NULL, &__dso_handle) == 0;
}

static bool load_plugin(Error *error)
{
    if (compile)
        return true;
    Path path = path_format("%s/libheddle-jit.so", path_parent(path_of_image(&lock).text).text);
    void *plugin = dlopen(path.text, RTLD_LAZY | RTLD_LOCAL);
    if (!plugin || !(compile = (NativeCompiler *)dlsym(plugin, NATIVE_COMPILER)))
        return fail(error, "the compiler cannot be loaded: %s", dlerror());
    return atexit(close_compiler) == 0 || fail_out_of_memory(error);
}

/* Called with the lock held. */
static bool fill(CompileJob *job)
{
    Error error;

    while (current)
        pthread_cond_wait(&finished, &lock);
    if (closed)
        return false;
    current = job;
    pthread_mutex_unlock(&lock);
    FloatControl program_control = float_control_reset();
    uint64_t start = clock_ns();
    Native *native = load_plugin(&error) ? compile(&job->request, &error) : NULL;
    job->took_ns = clock_ns() - start;
    float_control_restore(program_control);
    job->deliver(job, native, &error);
    pthread_mutex_lock(&lock);
    current = NULL;
    pthread_cond_broadcast(&finished);
    return true;
}

bool compiler_do(CompileJob *job)
{
    pthread_mutex_lock(&lock);
    watch_for_exit();
    bool done = fill(job);
    pthread_mutex_unlock(&lock);
    return done;
}

/* Only one of compiler_do() and the queue is used in a process, so nothing is current here. */
static void *serve(void *unused)
{
    pthread_mutex_lock(&lock);
    for (CompileJob *job; (job = queue);) {
        queue = job->next;
        fill(job);
    }
    serving = false;
    pthread_mutex_unlock(&lock);
    return NULL;
}

bool compiler_queue(CompileJob *job)
{
    pthread_mutex_lock(&lock);
    watch_for_exit();
    bool accepted = !closed && (serving = serving || start_quiet_thread(serve));
    if (accepted) {
        job->request.is_unwanted = &job->is_unwanted;
        job->next = queue;
        queue = job;
    }
    pthread_mutex_unlock(&lock);
    return accepted;
}

void compiler_cancel(CompileJob *job)
{
    pthread_mutex_lock(&lock);
    for (CompileJob **link = &queue; *link; link = &(*link)->next) {
        if (*link == job) {
            *link = job->next;
            break;
        }
    }
    job->is_unwanted = true;
    while (current == job)
        pthread_cond_wait(&finished, &lock);
    pthread_mutex_unlock(&lock);
}

void compiler_release(Native *native)
{
    pthread_mutex_lock(&lock);
    if (native && !closed)
        native->release(native);
    pthread_mutex_unlock(&lock);
}

bool compiler_is_loaded(void)
{
    return compile;
}
