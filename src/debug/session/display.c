/* Places and threads, as the prompt prints them. */
#include "base/colour.h"
#include "base/text.h"
#include "debug/session/session.h"

void print_source_lines(const char *file, int first, int last, int marked, FILE *out)
{
    Blob text;
    const char *line = read_source_line(file, first, &text);

    if (!text.bytes)
        print_plain(out, "%5d | (%s cannot be read)\n", first, file);
    for (int number = first; line && *line && number <= last; number++) {
        print_plain(out, "%c%4d | %.*s\n", number == marked ? '>' : ' ', number,
                    (int)strcspn(line, "\r\n"), line);
        line = (line = strchr(line, '\n')) ? line + 1 : NULL;
    }
    free(text.bytes);
}

static Phrase function_of(const json_t *frame)
{
    return brief_name(text_at(frame, "function"));
}

static Phrase place_of_frame(const json_t *frame)
{
    return json_object_get(frame, "file")
               ? phrase("%s:%lld", path_name(text_at(frame, "file")), number_at(frame, "line"))
               : phrase("PTX line %lld", number_at(frame, "line"));
}

void print_focus(const char *heading, const json_t *focus, bool has_moved, FILE *out)
{
    int line = (int)number_at(focus, "line");

    if (*heading || has_moved) {
        fputs(colour(out, COLOUR_BOLD), out);
        print_plain(out, "%s%s", heading, *heading && focus ? ", in " : focus ? "In " : "");
        if (json_object_get(focus, "function"))
            print_plain(out, "%s at %s, ", function_of(focus).text, place_of_frame(focus).text);
        if (focus)
            print_plain(out, "block %s, thread %s%s", text_at(focus, "block_name"),
                        text_at(focus, "thread_name"), line ? "" : ", which has ended");
        fprintf(out, "%s\n", colour(out, COLOUR_PLAIN));
    }
    if (json_object_get(focus, "file"))
        print_source_lines(text_at(focus, "file"), line, line, 0, out);
    else if (line)
        print_plain(out, "%5d | %s\n", line, text_at(focus, "instruction"));
}

void print_frame(const json_t *frame, size_t number, bool is_selected, FILE *out)
{
    print_plain(out, "%c #%-2zu %s", is_selected ? '*' : ' ', number, function_of(frame).text);
    if (json_object_get(frame, "arguments"))
        print_plain(out, " (%s)", text_at(frame, "arguments"));
    print_plain(out, " at %s%s\n", place_of_frame(frame).text,
                json_is_true(json_object_get(frame, "is_inlined")) ? ", inlined" : "");
}

void print_groups(const json_t *reply, FILE *out)
{
    const json_t *groups = json_object_get(reply, "groups"), *group;
    const char *block = "";
    int widths[3] = {0};
    size_t index;

    json_array_foreach (groups, index, group) {
        widths[0] = MAX(widths[0], (int)strlen(text_at(group, "lanes")));
        widths[1] = MAX(widths[1], (int)strlen(text_at(group, "thread_name")));
        widths[2] = MAX(widths[2], (int)strlen(place_of_frame(group).text));
    }
    print_plain(out, "%s\n",
                json_object_get(reply, "text") ? text_at(reply, "text") : "No thread is running.");
    json_array_foreach (groups, index, group) {
        if (strcmp(block, text_at(group, "block_name")) != 0)
            print_plain(out, "Block %s:\n", block = text_at(group, "block_name"));
        print_plain(out, "%c warp %-2lld %-*s  thread %-*s  %-*s  %s\n",
                    json_is_true(json_object_get(group, "has_focus")) ? '*' : ' ',
                    number_at(group, "warp"), widths[0], text_at(group, "lanes"), widths[1],
                    text_at(group, "thread_name"), widths[2], place_of_frame(group).text,
                    text_at(group, "state"));
    }
}
