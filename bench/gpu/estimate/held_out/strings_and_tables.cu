// Strings, sequence analysis, hashing and database operators.
#include "../cases.cuh"

__host__ __device__ uint32_t mix(uint32_t key)
{
    key = (key ^ key >> 16) * 0x85ebca6b;
    key = (key ^ key >> 13) * 0xc2b2ae35;
    return key ^ key >> 16;
}

__global__ void count_motif(const uint8_t *genome, int length, const uint8_t *motif,
                            int motif_length, int *matches)
{
    int start = blockIdx.x * blockDim.x + threadIdx.x, same = 0;
    if (start + motif_length > length)
        return;
    while (same < motif_length && genome[start + same] == motif[same])
        same++;
    if (same == motif_length)
        atomicAdd(matches, 1);
}

__global__ void count_kmers(const uint8_t *genome, int length, int k, unsigned *counts)
{
    int start = blockIdx.x * blockDim.x + threadIdx.x;
    if (start + k > length)
        return;
    uint32_t code = 0;
    for (int i = 0; i < k; i++)
        code = code << 2 | genome[start + i];
    atomicAdd(&counts[code], 1);
}

constexpr int QUERY = 64;

__global__ void edit_distance_rows(const uint8_t *text, const int *starts, const uint8_t *query,
                                   int *distances)
{
    int read = blockIdx.x * blockDim.x + threadIdx.x, row[QUERY + 1];
    for (int j = 0; j <= QUERY; j++)
        row[j] = j;
    for (int i = starts[read]; i < starts[read + 1]; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= QUERY; j++) {
            int best = min(min(row[j], row[j - 1]) + 1, diagonal + (text[i] != query[j - 1]));
            diagonal = row[j], row[j] = best;
        }
    }
    distances[read] = row[QUERY];
}

// Myers's algorithm keeps the differences along a column in two words.
__global__ void edit_distance_bits(const uint8_t *text, const int *starts,
                                   const uint64_t *positions, int *distances)
{
    int read = blockIdx.x * blockDim.x + threadIdx.x, score = QUERY;
    uint64_t plus = ~0ull, minus = 0;
    for (int i = starts[read]; i < starts[read + 1]; i++) {
        uint64_t equal = positions[text[i]], vertical = equal | minus,
                 horizontal = (((equal & plus) + plus) ^ plus) | equal;
        uint64_t rise = minus | ~(horizontal | plus), fall = plus & horizontal;
        score += int(rise >> 63) - int(fall >> 63);
        rise = rise << 1 | 1;
        plus = fall << 1 | ~(vertical | rise);
        minus = rise & vertical;
    }
    distances[read] = score;
}

// Smith-Waterman by anti-diagonals, with a thread for each base of the read.
__global__ void local_alignment(const uint8_t *reads, const uint8_t *reference, int length,
                                int *scores)
{
    __shared__ int diagonals[3][129];
    int row = threadIdx.x, base = reads[blockIdx.x * 128 + row], best = 0;
    for (int i = row; i < 3 * 129; i += 128)
        diagonals[i / 129][i % 129] = 0;
    __syncthreads();
    for (int step = 0; step < length + 127; step++) {
        int column = step - row;
        if (column >= 0 && column < length) {
            const int *last = diagonals[(step + 2) % 3], *before = diagonals[(step + 1) % 3];
            int score = max(max(before[row] + (base == reference[column] ? 2 : -3), 0),
                            max(last[row], last[row + 1]) - 2);
            diagonals[step % 3][row + 1] = score;
            best = max(best, score);
        }
        __syncthreads();
    }
    atomicMax(&scores[blockIdx.x], best);
}

__global__ void parse_numbers(const char *text, const int *starts, double *numbers)
{
    int field = blockIdx.x * blockDim.x + threadIdx.x;
    double value = 0, scale = 1;
    bool negative = false, fraction = false;
    for (int i = starts[field]; i < starts[field + 1]; i++) {
        char c = text[i];
        if (c == '-')
            negative = true;
        else if (c == '.')
            fraction = true;
        else if (fraction)
            value += (c - '0') / (scale *= 10);
        else
            value = 10 * value + (c - '0');
    }
    numbers[field] = negative ? -value : value;
}

__global__ void expand_runs_by_thread(const int *starts, const int *values, int *out)
{
    int run = blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = starts[run]; i < starts[run + 1]; i++)
        out[i] = values[run];
}

__global__ void expand_runs_by_search(const int *starts, const int *values, int runs, int *out,
                                      int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, low = 0, high = runs;
    if (i >= count)
        return;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        (starts[middle] <= i ? low : high) = middle;
    }
    out[i] = values[low];
}

__device__ void quarter_round(uint32_t &a, uint32_t &b, uint32_t &c, uint32_t &d)
{
    auto rotate = [](uint32_t x, int by) { return x << by | x >> (32 - by); };
    a += b, d = rotate(d ^ a, 16), c += d, b = rotate(b ^ c, 12);
    a += b, d = rotate(d ^ a, 8), c += d, b = rotate(b ^ c, 7);
}

__global__ void chacha20_stream(const uint32_t *key, uint4 *stream)
{
    uint32_t counter = blockIdx.x * blockDim.x + threadIdx.x, start[16], x[16];
    for (int i = 0; i < 16; i++)
        x[i] = start[i] = i == 12 ? counter : key[i];
    for (int round = 0; round < 10; round++) {
#pragma unroll
        for (int i = 0; i < 4; i++)
            quarter_round(x[i], x[4 + i], x[8 + i], x[12 + i]);
#pragma unroll
        for (int i = 0; i < 4; i++)
            quarter_round(x[i], x[4 + (i + 1) % 4], x[8 + (i + 2) % 4], x[12 + (i + 3) % 4]);
    }
    for (int i = 0; i < 16; i += 4)
        stream[4 * counter + i / 4] = {x[i] + start[i], x[i + 1] + start[i + 1],
                                       x[i + 2] + start[i + 2], x[i + 3] + start[i + 3]};
}

__device__ uint32_t crc_bits(uint32_t crc, int bits)
{
    for (int i = 0; i < bits; i++)
        crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    return crc;
}

template <bool TABLE>
__global__ void crc32_packets(const uint32_t *packets, int words, uint32_t *checks)
{
    __shared__ uint32_t table[256];
    if (TABLE) {
        table[threadIdx.x] = crc_bits(threadIdx.x, 8);
        __syncthreads();
    }
    uint32_t packet = blockIdx.x * blockDim.x + threadIdx.x, crc = ~0u;
    for (int i = 0; i < words; i++) {
        crc ^= packets[packet * words + i];
        for (int byte = 0; byte < 4; byte++)
            crc = TABLE ? crc >> 8 ^ table[crc & 255] : crc_bits(crc, 8);
    }
    checks[packet] = ~crc;
}

// Zero marks an empty slot.
__global__ void hash_build(const uint32_t *keys, uint32_t *slots, uint32_t mask)
{
    uint32_t key = keys[blockIdx.x * blockDim.x + threadIdx.x];
    for (uint32_t slot = mix(key) & mask;; slot = (slot + 1) & mask) {
        uint32_t held = atomicCAS(&slots[slot], 0, key);
        if (held == 0 || held == key)
            break;
    }
}

__global__ void semi_join_hashed(const uint32_t *probes, const uint32_t *slots, uint32_t mask,
                                 uint8_t *present)
{
    uint32_t i = blockIdx.x * blockDim.x + threadIdx.x, key = probes[i], slot = mix(key) & mask;
    while (slots[slot] && slots[slot] != key)
        slot = (slot + 1) & mask;
    present[i] = slots[slot] == key;
}

template <bool BLOCKED>
__global__ void bloom_insert(const uint32_t *keys, unsigned long long *filter, uint32_t mask)
{
    uint32_t hash = mix(keys[blockIdx.x * blockDim.x + threadIdx.x]), word = hash & mask;
    unsigned long long bits = 0;
    for (int i = 0; i < 4; i++) {
        hash = mix(hash + i);
        if (BLOCKED)
            bits |= 1ull << (hash >> 26);
        else
            atomicOr(&filter[hash & mask], 1ull << (hash >> 26));
    }
    if (BLOCKED)
        atomicOr(&filter[word], bits);
}

// The first word of the output counts the rows that follow it.
__global__ void select_by_thread(const int *column, int limit, int *out)
{
    int value = column[blockIdx.x * blockDim.x + threadIdx.x];
    if (value < limit)
        out[1 + atomicAdd(out, 1)] = value;
}

__global__ void select_by_block(const int4 *column, int limit, int *out)
{
    __shared__ int kept[1024], count, start;
    if (threadIdx.x == 0)
        count = 0;
    __syncthreads();
    int4 four = column[blockIdx.x * 256 + threadIdx.x];
    int values[4] = {four.x, four.y, four.z, four.w};
    for (int value : values)
        if (value < limit)
            kept[atomicAdd(&count, 1)] = value;
    __syncthreads();
    if (threadIdx.x == 0)
        start = 1 + atomicAdd(out, count);
    __syncthreads();
    for (int i = threadIdx.x; i < count; i += 256)
        out[start + i] = kept[i];
}

__global__ void gather_rows(const int *order, const int4 *rows, int4 *out, int quads)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = rows[order[i / quads] * quads + i % quads];
}

__global__ void sort_segments(const int *in, int *out)
{
    __shared__ int keys[1024];
    int i = threadIdx.x;
    keys[i] = in[blockIdx.x * 1024 + i];
    __syncthreads();
    for (int size = 2; size <= 1024; size *= 2)
        for (int step = size / 2; step; step /= 2) {
            int other = i ^ step;
            if (other > i && (keys[i] > keys[other]) == ((i & size) == 0)) {
                int held = keys[i];
                keys[i] = keys[other], keys[other] = held;
            }
            __syncthreads();
        }
    out[blockIdx.x * 1024 + i] = keys[i];
}

template <class Length> static std::vector<int> offsets(int count, Length length)
{
    std::vector<int> starts = {0};
    while (count--)
        starts.push_back(starts.back() + int(length()));
    return starts;
}

static void sequence_cases()
{
    int length = 1 << 23, reads = 16384;
    std::vector<uint8_t> host_query(QUERY);
    std::vector<uint64_t> host_positions(4);
    for (int i = 0; i < QUERY; i++)
        host_positions[host_query[i] = random_bits() & 3] |= 1ull << i;
    Array<uint8_t> genome(length, [](size_t) { return random_bits() & 3; }), query(host_query);
    Array<uint64_t> positions(host_positions);
    Array<int> matches(1), starts(offsets(reads, [] { return 30 + random_bits() % 220; })),
        distances(reads), scores(200);
    Array<unsigned> counts(1 << 24);
    CASE("motif_search/early_exit", "divergent", matches,
         count_motif<<<length / 256, 256>>>(genome, length, query, 8, matches));
    CASE("count_12mers/table", "atomic", counts,
         count_kmers<<<length / 256, 256>>>(genome, length, 12, counts));
    CASE("edit_distance/rows", "divergent", distances,
         edit_distance_rows<<<reads / 128, 128>>>(genome, starts, query, distances));
    CASE("edit_distance/bits", "divergent", distances,
         edit_distance_bits<<<reads / 128, 128>>>(genome, starts, positions, distances));
    CASE("local_alignment/wavefront", "latency", scores,
         local_alignment<<<200, 128>>>(genome, genome.at + length / 2, 4000, scores));
}

static void decoding_cases()
{
    int fields = 1 << 19, runs = 1 << 17;
    std::vector<char> host_text;
    Array<int> field_starts(offsets(fields, [&] {
        char field[32];
        double value = (random_unit() - 0.3) * pow(10, random_bits() % 7);
        int length = snprintf(field, sizeof field, "%.*f", int(random_bits() % 7), value);
        host_text.insert(host_text.end(), field, field + length);
        return length;
    }));
    Array<char> text(host_text);
    Array<double> numbers(fields);
    CASE("parse_numbers/by_field", "divergent", numbers,
         parse_numbers<<<fields / 256, 256>>>(text, field_starts, numbers));

    std::vector<int> host_starts = offsets(runs, [] { return 1 - 30 * logf(1 - random_unit()); });
    int count = host_starts.back();
    Array<int> starts(host_starts), values(runs, [](size_t) { return random_bits() % 1000; }),
        out(count);
    CASE("expand_runs/by_thread", "divergent", out,
         expand_runs_by_thread<<<runs / 256, 256>>>(starts, values, out));
    CASE("expand_runs/by_search", "latency", out,
         expand_runs_by_search<<<blocks_for(count, 256), 256>>>(starts, values, runs, out, count));
}

static void hashing_cases()
{
    int count = 1 << 22, packets = 65536, inserted = 3 << 19;
    uint32_t mask = (1 << 21) - 1;
    std::vector<uint32_t> host_keys(count), host_slots(mask + 1);
    for (uint32_t &key : host_keys)
        key = random_bits() | 1;
    for (int i = 0; i < inserted; i++) {
        uint32_t slot = mix(host_keys[i]) & mask;
        while (host_slots[slot])
            slot = (slot + 1) & mask;
        host_slots[slot] = host_keys[i];
    }
    Array<uint32_t> keys(host_keys), table(host_slots), slots(mask + 1), stream(16 << 21),
        checks(packets);
    Array<uint32_t> probes(count, [&](size_t) { return host_keys[random_bits() % count]; });
    Array<uint8_t> present(count);
    Array<unsigned long long> filter(1 << 20);
    CASE("chacha20/stream", "compute", stream,
         chacha20_stream<<<stream.count / 16 / 256, 256>>>(keys, (uint4 *)stream.at));
    CASE("crc32/bitwise", "compute", checks,
         crc32_packets<false><<<packets / 256, 256>>>(keys, count / packets, checks));
    CASE("crc32/table", "compute", checks,
         crc32_packets<true><<<packets / 256, 256>>>(keys, count / packets, checks));
    CASE("hash_build/linear_probing", "atomic", slots,
         hash_build<<<inserted / 256, 256>>>(keys, slots, mask));
    CASE("semi_join/hashed", "divergent", present,
         semi_join_hashed<<<count / 256, 256>>>(probes, table, mask, present));
    CASE("bloom_insert/scattered", "atomic", filter,
         bloom_insert<false><<<count / 256, 256>>>(keys, filter, filter.count - 1));
    CASE("bloom_insert/blocked", "atomic", filter,
         bloom_insert<true><<<count / 256, 256>>>(keys, filter, filter.count - 1));
}

static void table_cases()
{
    int count = 1 << 24, rows = count / 16, segments = 100;
    Array<int> column(count, [](size_t) { return random_bits() % 100000; }), out(count + 1),
        sorted(segments * 1024);
    Array<int> order(rows, [=](size_t) { return random_bits() % rows; });
    CASE("select_rows/by_thread", "atomic", out,
         select_by_thread<<<count / 256, 256>>>(column, 20000, out));
    CASE("select_rows/by_block", "atomic", out,
         select_by_block<<<count / 1024, 256>>>((int4 *)column.at, 20000, out));
    CASE("gather_rows/bytes64", "memory", out,
         gather_rows<<<count / 1024, 256>>>(order, (int4 *)column.at, (int4 *)out.at, 4));
    CASE("sort_segments/bitonic", "latency", sorted,
         sort_segments<<<segments, 1024>>>(column, sorted));
}

void run_cases()
{
    sequence_cases();
    decoding_cases();
    hashing_cases();
    table_cases();
}
