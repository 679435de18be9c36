/* Cooley and Tukey's split of a long line into a pass for each factor.
 *
 * A point's number has a digit for each factor, the first being the most significant. A pass turns
 * its digit into one of the frequency's, of which the first is the least significant. A convolution
 * then takes the digits back in the opposite order. */
#include "kernels/fft/route.h"

enum { ROW_ALIGNMENT = 16, PADDED_ROWS_FROM = 48 };

/* What each digit is worth in the point's number, in the frequency, and in the scratch array. */
typedef struct {
    size_t time[MOST_FACTORS], frequency[MOST_FACTORS], scratch[MOST_FACTORS];
    size_t scratch_points; /* of a line */
} Worth;

/* The scratch array's digits are in the order that makes the closing pass's lines evenly spaced.
 * Where that allows, its rows start at whole sectors. */
static Worth worth_of(const Factors *factors, const Transform *whole)
{
    bool convolves = is_chirped(whole);
    int last = factors->count - 1;
    size_t below = 1, row = factors->of[last];
    Worth worth;

    if (!convolves && row >= PADDED_ROWS_FROM)
        row = ROUND_UP(row, ROW_ALIGNMENT);
    for (int digit = 0; digit <= last; below *= factors->of[digit++]) {
        worth.frequency[digit] = below;
        worth.time[digit] = whole->padded / below / factors->of[digit];
        worth.scratch[digit] = convolves || digit == last ? worth.time[digit] : below * row;
    }
    worth.scratch_points = worth.frequency[last] * row;
    return worth;
}

/* Lines that stay in a dense scratch array, which keeps the order of the input's strides. */
static Pass in_scratch(const Pass *line, size_t points)
{
    Pass pass = {line->whole,
                 .spacing = 1,
                 .in_step = 1,
                 .dimension_count = line->dimension_count,
                 .from = SPLIT,
                 .to = SPLIT,
                 .scratch_points = points};

    for (int i = 0; i < line->dimension_count; i++) {
        Dimension dimension = line->dimensions[i];
        bool is_outside_line = dimension.in >= line->in_step;
        size_t stride = is_outside_line ? points : 1;
        for (int j = 0; j < line->dimension_count; j++) {
            const Dimension *other = &line->dimensions[j];
            if (other->in < dimension.in || (other->in == dimension.in && j < i)) {
                stride *= other->count;
                pass.scratch_interleaves_batch |= other->holds_batch;
            }
        }
        pass.scratch_interleaves_batch |= dimension.holds_batch && !is_outside_line;
        pass.in_step *= is_outside_line ? 1 : dimension.count;
        pass.scratch_points *= dimension.count;
        dimension.in = dimension.out = stride;
        pass.dimensions[i] = dimension;
    }
    pass.out_step = pass.in_step;
    return pass;
}

typedef struct {
    const Pass *line;
    const Factors *factors;
    Pass scratch;
    Worth worth;
    size_t halved_factor;
} Split;

/* `phases` is what each of the other digits adds to a line's phase. */
static Pass pass_of(const Split *split, int own, bool opens, bool closes, const size_t phases[])
{
    const Pass *from = opens ? split->line : &split->scratch;
    const Pass *to = closes ? split->line : &split->scratch;
    const size_t *in = opens ? split->worth.time : split->worth.scratch;
    const size_t *out = !closes ? split->worth.scratch
                        : own   ? split->worth.frequency
                                : split->worth.time;
    Pass pass = {from->whole,
                 .factor = split->factors->of[own],
                 .spacing = opens    ? in[own]
                            : closes ? out[own]
                                     : 1,
                 .halved_factor = split->halved_factor,
                 .opens = opens,
                 .closes = closes,
                 .in_step = from->in_step * in[own],
                 .out_step = to->out_step * out[own],
                 .from = from->from,
                 .to = to->to,
                 .scratch_points = to->scratch_points,
                 .scratch_interleaves_batch = to->scratch_interleaves_batch};

    for (int digit = 0; digit < split->factors->count; digit++)
        if (digit != own)
            pass.dimensions[pass.dimension_count++] =
                (Dimension){digit == 0 && pass.halved_factor ? pass.halved_factor / 2 + 1
                                                             : split->factors->of[digit],
                            from->in_step * in[digit], to->out_step * out[digit], phases[digit]};
    /* Mirror lines are found by their phase, which must be one dimension. */
    if (has_mirror_lines(&pass)) {
        pass.dimensions[0] = pass.dimensions[own == 0 ? pass.dimension_count - 1 : 0];
        pass.dimensions[0].count = pass.spacing;
        pass.dimension_count = 1;
    }
    for (int i = 0; i < from->dimension_count; i++) {
        pass.dimensions[pass.dimension_count] = from->dimensions[i];
        pass.dimensions[pass.dimension_count++].out = to->dimensions[i].out;
    }
    return pass;
}

/* Its twiddles turn on the later digits of the point's number. */
static Pass pass_in_time(const Split *split, int own, bool opens, bool closes)
{
    size_t phases[MOST_FACTORS] = {0};

    for (int digit = own + 1; digit < split->factors->count; digit++)
        phases[digit] = split->worth.time[digit];
    Pass pass = pass_of(split, own, opens, closes, phases);
    pass.span = closes ? 0 : pass.factor * split->worth.time[own];
    return pass;
}

/* Its twiddles turn on the earlier digits of the frequency. */
static Pass pass_in_frequency(const Split *split, int own, bool closes)
{
    size_t phases[MOST_FACTORS] = {0};

    for (int digit = 0; digit < own; digit++)
        phases[digit] = split->worth.frequency[digit];
    Pass pass = pass_of(split, own, false, closes, phases);
    pass.span = closes ? 0 : pass.factor * split->worth.frequency[own];
    return pass;
}

int fft_split(const Pass *line, const Factors *factors, Pass passes[])
{
    bool convolves = is_chirped(&line->whole);
    bool halves = is_odd_real(&line->whole) && !convolves && factors->count > 1;
    Worth worth = worth_of(factors, &line->whole);
    Split split = {line, factors, in_scratch(line, worth.scratch_points), worth,
                   halves ? factors->of[0] : 0};
    int last = factors->count - 1, count = 0;

    for (int digit = 0; digit < last; digit++)
        passes[count++] = pass_in_time(&split, digit, digit == 0, false);
    passes[count] = last == 0 ? pass_in_time(&split, 0, true, true)
                              : pass_in_frequency(&split, last, !convolves);
    passes[count++].convolves = convolves;
    for (int digit = last - 1; convolves && digit >= 0; digit--)
        passes[count++] = digit == 0 ? pass_in_time(&split, 0, false, true)
                                     : pass_in_frequency(&split, digit, false);
    return count;
}
