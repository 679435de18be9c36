/* A profile as it is printed at the end of a run. */
#include "findings/json_values.h"
#include "profile/figures.h"
#include "report/pictures.h"
#include "report/profile.h"
#include "report/profile_tables.h"
#include "report/report.h"
#include "report/table.h"

enum {
    MOST_KERNELS = 20,
    MOST_LINES = 10,
    MOST_ADVICE = 10,
    MOST_EXPLAINED = 3,
    MOST_WAVEFRONTS = 6
};

static void print_wavefront(const BankPicture *picture, unsigned row, FILE *out)
{
    fprintf(out, "     %9u ", row + 1);
    for (unsigned bank = 0; bank < picture->banks; bank++)
        if (picture->cells[row][bank])
            fprintf(out, "%3u", first_lane(picture->cells[row][bank]));
        else
            fputs("  .", out);
    fputc('\n', out);
}

static void print_banks(const json_t *sample, FILE *out)
{
    BankPicture picture = bank_picture(sample, NULL);

    fputs("     The lane that each bank serves, in its worst access:\n          bank ", out);
    for (unsigned bank = 0; bank < picture.banks; bank++)
        fprintf(out, "%3u", bank);
    fputs("\n     wavefront\n", out);
    for (unsigned row = 0; row < picture.rows; row++)
        if (picture.rows <= MOST_WAVEFRONTS || row < MOST_WAVEFRONTS - 2 || row + 1 == picture.rows)
            print_wavefront(&picture, row, out);
        else if (row == MOST_WAVEFRONTS - 2)
            fputs("           ...\n", out);
}

static void print_advice(const json_t *advice, FILE *out)
{
    const json_t *entry;
    size_t index;

    fputs(json_array_size(advice) ? "\nWhat to fix, the greatest gain first:\n"
                                  : "\nNothing stands out to fix.\n",
          out);
    json_array_foreach (advice, index, entry) {
        bool has_line = json_object_get(entry, "file") || json_object_get(entry, "ptx_line");
        if (index == MOST_ADVICE) {
            fprintf(out, "\n--html and --json list %zu more.\n", json_array_size(advice) - index);
            break;
        }
        print_plain(out, "\n%3zu. %s%sin %s: %s [%s]\n", index + 1,
                    has_line ? say_place_within(entry).text : "", has_line ? ": " : "",
                    text_at(entry, "short_name"), text_at(entry, "message"),
                    text_at(entry, "kind"));
        if (json_object_get(entry, "banks"))
            print_banks(json_object_get(entry, "banks"), out);
        print_plain(out, "     fix: %s\n", text_at(entry, "hint"));
        if (say_saving(entry).text[0])
            fprintf(out, "     saves: %s\n", say_saving(entry).text);
    }
}

static void print_counters(const json_t *report, FILE *out)
{
    const json_t *kernels = json_object_get(report, "kernels");
    const json_t *first_line =
        json_array_get(json_object_get(json_array_get(kernels, 0), "lines"), 0);

    fputc('\n', out);
    table_print(line_table(report, MOST_LINES), "", "llr", out);
    if (first_line && !json_object_get(first_line, "file"))
        fputs("For source lines, build with " KERNEL_LINES_OPTION ".\n", out);
    for (size_t i = 0; i < MIN(json_array_size(kernels), MOST_EXPLAINED); i++) {
        const json_t *kernel = json_array_get(kernels, i);
        print_plain(out, "\n%s: %s\n  time: %s\n  instructions: %s\n",
                    text_at(kernel, "short_name"), say_kernel_time(kernel).text,
                    say_parts(kernel).text, say_mix(kernel).text);
    }
}

void profile_print(const json_t *report, FILE *out)
{
    size_t kernels = json_array_size(json_object_get(report, "kernels"));
    double launches = figure(report, "program", "launches");
    bool measured = profile_is_measured(report);

    if (!json_object_get(report, "program"))
        return;
    if (!kernels) {
        fputs("heddle: no kernel ran, so there is no profile\n", out);
        return;
    }
    print_plain(out, "heddle: %s launch%s of %s on %s%s\n\n", say_count(launches).text,
                launches == 1 ? "" : "es", counted(kernels, "kernel").text,
                measured ? "" : "a virtual ", text_at(json_object_get(report, "card"), "name"));
    table_print(kernel_table(report, MOST_KERNELS), "", measured ? "lrrrrrrl" : "lrrrrrrrl", out);
    if (kernels > MOST_KERNELS)
        fprintf(out, "--html and --json list %zu more.\n", kernels - MOST_KERNELS);
    if (!measured)
        print_counters(report, out);
    fprintf(out, "\n%s\n", say_program(report).text);
    if (!measured)
        fprintf(out, "%s\n", say_caveats(report).text);
    print_advice(json_object_get(report, "advice"), out);
}
