#include "supervisor.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>

static Progress *progress;
static thread_local Place suspect;

Blame::Blame(Place place)
{
    suspect = place;
}

Blame::~Blame()
{
    suspect = {};
}

void abandon_process()
{
    progress->culprit = suspect;
    _exit(EXIT_FAILURE);
}

int supervise(std::function<void(Progress &, const std::vector<Place> &)> attempt)
{
    void *shared =
        mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    std::vector<Place> culprits;

    if (shared == MAP_FAILED)
        return perror("mmap"), EXIT_FAILURE;
    progress = new (shared) Progress;
    for (;;) {
        const pid_t child = fork();
        int status;

        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGALRM})
                signal(number, [](int) { abandon_process(); });
            attempt(*progress, culprits);
            exit(EXIT_SUCCESS);
        }
        if (child < 0 || waitpid(child, &status, 0) < 0)
            return perror("fork"), EXIT_FAILURE;
        if (status == 0)
            return progress->has_failed;
        if (progress->culprit.row < 0) {
            fprintf(stderr, "The race ended early, with wait status %#x\n", status);
            return EXIT_FAILURE;
        }
        culprits.push_back(progress->culprit);
        progress->culprit = {};
    }
}
