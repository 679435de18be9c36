/* Searches the ways to factor a line. Each gets a quick estimate, and the best few a full search.
 */
#include "kernels/fft/route.h"

#include "kernels/fft/model/cost.h"
#include "kernels/fft/stages.h"
#include "kernels/fft/tuning.h"

#include <math.h>

enum { FINALISTS = 4 };
/* How far a factor may be from an even share: of two factors, and of more. */
enum { MOST_UNEVEN_PAIR = 128, MOST_UNEVEN = 4 };
/* No route of more factors gets estimates for more than this many of their choices. */
enum { MOST_GUESSES = 200 };

typedef struct {
    Factors factors;
    size_t padded;
    double cost;
} Guess;

typedef struct {
    const Planner *planner;
    Pass line;
    Guess finalists[FINALISTS]; /* cheapest first */
    int guesses_left;
} Search;

static void search_trips(const Search *search, const Factors *factors, bool is_quick, Route *route)
{
    const TripSearch fresh = {search->planner, is_quick, .cost = INFINITY};
    Pass passes[COUNT_OF(route->trips)];
    TripSearch found;

    route->cost = 0;
    route->trip_count = fft_split(&search->line, factors, passes);
    for (int i = 0; i < route->trip_count && !isinf(route->cost); i++) {
        found = fresh;
        fft_search_single(&found, &passes[i]);
        route->trips[i] = found.trip;
        route->cost += found.cost;
    }
    if (route->trip_count != 2)
        return;
    found = fresh;
    fft_search_pair(&found, &passes[0], &passes[1]);
    if (found.cost < route->cost) {
        route->trips[0] = found.trip;
        route->trip_count = 1;
        route->cost = found.cost;
    }
}

static void guess(Search *search, const Factors *factors)
{
    Route route;

    search_trips(search, factors, true, &route);
    search->guesses_left -= factors->count > 2 && !isinf(route.cost);
    Guess displaced = {*factors, search->line.whole.padded, route.cost};
    for (Guess *finalist = search->finalists; finalist < search->finalists + FINALISTS;
         finalist++) {
        if (displaced.cost < finalist->cost) {
            Guess held = *finalist;
            *finalist = displaced;
            displaced = held;
        }
    }
}

/* Adds `wanted` factors, whose product is `rest`. A large prime may always be one. */
static void try_factors(Search *search, Factors factors, size_t rest, int wanted)
{
    double even_share = pow((double)rest, 1.0 / wanted);
    double uneven = factors.count + wanted == 2 ? MOST_UNEVEN_PAIR : MOST_UNEVEN;
    size_t prime = largest_prime_factor(rest);

    factors.of[factors.count++] = rest;
    if (wanted == 1 && fft_block_can_do(rest))
        guess(search, &factors);
    for (size_t factor = 2; wanted > 1 && factor <= MIN(rest / 2, LONGEST_FACTOR); factor++) {
        if (rest % factor || search->guesses_left <= 0 || !fft_block_can_do(factor))
            continue;
        factors.of[factors.count - 1] = factor;
        if (fabs(log((double)factor / even_share)) <= log(uneven) ||
            (prime > HEDDLE_FFT_LARGEST_PRIME && (factor == prime || rest / factor == prime)))
            try_factors(search, factors, rest / factor, wanted - 1);
    }
}

/* A route takes a trip for each factor, and a convolution as many back; but two may share one. */
static void try_length(Search *search, size_t padded)
{
    bool convolves = padded != search->line.whole.points;

    search->line.whole.padded = padded;
    for (int count = 1; count <= MOST_FACTORS; count++) {
        int trips = convolves ? 2 * count - 1 : count == 2 ? 1 : count;
        search->guesses_left = MOST_GUESSES;
        if (fft_least_cost(search->planner->gpu, &search->line, trips) < search->finalists[0].cost)
            try_factors(search, (Factors){0}, padded, count);
    }
}

/* Lengths in which the convolution does not wrap around: a small number times a power of two. */
static void try_bluestein(Search *search)
{
    const Transform *whole = &search->line.whole;
    size_t least = whole->points + transform_outputs(whole) - 1, unit = 1;

    while (least > unit * PADDING_STEPS)
        unit *= 2;
    for (size_t steps = DIVIDE_UP(least, unit); steps <= PADDING_STEPS; steps++)
        if (largest_prime_factor(steps) <= 7)
            try_length(search, steps * unit);
}

HeddleStatus fft_choose_route(const Planner *planner, Pass line, Route *route)
{
    Search search = {planner, line};
    size_t prime = largest_prime_factor(line.whole.points);
    Route searched;

    for (int i = 0; i < FINALISTS; i++)
        search.finalists[i].cost = INFINITY;
    if (fft_block_can_do(prime))
        try_length(&search, line.whole.points);
    if (prime > HEDDLE_FFT_LARGEST_PRIME || isinf(search.finalists[0].cost))
        try_bluestein(&search);

    route->cost = INFINITY;
    for (int i = 0; i < FINALISTS && !isinf(search.finalists[i].cost); i++) {
        search.line.whole.padded = search.finalists[i].padded;
        search_trips(&search, &search.finalists[i].factors, false, &searched);
        if (searched.cost < route->cost)
            *route = searched;
    }
    if (isinf(route->cost))
        return REFUSE(HEDDLE_ERROR_UNSUPPORTED, "a length of %s does not fit this card's blocks",
                      grouped(line.whole.length).text);
    return HEDDLE_OK;
}
