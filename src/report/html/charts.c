/* The page's pictures, as SVG. */
#include "findings/json_values.h"
#include "profile/figures.h"
#include "report/html/html.h"
#include "report/pictures.h"

#include <math.h>

enum { CELL = 15, LABEL_WIDTH = 24, LABEL_HEIGHT = 16, MOST_DRAWN_ROWS = 8 };

static void open_figure(FILE *out, int width, int height, const char *label)
{
    html(out, "<figure><svg role=img aria-label='%s' width=%d height=%d viewBox='0 0 %d %d'>",
         label, width, height, width, height);
}

static void close_figure(FILE *out, Phrase caption)
{
    html(out, "</svg><figcaption>%s</figcaption></figure>\n", caption.text);
}

static void draw_wavefront(FILE *out, const BankPicture *picture, unsigned row, int y, bool wasted)
{
    html(out, "<text class=end x=%d y=%d>%d</text>", LABEL_WIDTH - 5, y + 11, (int)row + 1);
    for (unsigned bank = 0; bank < picture->banks; bank++) {
        Mask lanes = picture->cells[row][bank];
        int x = LABEL_WIDTH + (int)bank * CELL;
        html(out, "<rect class=%s x=%d y=%d width=%d height=%d rx=2 />",
             !lanes   ? "empty"
             : wasted ? "bad"
                      : "good",
             x, y, CELL - 1, CELL - 1);
        if (lanes)
            html(out, "<text class=lane x=%d y=%d>%d</text>", x + CELL / 2, y + 10,
                 (int)first_lane(lanes));
    }
}

void html_banks(FILE *out, const json_t *sample, const json_t *padding)
{
    BankPicture picture = bank_picture(sample, padding);
    unsigned drawn = MIN(picture.rows, MOST_DRAWN_ROWS);

    open_figure(out, LABEL_WIDTH + (int)picture.banks * CELL, LABEL_HEIGHT + (int)drawn * CELL,
                "lanes against banks");
    for (int bank = 0; bank < (int)picture.banks; bank += 4)
        html(out, "<text class=middle x=%d y=11>%d</text>", LABEL_WIDTH + bank * CELL + CELL / 2,
             bank);
    for (unsigned i = 0; i < drawn; i++) {
        unsigned row = i + 1 == drawn ? picture.rows - 1 : i;
        int y = LABEL_HEIGHT + (int)i * CELL;
        if (i + 2 == drawn && drawn < picture.rows)
            html(out, "<text x=%d y=%d>&vellip; %d more</text>", LABEL_WIDTH + 4, y + 11,
                 (int)(picture.rows - drawn + 1));
        else
            draw_wavefront(out, &picture, row, y, row >= number_at(sample, "ideal"));
    }
    close_figure(out, phrase("%s: %s. Banks run across; each cell shows its lane.",
                             padding ? "With the padding" : "Its worst access",
                             counted(picture.rows, "wavefront").text));
}

void html_sectors(FILE *out, const json_t *sample)
{
    enum { ACROSS = 16, PITCH = 64, WIDTH = 48, HEIGHT = 34 };
    SectorPicture picture = sector_picture(sample);
    unsigned used = 0;

    open_figure(out, ACROSS * PITCH, DIVIDE_UP((int)picture.count, ACROSS) * HEIGHT, "sectors");
    for (unsigned i = 0; i < picture.count; i++) {
        int x = (int)(i % ACROSS) * PITCH, y = (int)(i / ACROSS) * HEIGHT;
        bool has_gap =
            i + 1 < picture.count && picture.sectors[i + 1].number > picture.sectors[i].number + 1;
        html(out,
             "<text x=%d y=%d>lane %d</text><rect class=bad opacity=.3 x=%d y=%d width=%d "
             "height=14 />",
             x, y + 11, (int)first_lane(picture.sectors[i].lanes), x, y + 15, WIDTH);
        FOR_ACTIVE (byte, picture.sectors[i].used)
            html(out, "<rect class=good x=%f y=%d width=1.6 height=14 />",
                 x + (double)(byte * WIDTH) / PICTURED_SECTOR_BYTES, y + 15);
        if (has_gap)
            html(out, "<text x=%d y=%d>&hellip;</text>", x + WIDTH + 3, y + 24);
        used += count_lanes(picture.sectors[i].used);
    }
    close_figure(out,
                 phrase("Its worst access touches %s of 32 bytes, and uses the %u bytes in green.",
                        counted(picture.count, "sector").text, used));
}

/* The inside of a chart, and the values at its edges. */
typedef struct {
    int left, top, width, height;
    double x_from, x_to, y_from, y_to;
} Frame;

static double x_at(const Frame *frame, double x)
{
    return frame->left + frame->width * (x - frame->x_from) / (frame->x_to - frame->x_from);
}

static double y_at(const Frame *frame, double y)
{
    return frame->top + frame->height * (frame->y_to - y) / (frame->y_to - frame->y_from);
}

static void draw_x_mark(FILE *out, const Frame *frame, double x, Phrase label)
{
    html(out, "<path class=grid d='M%f %dv%d'/><text class=middle x=%f y=%d>%s</text>",
         x_at(frame, x), frame->top, frame->height, x_at(frame, x), frame->top + frame->height + 14,
         label.text);
}

static void draw_y_mark(FILE *out, const Frame *frame, double y, Phrase label)
{
    html(out, "<path class=grid d='M%d %fh%d'/><text class=end x=%d y=%f>%s</text>", frame->left,
         y_at(frame, y), frame->width, frame->left - 5, y_at(frame, y) + 4, label.text);
}

static double coordinate(const json_t *point, size_t axis)
{
    return json_number_value(json_array_get(point, axis));
}

static void draw_curve(FILE *out, const json_t *occupancy, const char *name, double unit,
                       const char *title)
{
    const json_t *points = json_object_get(json_object_get(occupancy, "curves"), name), *point;
    double last = coordinate(json_array_get(points, json_array_size(points) - 1), 0);
    double step = exp2(ceil(log2(last / 4)));
    Frame frame = {38, 8, 290, 100, 0, last, 0, 100};
    size_t index;

    open_figure(out, 345, 128, title);
    for (int percent = 0; percent <= 100; percent += 50)
        draw_y_mark(out, &frame, percent, say_percent(percent));
    for (int mark = 0; mark * step <= last; mark++)
        draw_x_mark(out, &frame, mark * step, phrase("%g", mark * step / unit));
    html(out, "<polyline class=curve points='");
    json_array_foreach (points, index, point)
        html(out, "%f,%f ", x_at(&frame, coordinate(point, 0)), y_at(&frame, coordinate(point, 1)));
    html(out, "'/><circle class=bad r=4 cx=%f cy=%f />", x_at(&frame, real_at(occupancy, name)),
         y_at(&frame, real_at(occupancy, "percent")));
    close_figure(out, phrase("%s: now %.4g", title, real_at(occupancy, name) / unit));
}

void html_occupancy(FILE *out, const json_t *occupancy)
{
    html(out, "<div class=row>");
    draw_curve(out, occupancy, "threads", 1, "Threads a block");
    draw_curve(out, occupancy, "registers", 1, "Registers a thread");
    draw_curve(out, occupancy, "shared_bytes", 1024, "KiB of shared memory a block");
    html(out, "</div>");
}

/* Both of the roofline's axes are logarithms: of operations a byte, and of operations a second. */
static void draw_roof(FILE *out, const Frame *frame, double bandwidth, double peak,
                      const char *name)
{
    double slope = log10(bandwidth), level = log10(peak);

    if (peak > 0)
        html(out,
             "<polyline class='curve %s' points='%f,%f %f,%f %f,%f'/><text class=end x=%f "
             "y=%f>%s</text>",
             name[0] == 'd' ? "dashed" : "", x_at(frame, frame->x_from),
             y_at(frame, slope + frame->x_from), x_at(frame, level - slope), y_at(frame, level),
             x_at(frame, frame->x_to), y_at(frame, level), x_at(frame, frame->x_to) - 4,
             y_at(frame, level) + (name[0] == 'd' ? 14 : -5),
             phrase("%s: %.3g TFLOP/s", name, peak / 1e12).text);
}

static double clamp(double value, double least, double most)
{
    return fmin(fmax(value, least), most);
}

static void draw_kernel(FILE *out, const Frame *frame, const json_t *kernel, int number)
{
    const json_t *bound = json_object_get(kernel, "roofline_bound");
    double flops = real_at(bound, "flops"), bytes = real_at(bound, "bytes");
    double x = x_at(frame, clamp(log10(flops / fmax(bytes, 1)), frame->x_from, frame->x_to));
    double y = y_at(
        frame, clamp(log10(ratio(flops, real_at(bound, "seconds"))), frame->y_from, frame->y_to));

    if (flops > 0)
        html(out,
             "<g><title>%s</title><circle class=bad r=8 cx=%f cy=%f /><text class=lane x=%f "
             "y=%f>%d</text></g>",
             text_at(kernel, "kernel"), x, y, x, y + 3, number);
}

void html_roofline(FILE *out, const json_t *report)
{
    const json_t *card = json_object_get(report, "card"),
                 *kernels = json_object_get(report, "kernels");
    double bandwidth = real_at(card, "memory_bytes_per_second"),
           peak = real_at(card, "float_flops");

    if (bandwidth <= 0)
        return;
    Frame frame = {84, 10, 620, 240, -2, 3, floor(log10(bandwidth)) - 2, ceil(log10(peak) + 0.3)};
    html(out, "<h2>Roofline</h2>");
    open_figure(out, 730, 272, "roofline");
    for (int power = (int)frame.x_from; power <= frame.x_to; power++)
        draw_x_mark(out, &frame, power, phrase("%g", exp10(power)));
    for (int power = (int)frame.y_from; power <= frame.y_to; power++)
        draw_y_mark(
            out, &frame, power,
            phrase("%g %cFLOP/s", exp10(power - (power < 12 ? 9 : 12)), power < 12 ? 'G' : 'T'));
    draw_roof(out, &frame, bandwidth, peak, "float");
    draw_roof(out, &frame, bandwidth, real_at(card, "double_flops"), "double");
    for (size_t i = json_array_size(kernels); i-- > 0;)
        draw_kernel(out, &frame, json_array_get(kernels, i), (int)i + 1);
    close_figure(
        out,
        phrase("The best rate that each kernel could reach, against its operations for each "
               "byte of memory that it must move. These are bounds, not measurements. "
               "Kernels are numbered as below; those with no floating-point work are left out."));
}
