/* How a kernel's estimated time divides, and how busy it keeps the card's units. */
#include "findings/json_values.h"
#include "profile/figures.h"
#include "report/html/html.h"

static void write_bars(FILE *out, const json_t *estimate, const char *group, const char *caption)
{
    json_t *shares = shares_of_time(estimate, group), *share;
    size_t index;

    html(out, "<figure class=bars>");
    json_array_foreach (shares, index, share)
        html(out, "<span>%s</span><span class='bar %s' style=--share:%f%%></span><span>%s</span>",
             text_at(share, "words"), group, 100 * MIN(share_of(share), 1),
             phrase("%.0f%%", 100 * share_of(share)).text);
    html(out, "<figcaption>%s</figcaption></figure>", caption);
    json_decref(shares);
}

void html_times(FILE *out, const json_t *kernels)
{
    enum { MOST_KERNELS = 8 };

    html(out, "<h2>Where the time goes</h2>");
    for (size_t i = 0; i < MIN(json_array_size(kernels), MOST_KERNELS); i++) {
        const json_t *kernel = json_array_get(kernels, i),
                     *estimate = json_object_get(kernel, "time_estimate");
        html(out, "<h3><code>%s</code></h3><p>%s<div class=row>", text_at(kernel, "short_name"),
             say_kernel_time(kernel).text);
        write_bars(out, estimate, "parts", "The parts of its time");
        write_bars(out, estimate, "busy", "For how much of it each unit is busy");
        html(out, "</div>\n");
    }
}
