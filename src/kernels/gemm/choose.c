/* Lists the tilings that suit a product, and takes the cheapest. */
#include "kernels/core/types.h"
#include "kernels/gemm/cost.h"

#include <math.h>

enum {
    WARP_SIZE = 32,
    MOST_THREADS = 512,
    MOST_SPANS = 96,
    DEEPEST = 128,
    MOST_STAGES = 4,
    THREE_PRODUCTS_FROM = 65,  /* shorter sides are bound by memory */
    THREE_PRODUCTS_DEPTH = 32, /* deeper stages take registers that its sums need */
    LARGEST_GATHERED = 96,
    REMEMBERED = 64
};

/* How the workers of a block cover one side of a tile. */
typedef struct {
    int share, workers;
} Span;

typedef struct {
    Span items[MOST_SPANS];
    int count;
} Spans;

typedef struct {
    const Gpu *gpu;
    const HeddleGemm *gemm;
    TilingVisitor *visit;
    void *state;
    bool must_gather, has_visited;
} Search;

/* Each share, with the fewest workers that cover the size in a few tiles of at most 128. */
static Spans spans_for(int64_t size, int unit, int largest_share)
{
    const int tile_limits[] = {128, 64, 32};
    Spans spans = {0};

    for (int share = unit; share <= largest_share && share < size + unit; share += unit) {
        for (size_t i = 0; i < COUNT_OF(tile_limits); i++) {
            int64_t tiles = DIVIDE_UP(size, tile_limits[i]);
            int workers = (int)DIVIDE_UP(size, tiles * share);
            bool is_tight = (share - unit) * (int64_t)workers * tiles < size;
            if (is_tight && (i == 0 || size > tile_limits[i]))
                spans.items[spans.count++] = (Span){share, workers};
        }
    }
    return spans;
}

/* Stores that split sectors can halve the speed, by a margin that the model cannot foretell. */
static bool splits_sectors(const HeddleGemm *gemm)
{
    return has_packed_results(gemm) && gemm->m <= LARGEST_GATHERED && gemm->m > 2 &&
           gemm->m * heddle_type_size(gemm->type) % 16;
}

static void try_pipelines(Search *search, Tiling tiling)
{
    int64_t chunks = DIVIDE_UP(MAX(search->gemm->k, 1), tiling.depth);
    bool can_gather = tiling_can_gather(search->gemm, &tiling);

    for (tiling.stages = 1; tiling.stages <= MIN(chunks, MOST_STAGES); tiling.stages++) {
        for (tiling.gathers_results = search->must_gather; tiling.gathers_results <= can_gather;
             tiling.gathers_results++)
            if (tiling_resident_blocks(search->gpu, search->gemm, &tiling) > 0) {
                search->visit(search->state, &tiling);
                search->has_visited = true;
            }
    }
}

/* Depths that divide k evenly, so that the last chunk is nearly full. */
static void try_depths(Search *search, Tiling tiling)
{
    int64_t k = MAX(search->gemm->k, 1);
    int unit = uses_tensor_cores(&tiling) || k > 8 ? 4 : 1, last = 0;

    for (int limit = 8; limit <= DEEPEST; limit += limit < 16 ? 8 : limit < 32 ? 4 : 16) {
        tiling.depth = (int)ROUND_UP(DIVIDE_UP(k, DIVIDE_UP(k, limit)), unit);
        if (tiling.depth != last &&
            (tiling.engine != THREE_PRODUCTS || tiling.depth <= THREE_PRODUCTS_DEPTH))
            try_pipelines(search, tiling);
        last = tiling.depth;
    }
}

/* Small blocks do best: they start and end at different times, which keeps memory busy. */
static void try_groups(Search *search, Tiling tiling)
{
    int workers = tiling.workers_m * tiling.workers_n, last = 0;
    int threads = workers * (uses_tensor_cores(&tiling) ? WARP_SIZE : 1);

    /* Products of single elements would wait for blocks to start. */
    int largest = search->gemm->m * search->gemm->n == 1 ? 256 : 128;

    for (int target = 64; target <= largest && threads <= MOST_THREADS; target *= 2) {
        tiling.group = (int)MIN(MAX(target / threads, 1), search->gemm->batch);
        if (tiling.group != last)
            try_depths(search, tiling);
        last = tiling.group;
    }
}

/* Its rows must be whole accesses. A large share scatters the stores, which only a long k repays.
 */
static bool suits_a_thread(const HeddleGemm *gemm, Span m, Span n)
{
    size_t row_bytes = m.share * heddle_type_size(gemm->type);
    bool is_split = m.share > 2 && gemm->m > 16 && gemm->m % 4; /* into narrow stores */
    bool is_large = row_bytes > 16 || is_split || n.share > gemm->k + 2;

    return (m.share & (m.share - 1)) == 0 && (!is_large || gemm->k >= 32);
}

static void try_shares(Search *search, Engine engine)
{
    bool tensor = engine != PLAIN_FMAS;
    const TypeInfo *type = type_info(search->gemm->type);
    /* The sums of a lane fill at most half of its registers, or with three products two thirds. */
    int most = engine == THREE_PRODUCTS ? 896
               : tensor                 ? (type->is_complex ? 1024 : 2048)
                                        : 256 / (int)type->size;
    Spans down = tensor ? spans_for(search->gemm->m, 16, 64) : spans_for(search->gemm->m, 1, 8);
    Spans across = tensor ? spans_for(search->gemm->n, 8, 104) : spans_for(search->gemm->n, 1, 8);

    for (const Span *m = down.items; m < down.items + down.count; m++) {
        for (const Span *n = across.items; n < across.items + across.count; n++) {
            if (m->share * n->share <= most && (tensor || suits_a_thread(search->gemm, *m, *n)))
                try_groups(search, (Tiling){engine, m->share, n->share, m->workers, n->workers,
                                            .turns = 1});
        }
    }
}

static void try_engines(Search *search)
{
    const HeddleGemm *gemm = search->gemm;
    bool is_hopper = search->gpu->is_hopper;

    if (is_hopper)
        try_shares(search, F64_TENSOR_CORES);
    if (is_hopper && gemm->type == HEDDLE_C32 &&
        MIN(MIN(gemm->m, gemm->n), gemm->k) >= THREE_PRODUCTS_FROM)
        try_shares(search, THREE_PRODUCTS);
    if (!is_hopper || MIN(gemm->m, gemm->n) <= (gemm->k <= 12 ? 32 : 20))
        try_shares(search, PLAIN_FMAS);
}

void tilings_visit(const Gpu *gpu, const HeddleGemm *gemm, TilingVisitor *visit, void *state)
{
    Search search = {gpu, gemm, visit, state, .must_gather = true};

    if (splits_sectors(gemm))
        try_engines(&search);
    search.must_gather = false;
    if (!search.has_visited)
        try_engines(&search);
}

typedef struct {
    const Gpu *gpu;
    HeddleGemm gemm;
    Tiling tiling;
    double cost;
} Choice;

static void keep_if_cheaper(void *state, const Tiling *tiling)
{
    Choice *choice = state;
    double cost = tiling_cost(choice->gpu, &choice->gemm, tiling, &h100_weights);

    if (cost < choice->cost) {
        choice->cost = cost;
        choice->tiling = *tiling;
    }
}

/* Only what the choice depends on. Batches of about one size share a kernel. */
static HeddleGemm essentials_of(const HeddleGemm *gemm)
{
    int64_t batch = 1;

    while (batch <= gemm->batch / 4)
        batch *= 4;
    return (HeddleGemm){gemm->type,
                        (HeddleOp)op_transposes(gemm->op_a),
                        (HeddleOp)op_transposes(gemm->op_b),
                        gemm->m,
                        gemm->n,
                        gemm->k,
                        batch,
                        gemm->lda % 8,
                        gemm->ldb % 8,
                        has_packed_results(gemm) ? gemm->m : gemm->ldc % 8,
                        .stride_c = has_packed_results(gemm) ? gemm->m * gemm->n : 0};
}

static bool same_essentials(const HeddleGemm *a, const HeddleGemm *b)
{
    return a->type == b->type && a->op_a == b->op_a && a->op_b == b->op_b && a->m == b->m &&
           a->n == b->n && a->k == b->k && a->batch == b->batch && a->lda == b->lda &&
           a->ldb == b->ldb && a->ldc == b->ldc && a->stride_c == b->stride_c;
}

/* The search takes about a millisecond, so each thread remembers its latest answers. */
Tiling tiling_choose(const Gpu *gpu, const HeddleGemm *gemm)
{
    static _Thread_local Choice choices[REMEMBERED];
    static _Thread_local unsigned made;
    HeddleGemm essentials = essentials_of(gemm);

    if (type_info(gemm->type)->is_half)
        return tiling_for_halves(gpu, &essentials);
    for (const Choice *choice = choices; choice < choices + REMEMBERED; choice++) {
        if (choice->gpu == gpu && same_essentials(&choice->gemm, &essentials))
            return choice->tiling;
    }
    Choice *choice = &choices[made++ % REMEMBERED];
    *choice = (Choice){gpu, essentials, .cost = INFINITY};
    tilings_visit(gpu, &essentials, keep_if_cheaper, choice);
    return choice->tiling;
}
