#include "kernels/fft/stages.h"

#include "kernels/fft/tuning.h"

#include <math.h>

enum { BANK_BYTES = 128, SAMPLED_GROUPS = 6, BEST_RADICES = 12 };

static bool suits_rader(size_t points)
{
    return points > HEDDLE_FFT_LARGEST_PRIME && largest_prime_factor(points) == points &&
           heddle_fft_rough_part((int)points - 1) == 1;
}

bool fft_block_can_do(size_t points)
{
    return points <= LONGEST_FACTOR &&
           (heddle_fft_rough_part((int)points) <= HEDDLE_FFT_LARGEST_SHARED_PRIME ||
            suits_rader(points));
}

int stage_butterflies(const HeddleFftShape *stages, int stage)
{
    return stages->points / stages->radix[0] * (stage ? stages->rows : stages->radix[0]) /
           stages->radix[stage];
}

size_t stage_items(const Tiling *tiling, int stage)
{
    const HeddleFftShape *shape = &tiling->stages;
    int point_bytes = 2 * (int)tiling->pass.whole.real_bytes;

    return tiling->lines * stage_butterflies(shape, stage) *
           (is_shared_stage(shape, stage) ? heddle_fft_sharers(shape->shared_prime, point_bytes)
                                          : 1);
}

/* As thread_fft() does it. */
double butterfly_instructions(int radix)
{
    int rows = 2;

    while (rows < radix && radix % rows)
        rows++;
    rows = radix > 4 && radix % 4 == 0 ? 4 : rows;
    if (rows >= radix)
        return radix == 2 ? 4 : (radix - 1) * (radix + 4);
    int columns = radix / rows;
    bool is_coprime = columns % (rows == 4 ? 2 : rows) != 0;
    return columns * butterfly_instructions(rows) + rows * butterfly_instructions(columns) +
           (is_coprime || radix == 4 ? 0 : 2.5 * (rows - 1) * (columns - 1));
}

/* Keeps the shapes with the fewest instructions for a point, in order. */
typedef struct {
    HeddleFftShape shapes[BEST_RADICES];
    double costs[BEST_RADICES];
    int count, widest, most_stages;
} Radices;

/* Large radices take registers, and uneven ones leave threads idle. The last has no twiddles. */
static double rank_of(const HeddleFftShape *shape, int widest)
{
    double sum = 0;
    int largest = 1, smallest = INT32_MAX;

    for (int stage = 0; stage < shape->stages; stage++) {
        int radix = shape->radix[stage];
        bool has_twiddles = stage + 1 < shape->stages || shape->shared_prime > 1;
        sum += 3 + (butterfly_instructions(radix) + 12 + has_twiddles * 8 * (radix - 1.5)) / radix;
        largest = MAX(largest, radix);
        smallest = MIN(smallest, radix);
    }
    return sum + 0.4 * MAX(largest - widest / 2, 0) + 0.3 * largest / smallest -
           0.1 * shape->radix[0];
}

static void keep_radices(Radices *best, const HeddleFftShape *shape)
{
    double cost = rank_of(shape, best->widest);
    int place = best->count;

    best->count = MIN(best->count + 1, BEST_RADICES);
    for (; place > 0 && cost < best->costs[place - 1]; place--) {
        if (place < BEST_RADICES) {
            best->shapes[place] = best->shapes[place - 1];
            best->costs[place] = best->costs[place - 1];
        }
    }
    if (place < BEST_RADICES) {
        best->shapes[place] = *shape;
        best->costs[place] = cost;
    }
}

static void try_radices(Radices *best, HeddleFftShape *shape, int rest)
{
    if (rest == 1)
        keep_radices(best, shape);
    if (shape->stages == best->most_stages)
        return;
    for (int radix = MIN(rest, MAX(best->widest, HEDDLE_FFT_LARGEST_PRIME)); radix > 1; radix--) {
        if (rest % radix || (radix > best->widest && largest_prime_factor(radix) != (size_t)radix))
            continue;
        shape->radix[shape->stages++] = radix;
        try_radices(best, shape, rest / radix);
        shape->stages--;
    }
}

static void add_way(Ways *ways, const Pass *pass, Method method, HeddleFftShape shape)
{
    bool has_real_points = pass->opens && method == BY_STAGES && is_odd_real(&pass->whole) &&
                           !is_chirped(&pass->whole);

    shape.rows = has_real_points ? shape.radix[0] / 2 + 1 : shape.radix[0];
    if (ways->count < MOST_WAYS && (method == BY_STAGES || shape.stages > 1)) {
        ways->items[ways->count].method = method;
        ways->items[ways->count++].stages = shape;
    }
}

static void add_ways(Ways *ways, const Tiling *tiling, Method method, int points, bool is_quick)
{
    const Pass *pass = &tiling->pass;
    HeddleFftShape usual = heddle_fft_stages(points, WIDEST_RADIX);
    HeddleFftShape shape = {points, .shared_prime = usual.shared_prime};
    int smooth = points / usual.shared_prime;
    Radices best = {.widest = WIDEST_BUTTERFLY_BYTES / 2 / (int)pass->whole.real_bytes,
                    .most_stages = MAX(heddle_fft_fewest_stages(smooth, WIDEST_RADIX).stages, 2)};

    if (usual.stages == 0 || (usual.shared_prime > 1 && method != BY_STAGES))
        return;
    /* Only the usual shape has stages of radix 1 around a single butterfly. */
    if (usual.radix[0] == 1 || is_quick)
        add_way(ways, pass, method, usual);
    if (smooth == 1 || (is_quick && usual.radix[0] > 1))
        return;
    try_radices(&best, &shape, smooth);
    for (int i = 0; i < best.count; i++) {
        shape = best.shapes[i];
        if (shape.shared_prime > 1)
            shape.radix[shape.stages++] = shape.shared_prime;
        add_way(ways, pass, method, shape);
    }
}

void fft_list_ways(const Tiling *tiling, bool is_quick, Ways *ways)
{
    int factor = (int)tiling->pass.factor;

    ways->count = 0;
    add_ways(ways, tiling, tiling->pass.convolves ? CONVOLUTION : BY_STAGES, factor, is_quick);
    if (!tiling->pass.convolves && suits_rader(factor))
        add_ways(ways, tiling, BY_RADER, factor - 1, is_quick);
}

/* FftStages::first_cell(). */
static int first_cell(const HeddleFftShape *shape, int stage, int line, int index)
{
    int cell = line * shape->line_pitch, span = shape->points;

    for (int earlier = 0; earlier < stage; earlier++) {
        int kept = earlier ? shape->radix[earlier] : shape->rows;
        span /= shape->radix[earlier];
        cell += index % kept * (earlier ? span : shape->row_pitch);
        index /= kept;
    }
    return cell + index;
}

/* The mean, over some groups of lanes that the banks could serve at once, of the turns they take.
 */
static float stage_conflicts(const Tiling *tiling, int stage)
{
    const HeddleFftShape *shape = &tiling->stages;
    bool is_across = stage == 0 ? tiling->loads_across
                     : stage + 1 == shape->stages && tiling->method == BY_STAGES
                         ? tiling->stores_across
                         : is_abreast(tiling);
    int banks = BANK_BYTES / 2 / (int)tiling->pass.whole.real_bytes, lines = (int)tiling->lines;
    int count = stage_butterflies(shape, stage), groups = DIVIDE_UP(count * lines, banks),
        turns = 0;

    for (int sample = 0; sample < SAMPLED_GROUPS; sample++) {
        int first = sample * 7 % groups * banks, uses[BANK_BYTES] = {0}, most = 0;
        for (int item = first; item < MIN(first + banks, count * lines); item++) {
            int cell = is_across ? first_cell(shape, stage, item % lines, item / lines)
                                 : first_cell(shape, stage, item / count, item % count);
            uses[cell % banks]++;
            most = MAX(most, uses[cell % banks]);
        }
        turns += most;
    }
    return (float)turns / SAMPLED_GROUPS;
}

/* Padding is worth a little too, as it may cost a block its place. */
static double padding_cost(Tiling *tiling)
{
    double cost = 4.0 * tiling->stages.line_pitch / tiling->stages.points;

    for (int stage = 0; stage < tiling->stages.stages; stage++)
        cost += tiling->conflicts[stage] = stage_conflicts(tiling, stage);
    return cost;
}

/* Tries paddings of the rows and then of the lines. */
static void pad(Tiling *tiling, int point_bytes)
{
    HeddleFftShape *shape = &tiling->stages, best = *shape;
    int banks = BANK_BYTES / point_bytes;
    double least = padding_cost(tiling);

    for (int trial = 0; trial < (tiling->lines > 1 ? 2 : 1) * banks; trial++) {
        *shape = best;
        if (trial < banks) {
            shape->row_pitch = shape->points / shape->radix[0] + trial;
            shape->line_pitch = shape->rows * shape->row_pitch;
            shape->line_pitch +=
                tiling->lines > 1 ? (best.line_pitch - shape->line_pitch) & (banks - 1) : 0;
        } else {
            shape->line_pitch = shape->rows * shape->row_pitch + trial - banks;
        }
        double cost = padding_cost(tiling);
        if (cost < least) {
            least = cost;
            best = *shape;
        }
    }
    *shape = best;
    padding_cost(tiling);
}

void fft_take_way(Tiling *tiling, const Ways *ways, int which, bool is_quick)
{
    int point_bytes = 2 * (int)tiling->pass.whole.real_bytes;

    tiling->method = ways->items[which].method;
    tiling->stages = heddle_fft_padded(ways->items[which].stages,
                                       is_abreast(tiling) ? (int)tiling->lines : 1, point_bytes);
    for (int stage = 0; stage < tiling->stages.stages; stage++)
        tiling->conflicts[stage] = 1;
    if (!is_quick)
        pad(tiling, point_bytes);
}
