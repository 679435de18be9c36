#include "base/process.h"
#include "base/settings.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/pypi_toolkit.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static Command *commands;

void command_add(Command *command)
{
    Command **link = &commands;

    while (*link && (*link)->rank < command->rank)
        link = &(*link)->next;
    command->next = *link;
    *link = command;
}

int give_up(const char *format, ...)
{
    va_list arguments;
    char text[2 * sizeof(Error)];

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_plain(stderr, "heddle: %s\n", text);
    return EXIT_CANNOT_GO_ON;
}

static void print_overview(FILE *out)
{
    fputs("Heddle runs, checks and measures CUDA programs, with or without a GPU.\n\n", out);
    for (const Command *command = commands; command; command = command->next)
        fprintf(out, "  heddle %-10s %s\n", command->name, command->summary);
    fputs("\n`heddle COMMAND --help` lists a command's options.\n", out);
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int refuse_command(const char *word)
{
    if (is_near_spelling(word, "--version"))
        return give_up("there is no command `%s`; did you mean `heddle --version`?", word);
    if (word[0] == '-')
        return give_up("there is no command `%s`; options follow the command, as in `heddle check "
                       "%s ...`",
                       word, word);
    for (const Command *command = commands; command; command = command->next)
        if (is_near_spelling(word, command->name))
            return give_up("there is no command `%s`; did you mean `heddle %s`?", word,
                           command->name);
    if (access(word, F_OK) == 0 || process_find(word, &(Path){0}))
        return give_up(
            "there is no command `%s`; did you mean `heddle run %s` or `heddle check %s`?", word,
            word, word);
    return give_up("there is no command `%s`; `heddle --help` lists them", word);
}

int main(int count, char **arguments)
{
    if (count < 2) {
        print_overview(stderr);
        return EXIT_CANNOT_GO_ON;
    }
    if (asks_for_help(arguments[1]) || strcmp(arguments[1], "help") == 0) {
        print_overview(stdout);
        return 0;
    }
    if (strcmp(arguments[1], "--version") == 0) {
        puts("heddle " HEDDLE_VERSION);
        return 0;
    }
    for (const Command *command = commands; command; command = command->next) {
        if (strcmp(arguments[1], command->name) != 0)
            continue;
        if (count < 3 || !asks_for_help(arguments[2])) {
            complete_pypi_toolkit();
            return command->run(count - 1, arguments + 1);
        }
        printf("usage: heddle %s %s\n\n%s.\n\n", command->name, command->arguments,
               command->summary);
        command->print_options();
        return 0;
    }
    return refuse_command(arguments[1]);
}
