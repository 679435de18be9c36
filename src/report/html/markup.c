/* What every page is written with. */
#include "base/embed.h"
#include "base/file.h"
#include "base/output.h"
#include "report/html/html.h"

#include <stdarg.h>
#include <stdlib.h>

EMBED_FILE(style, STYLE_SHEET)

static void escape(FILE *out, const char *text)
{
    for (; *text; text++)
        if (strchr("<>&\"'", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
}

void html(FILE *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (*at != '%' || *++at == '%')
            fputc(*at, out);
        else if (*at == 's')
            escape(out, va_arg(arguments, const char *));
        else if (*at == 'd')
            fprintf(out, "%d", va_arg(arguments, int));
        else
            fprintf(out, "%.1f", va_arg(arguments, double));
    }
    va_end(arguments);
}

void html_table(FILE *out, json_t *table)
{
    size_t index, column;
    json_t *row, *cell;

    html(out, "<div class=scroll><table>");
    json_array_foreach (table, index, row) {
        html(out, "\n<tr>");
        json_array_foreach (row, column, cell)
            html(out, index ? "<td>%s" : "<th>%s", json_string_value(cell));
    }
    html(out, "</table></div>\n");
    json_decref(table);
}

bool html_write_page(const char *command, const char *target, PageBody *body,
                     const json_t *document, const char *path, Error *error)
{
    Blob page = {0};
    FILE *out = open_memstream(&page.bytes, &page.size);

    if (!out)
        return fail_out_of_memory(error);
    html(out,
         "<!doctype html>\n<html lang=en><meta charset=utf-8>"
         "<meta name=viewport content='width=device-width,initial-scale=1'>"
         "<title>heddle %s %s</title><style>",
         command, target);
    fputs(style, out);
    html(out, "</style>\n<h1>heddle %s <code style=font-size:inherit>%s</code></h1>", command,
         target);
    body(out, document);
    html(out, "</html>\n");
    bool written =
        fclose(out) == 0 ? output_write(path, blob_slice(page), error) : fail_out_of_memory(error);
    free(page.bytes);
    return written;
}
