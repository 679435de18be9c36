#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

int process_exit_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

typedef struct {
    pid_t id;
    int output;
} Child;

/* A negative `input` means none. */
static bool start(const char *const command[], int input, Child *child, Error *error)
{
    posix_spawn_file_actions_t actions;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, "cannot run %s: %s", command[0], strerror(errno));
    posix_spawn_file_actions_init(&actions);
    if (input < 0)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    else
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    int problem =
        posix_spawnp(&child->id, command[0], &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    child->output = ends[0];
    if (problem)
        close(ends[0]);
    return !problem || fail(error, "cannot run %s: %s", command[0], strerror(problem));
}

/* A host program that reaps every child takes the status; the output must then speak. */
static int finish(Child child)
{
    int wait_status = 0;

    close(child.output);
    TEMP_FAILURE_RETRY(waitpid(child.id, &wait_status, 0));
    return process_exit_status(wait_status);
}

bool process_capture(const char *const command[], Blob *output, int *status, Error *error)
{
    Child child = {0};

    if (!start(command, -1, &child, error))
        return false;
    bool captured = descriptor_read(child.output, output);
    *status = finish(child);
    return captured || fail_out_of_memory(error);
}

static bool start_helper(const char *const command[], Slice input, Child *child, Error *error)
{
    int file = memfd_create("input", MFD_CLOEXEC);
    bool started = file >= 0 && descriptor_write(file, input) && lseek(file, 0, SEEK_SET) == 0
                       ? start(command, file, child, error)
                       : fail(error, "cannot run %s: %s", command[0], strerror(errno));
    if (file >= 0)
        close(file);
    return started;
}

/* An answer ends with its size, so that a part is never taken for the whole. */
static bool take_size_off(Blob *answer)
{
    uint64_t size = 0;

    if (answer->size < sizeof size)
        return false;
    memcpy(&size, answer->bytes + answer->size - sizeof size, sizeof size);
    if (size != answer->size - sizeof size)
        return false;
    answer->bytes[answer->size = size] = 0;
    return true;
}

bool process_ask(const char *const command[], Slice input, const _Atomic bool *is_unwanted,
                 Blob *answer, Error *error)
{
    enum { PATIENCE_MS = 2 };
    Child child = {0};

    if (!start_helper(command, input, &child, error))
        return false;
    while (poll(&(struct pollfd){child.output, POLLIN}, 1, PATIENCE_MS) <= 0) {
        if (*is_unwanted) {
            kill(child.id, SIGKILL);
            finish(child);
            *error = (Error){0};
            return false;
        }
    }
    bool captured = descriptor_read(child.output, answer);
    int status = finish(child);
    if (!captured)
        return fail_out_of_memory(error);
    if (take_size_off(answer))
        return true;
    fail(error, "%s ended with status %d: %.200s", path_name(command[0]), status, answer->bytes);
    free(answer->bytes);
    return false;
}

bool process_answer(Slice answer)
{
    uint64_t size = answer.length;

    return descriptor_write(STDOUT_FILENO, answer) &&
           descriptor_write(STDOUT_FILENO, (Slice){(const char *)&size, sizeof size});
}

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool process_find(const char *name, Path *found)
{
    if (strchr(name, '/')) {
        *found = path_format("%s", name);
        return is_program(name);
    }
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        int length = (int)strcspn(folder, ":");
        *found = path_format("%.*s/%s", length, folder, name);
        if (length && is_program(found->text))
            return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}

bool program_changes_identity(const char *program)
{
    struct stat status;

    return stat(program, &status) == 0 &&
           (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
            ((status.st_mode & S_ISGID) && status.st_gid != getgid()));
}
