/* Which accesses L1 serves, which L2, and which memory.
 *
 * A block finds again what it has used itself, unless that has been evicted; see reuse.h. What is
 * new to a block may have been fetched by another. The footprint says how many blocks share it. */
#include "profile/estimate/model.h"

#include <math.h>
#include <stdlib.h>

/* Fitted. */
#define L1_SHARE_OF_A_TABLE 0.7 /* what one that all blocks use holds, beside what streams by */
#define IN_STEP 0.5       /* of the blocks that run together, and use the same data in order */
#define OWN_DATA_ROOM 1.4 /* L2 keeps one copy of what only one multiprocessor uses */

enum { L1_OVERHEAD_BYTES = 24 << 10 };

/* The accesses of one kind to one buffer. */
typedef struct {
    Buffer buffer;
    AccessKind kind;
    Spread spread;
    /* The sums of what is new to each block; of that, what is asked for in scattered requests; and
     * what is in no order that the blocks could share. */
    double new_sectors, scattered_sectors, random_sectors;
    double bytes;     /* that its lanes move */
    double l1_misses; /* the share of the new sectors */
    double dram_bytes, dram_sectors;
} Stream;

typedef struct {
    const Model *model;
    const Recording *recording;
    double multiprocessors, l1_bytes, eras;
    double l1_age, l2_age;
    Stream *streams;
    size_t stream_count;
    uint32_t *stream_of;           /* by probe */
    double new_sectors, all_lines; /* of all streams */
} Caches;

static double sectors_of(const SiteAccesses *site)
{
    return (double)site->traffic[CHANNEL_GLOBAL].cost;
}

/* A site that no followed block ran is taken to reuse nothing. */
static double new_share(const SiteAccesses *site)
{
    return site->reuse.sectors ? (double)site->reuse.new_sectors / (double)site->reuse.sectors : 1;
}

static double per_request(const SiteAccesses *site, uint64_t followed, double otherwise)
{
    return site->reuse.requests ? (double)followed / (double)site->reuse.requests : otherwise;
}

static Stream *find_stream(const Caches *caches, Buffer buffer, AccessKind kind)
{
    for (Stream *stream = caches->streams; stream < caches->streams + caches->stream_count;
         stream++)
        if (stream->buffer.address == buffer.address && stream->kind == kind)
            return stream;
    return NULL;
}

static void gather_streams(Caches *caches)
{
    const Plan *plan = caches->recording->plan;

    for (uint32_t i = 0; i < caches->recording->info->kernel->site_count; i++) {
        const SiteAccesses *site = &caches->recording->accesses[plan->sites[i].probe];
        if (!site->global_bytes)
            continue;
        Stream *stream = find_stream(caches, site->buffer, site->global_kind);
        if (!stream)
            *(stream = &caches->streams[caches->stream_count++]) =
                (Stream){site->buffer, site->global_kind};
        double counted = counted_share(caches->recording, i);
        double fresh = counted * sectors_of(site) * new_share(site);
        caches->stream_of[plan->sites[i].probe] = stream - caches->streams;
        caches->new_sectors += fresh;
        stream->new_sectors += fresh;
        double scattered = fresh * per_request(site, site->reuse.irregular_requests, 0);
        stream->scattered_sectors += scattered;
        stream->random_sectors += plan->code.sites[i].address_is_loaded ? fresh : scattered;
        stream->bytes += counted * (double)site->global_bytes;
    }
}

/* Sites that use several allocations share what no other stream has touched. */
static Spread spread_of(const Caches *caches, const Stream *stream, unsigned pause)
{
    const Footprint *footprint = &caches->recording->footprint;
    Buffer buffer = stream->buffer;
    Spread spread =
        footprint_spread(footprint, stream->kind, buffer.address,
                         buffer.size ? buffer.address + buffer.size : UINT64_MAX, pause);

    for (size_t i = 0; !buffer.size && i < caches->stream_count; i++) {
        const Stream *other = &caches->streams[i];
        if (!other->buffer.size || other->kind != stream->kind)
            continue;
        Spread known = spread_of(caches, other, pause);
        for (size_t member = 0; member < sizeof spread / sizeof(double); member++)
            ((double *)&spread)[member] -= ((double *)&known)[member];
    }
    return spread;
}

static double atoms_an_era(const Caches *caches, const Stream *stream)
{
    return fmin(stream->spread.atoms_in_eras, fmax(stream->new_sectors, stream->spread.atoms)) /
           caches->eras;
}

/* L2 keeps what was used in as many eras as it has room for. */
static void measure_streams(Caches *caches)
{
    Stream *end = caches->streams + caches->stream_count;
    double capacity = caches->model->timing->l2_bytes, era_bytes = 0;

    for (Stream *stream = caches->streams; stream < end; stream++) {
        stream->spread = spread_of(caches, stream, ERAS);
        caches->all_lines += stream->spread.lines;
        era_bytes += ATOM_BYTES * atoms_an_era(caches, stream);
    }
    for (Stream *stream = caches->streams;
         caches->all_lines * LINE_BYTES > capacity && stream < end; stream++)
        stream->spread = spread_of(caches, stream, (unsigned)fmin(capacity / era_bytes, ERAS));
}

/* The share of uses that are the first, if each of so many blocks has this chance of one. */
static double share_of_first(double chance, double blocks)
{
    return chance > 0 ? (1 - pow(1 - chance, blocks)) / (blocks * chance) : 1;
}

/* Of the blocks that a multiprocessor runs, the first to need a sector fetches it. */
static double l1_misses(const Caches *caches, const Stream *stream)
{
    double blocks = (double)caches->recording->blocks;
    double sharers = ratio(stream->new_sectors, stream->spread.sectors);
    double chance = fmin(ratio(sharers - 1, blocks - 1), 1);
    double block_bytes = caches->new_sectors * SECTOR_BYTES / blocks;
    double rivals = ceil(blocks / caches->multiprocessors);
    double kept =
        fmin(ratio(L1_SHARE_OF_A_TABLE * caches->l1_bytes, stream->spread.lines * LINE_BYTES), 1);

    return kept * share_of_first(chance, rivals) +
           (1 - kept) *
               share_of_first(chance, fmin(rivals, fmax(caches->l1_bytes / block_bytes, 1)));
}

/* Sectors that other blocks have used, and that L2 has dropped since. */
static double sectors_fetched_again(const Caches *caches, const Stream *stream)
{
    double random = ratio(stream->random_sectors, stream->new_sectors);
    double again = fmax(stream->new_sectors * stream->l1_misses - stream->spread.sectors, 0);
    double room = caches->model->timing->l2_bytes *
                  fmax(ratio(stream->new_sectors, caches->new_sectors), 0.5);
    double reach = ATOM_BYTES * stream->spread.atoms_in_eras / caches->eras *
                   ratio(2 * stream->spread.lines, stream->spread.atoms);
    double paused =
        stream->spread.atoms_again * ratio(stream->spread.sectors, stream->spread.atoms);

    if (caches->all_lines * LINE_BYTES <= caches->model->timing->l2_bytes)
        return 0;
    return random * again * fmax(1 - ratio(room, reach), 0) + (1 - random) * fmin(again, paused);
}

static double bytes_of(double bytes, double lines)
{
    return fmax(bytes, lines * LONE_ATOM_BYTES);
}

static double bytes_written(const Stream *stream)
{
    return stream->kind == ACCESS_LOAD
               ? 0
               : bytes_of(stream->spread.sectors * SECTOR_BYTES, stream->spread.lines);
}

/* `written_back` is the share of all that is written that reaches memory before the launch ends. */
static void serve_stream(const Caches *caches, Stream *stream, double written_back)
{
    bool loads = stream->kind == ACCESS_LOAD;
    const Stream *twin = find_stream(caches, stream->buffer, loads ? ACCESS_STORE : ACCESS_LOAD);
    double scattered = ratio(stream->scattered_sectors, stream->new_sectors);
    double bytes = bytes_of(stream->spread.atoms * ATOM_BYTES, stream->spread.lines);

    stream->l1_misses = loads ? l1_misses(caches, stream) : 1;
    /* What a block has stored itself is not fetched. A sector that is stored in part is. */
    if (loads && twin)
        bytes *= fmin(ratio(stream->new_sectors, stream->spread.sectors), 1);
    if (stream->kind == ACCESS_STORE)
        bytes = !twin && stream->bytes < 0.9 * SECTOR_BYTES * stream->spread.sectors
                    ? written_back * bytes_written(stream)
                    : 0;
    double again = sectors_fetched_again(caches, stream);
    double each = loads ? SECTOR_BYTES + scattered * (RANDOM_ATOM_BYTES - SECTOR_BYTES)
                        : SECTOR_BYTES + scattered * (RANDOM_UPDATE_BYTES - SECTOR_BYTES);
    stream->dram_sectors = stream->spread.sectors + again;
    stream->dram_bytes = bytes + again * each + written_back * bytes_written(stream);
}

/* The chance that a request waits, if each of its lines does with this one. */
static double any_of(double chance, double lines)
{
    return 1 - pow(1 - fmin(chance, 1), fmax(lines, 1));
}

/* Blocks that run together and share data in step all wait for its first fetch. */
static double far_chance(const Caches *caches, const Stream *stream)
{
    const Shape *shape = &caches->model->shape;
    double waves = ceil(shape->blocks / shape->resident / caches->multiprocessors);

    return fmax(ratio(stream->dram_sectors, stream->new_sectors),
                IN_STEP * (1 - ratio(stream->random_sectors, stream->new_sectors)) / waves);
}

/* When a grid meets, each L1 forgets what the other blocks may have changed. */
static bool passes_l1(const Caches *caches, const PtxInsn *in, const SiteAccesses *site)
{
    return site->global_kind != ACCESS_LOAD || insn_is_strong(in) ||
           (caches->recording->info->is_cooperative &&
            find_stream(caches, site->buffer, ACCESS_STORE)) ||
           (insn_is_async(in) && (in->op != OP_cp_async || in->src[2].value == 16));
}

static Service serve_site(const Caches *caches, uint32_t index, const SiteAccesses *site,
                          const Stream *stream)
{
    const MachineCode *code = &caches->recording->plan->code;
    const PtxInsn *in = insn_at(code, index);
    const SiteReuse *reuse = &site->reuse;
    double requests = (double)site->traffic[CHANNEL_GLOBAL].requests, sectors = sectors_of(site);
    double lines = per_request(site, reuse->lines, ceil(ratio(sectors, requests) / LINE_SECTORS));
    double fresh = new_share(site), own_share = ratio(sectors * fresh, stream->new_sectors);
    /* Other blocks keep what they share in the cache. */
    double l1_evicted = evicted_share(reuse, caches->l1_age) * stream->l1_misses;
    double l2_misses = fmin(ratio(stream->dram_sectors, stream->new_sectors), 1);
    double l2_evicted = evicted_share(reuse, caches->l2_age) * l2_misses;
    double misses = passes_l1(caches, in, site) ? 1 : fresh * stream->l1_misses + l1_evicted;
    double line_sectors = ratio(sectors, requests * lines);
    double lone_bytes = site->global_kind == ACCESS_LOAD ? RANDOM_ATOM_BYTES : RANDOM_UPDATE_BYTES;
    Service service = {
        .requests = requests,
        .wavefronts = requests * per_request(site, reuse->wavefronts, lines),
        .sectors = sectors * misses,
        .lines = requests * lines * misses,
        .dram_bytes = stream->dram_bytes * own_share +
                      sectors * l2_evicted * fmax(SECTOR_BYTES, ratio(lone_bytes, line_sectors)),
        .beyond_l1 = passes_l1(caches, in, site) ? 1
                                                 : per_request(site, reuse->waiting_requests, 1) *
                                                           any_of(stream->l1_misses, lines) +
                                                       any_of(l1_evicted, lines),
        .beyond_l2 =
            per_request(site, reuse->far_requests, 1) * any_of(far_chance(caches, stream), lines) +
            any_of(l2_evicted, lines),
    };

    service.buffer_lines = stream->spread.lines;
    service.beyond_l1 = fmin(service.beyond_l1, 1);
    /* A word that is waited for stays in L2, once it is there. */
    service.beyond_l2 = is_spinning(code->sites[index].loop)
                            ? l2_misses
                            : fmin(service.beyond_l2, service.beyond_l1);
    if (site->buffer.kind == MEMORY_PINNED || site->buffer.kind == MEMORY_REGISTERED) {
        service.host_bytes = service.sectors * SECTOR_BYTES;
        service.dram_bytes = 0;
    }
    return service;
}

/* As if neighbouring lanes used neighbouring elements. */
static void coalesce(Service *service, const SiteAccesses *site)
{
    double ideal = (double)site->traffic[CHANNEL_GLOBAL].ideal;
    double lines = fmax(ideal / LINE_SECTORS, service->requests);

    service->wavefronts = fmin(service->wavefronts, lines);
    service->sectors = fmin(service->sectors, ideal);
    service->lines = fmin(service->lines, lines);
    service->dram_bytes = fmin(service->dram_bytes, ideal * SECTOR_BYTES);
    service->host_bytes = fmin(service->host_bytes, ideal * SECTOR_BYTES);
}

static void find_eviction_ages(Caches *caches)
{
    const Model *model = caches->model;
    const Recording *recording = caches->recording;
    double warps = model->shape.resident * model->shape.warps;
    double all_warps =
        fmin(warps * caches->multiprocessors, model->shape.blocks * model->shape.warps);
    double unshared = 0;

    for (size_t i = 0; i < caches->stream_count; i++)
        unshared += ratio(caches->streams[i].spread.sectors, caches->new_sectors);
    caches->l1_age = eviction_age(&recording->reuse, caches->l1_bytes / LINE_BYTES / warps);
    caches->l2_age =
        caches->all_lines * LINE_BYTES <= model->timing->l2_bytes
            ? INFINITY
            : eviction_age(&recording->reuse, OWN_DATA_ROOM * model->timing->l2_bytes / LINE_BYTES /
                                                  all_warps / fmin(unshared, 1));
}

static void serve_all(Caches *caches)
{
    const Recording *recording = caches->recording;
    double written = 0;

    for (size_t i = 0; i < caches->stream_count; i++)
        written += bytes_written(&caches->streams[i]);
    for (size_t i = 0; i < caches->stream_count; i++)
        serve_stream(caches, &caches->streams[i],
                     ratio(fmax(written - caches->model->timing->l2_unwritten_bytes, 0), written));
    for (uint32_t i = 0; i < recording->info->kernel->site_count; i++) {
        uint32_t probe = recording->plan->sites[i].probe;
        const SiteAccesses *site = &recording->accesses[probe];
        if (!site->global_bytes)
            continue;
        caches->model->services[probe] =
            serve_site(caches, i, site, &caches->streams[caches->stream_of[probe]]);
        if (caches->model->fix == FIX_COALESCING)
            coalesce(&caches->model->services[probe], site);
    }
}

bool serve_accesses(const Model *model)
{
    const Recording *recording = model->recording;
    const Card *card = recording->info->card;
    double shared =
        model->shape.most_resident * (recording->info->shared_bytes + card->shared_reserved);
    Caches caches = {
        .model = model,
        .recording = recording,
        .multiprocessors = card->multiprocessors,
        .l1_bytes = fmax(model->timing->l1_and_shared_bytes - shared - L1_OVERHEAD_BYTES,
                         L1_OVERHEAD_BYTES),
        .eras = (double)DIVIDE_UP(recording->blocks, recording->era_blocks),
        .streams = malloc(recording->plan->probe_count * sizeof(Stream)),
        .stream_of = malloc(recording->plan->probe_count * sizeof(uint32_t)),
    };
    bool has_room = caches.streams && caches.stream_of;

    if (has_room) {
        gather_streams(&caches);
        measure_streams(&caches);
        find_eviction_ages(&caches);
        serve_all(&caches);
    }
    free(caches.streams);
    free(caches.stream_of);
    return has_room;
}
