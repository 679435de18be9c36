#include "base/file.h"
#include "base/options.h"
#include "base/output.h"
#include "base/settings.h"
#include "base/text.h"
#include "bench/job.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#define DEFAULT_JOB "card"

typedef struct {
    Arena arena;
    char **words;
    const char *job, *argument;
} Request;

/* The word after --json may belong to the job instead, and an input must never be overwritten. */
static bool names_json_file(const char *word)
{
    return strcmp(word, "-") == 0 || ends_with(word, ".json") || starts_with(word, "/dev/");
}

enum { JSON, MAX_SIZE, OUTPUT, HELP, SHORT_HELP };

static Option options[] = {
    [JSON] = {"--json", "FILE.json", "write the results as JSON, to stdout if no file is named",
              .is_value = names_json_file},
    [MAX_SIZE] = {"--max-size", "N", "end a race at this size"},
    [OUTPUT] = {"--output", "FILE", "where a job that has a product writes it"},
    [HELP] = {"--help"},
    [SHORT_HELP] = {"-h"},
    {0},
};

static BenchJob *jobs;

void bench_job_add(BenchJob *job)
{
    BenchJob **link = &jobs;

    while (*link && (*link)->rank < job->rank)
        link = &(*link)->next;
    job->next = *link;
    *link = job;
}

static void print_help(void)
{
    puts("Jobs:");
    for (const BenchJob *job = jobs; job; job = job->next)
        printf("  %-20s %s\n", phrase("%s %s", job->name, job->argument ? job->argument : "").text,
               job->summary);
    puts("\nOptions:");
    for (const Option *option = options; option->help; option++)
        option_print(option);
}

static size_t parse_size(const char *text)
{
    char *end;

    errno = 0;
    size_t size = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end || errno || size == 0)
        bench_fail("--max-size needs a positive whole number, not `%s`", text);
    return size;
}

static const BenchJob *find_job(const char *name)
{
    const BenchJob *job = jobs;

    while (job && strcmp(job->name, name) != 0)
        job = job->next;
    return job;
}

static void parse(void *argument)
{
    Request *request = argument;
    CommandLine line = {"bench"};

    command_line_add(&request->arena, &line, options);
    command_line_parse(&request->arena, &line, request->words);
    if (line.operands.count > 2)
        arena_fail(&request->arena, "`%s` is one argument too many", line.operands.items[2]);
    request->job = line.operands.count > 0 ? line.operands.items[0] : NULL;
    request->argument = line.operands.count > 1 ? line.operands.items[1] : NULL;
}

static const BenchJob *choose_job(const Request *request, const Bench *bench)
{
    const BenchJob *job = find_job(request->job ? request->job : DEFAULT_JOB);

    if (!job)
        bench_fail("there is no job `%s`; `heddle bench --help` lists them", request->job);
    if (bench->argument && !job->argument)
        bench_fail("`heddle bench %s` takes no argument, but got `%s`%s", job->name,
                   bench->argument, options[JSON].value ? "; --json=FILE takes any name" : "");
    if (bench->output && !job->writes_output)
        bench_fail("`heddle bench %s` has nothing to write to --output", job->name);
    return job;
}

static void write_json(const json_t *report, const char *path)
{
    char *text = json_dumps(report, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
    size_t length = text ? strlen(text) : 0;
    Error error;

    if (!text)
        bench_fail("out of memory");
    text[length] = '\n';
    if (strcmp(path, "-") == 0)
        fwrite(text, 1, length + 1, stdout);
    else if (!output_write(path, (Slice){text, length + 1}, &error))
        bench_fail("%s", error.message);
    free(text);
}

int main(int count, char **arguments)
{
    Request request = {.words = arguments + 1};
    Error error;

    if (!arena_try(&request.arena, &error, parse, &request))
        bench_fail("%s", error.message);
    arena_release(&request.arena);
    const char *json = options[JSON].value;
    Bench bench = {.argument = request.argument,
                   .output = options[OUTPUT].value,
                   .max_size =
                       options[MAX_SIZE].value ? parse_size(options[MAX_SIZE].value) : SIZE_MAX};
    if (options[HELP].value || options[SHORT_HELP].value) {
        print_help();
        return 0;
    }
    const BenchJob *job = choose_job(&request, &bench);
    if (json && strcmp(json, "-") != 0 && !output_check(json, &error))
        bench_fail("%s", error.message);
    /* The virtual GPU estimates times only while it profiles. */
    if (!getenv(SETTING_MODE) || strcmp(getenv(SETTING_MODE), "run") == 0)
        setenv(SETTING_MODE, "profile", true);
    must(heddle_device(&bench.device));
    bench.out = json && strcmp(json, "-") == 0 ? stderr : stdout;
    bench.report = json_pack("{si ss ss sb}", "schema", 1, "job", job->name, "device",
                             bench.device.name, "virtual", bench.device.is_virtual);
    if (bench.device.is_virtual)
        bench_print(&bench,
                    "GPU: a virtual %s. Its results are checked. It is not timed: a time with "
                    "~ is an estimate for that card.\n",
                    bench.device.name);
    else
        bench_print(&bench, "GPU: %s\n", bench.device.name);
    job->run(&bench);
    if (bench.device.is_virtual)
        bench_print(&bench, "\nFor measured times, run this on a machine with an NVIDIA card; "
                            "`heddle doctor` says what one needs.\n"
                            "With no card, `heddle profile app.cu` estimates what your own kernels "
                            "would take on one.\n");
    if (json)
        write_json(bench.report, json);
    json_decref(bench.report);
    return 0;
}
