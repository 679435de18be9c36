#include "cli/ranks.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/options.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* What Open MPI and MPICH tell each process. */
static const struct {
    const char *rank, *ranks_here;
} launchers[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
                 {"PMI_RANK", "MPI_LOCALNRANKS"}};

static long number_in(const char *variable)
{
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : 0;
}

/* report.json becomes report.3.json. */
static const char *name_for_rank(Arena *arena, const char *path, long rank)
{
    const char *dot = strrchr(path_name(path), '.');
    const char *ending = dot && dot != path_name(path) ? dot : strchr(path, '\0');

    return starts_with(path, "/dev/")
               ? path
               : arena_format(arena, "%.*s.%ld%s", (int)(ending - path), path, rank, ending);
}

static void share_cores(long ranks_here)
{
    long share = MAX(sysconf(_SC_NPROCESSORS_ONLN) / MAX(ranks_here, 1), 1);
    cpu_set_t bound;

    if (sched_getaffinity(0, sizeof bound, &bound) == 0)
        share = MIN(share, CPU_COUNT(&bound));
    setenv("HEDDLE_THREADS", phrase("%ld", share).text, false);
    setenv("OPENBLAS_NUM_THREADS", phrase("%ld", share).text, false);
}

void share_with_ranks(Arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        if (!getenv(launchers[i].rank))
            continue;
        for (RunOption *option = run_options; option; option = option->next)
            if (option->write && option->option.value)
                option->option.value =
                    name_for_rank(arena, option->option.value, number_in(launchers[i].rank));
        share_cores(number_in(launchers[i].ranks_here));
        return;
    }
}
