// Tensor copies through seeded maps: a digest of what each leaves in shared or global memory.
// tensor_copies.tsv has an H100's. Arguments: a folder to keep the bytes in, and the first case.
#include "tensor_shapes.cuh"

constexpr int SHARED_BYTES = 20 << 10, BOX_BYTES = 16 << 10, TENSOR_BYTES = 64 << 10;

enum Way { LOAD, STORE, ADD, MIN, MAX, INC, DEC, AND, OR, XOR };

struct Copy {
    Way way;
    bool is_im2col;
    int rank, at[5], shift, bytes;
    unsigned short offsets[3];
};

#define RUN(text)                                                                                  \
    asm volatile(text ::"r"(box), "l"(&map), "r"(barrier), "r"(c.at[0]), "r"(c.at[1]),             \
                 "r"(c.at[2]), "r"(c.at[3]), "r"(c.at[4]), "h"(c.offsets[0]), "h"(c.offsets[1]),   \
                 "h"(c.offsets[2])                                                                 \
                 : "memory")
#define AT_1 "[%1, {%3}]"
#define AT_2 "[%1, {%3, %4}]"
#define AT_3 "[%1, {%3, %4, %5}]"
#define AT_4 "[%1, {%3, %4, %5, %6}]"
#define AT_5 "[%1, {%3, %4, %5, %6, %7}]"
#define LOADS(n, mode, offsets)                                                                    \
    if (c.way == LOAD)                                                                             \
    RUN("cp.async.bulk.tensor." #n "d.shared::cluster.global" mode                                 \
        ".mbarrier::complete_tx::bytes [%0], " AT_##n ", [%2]" offsets ";")
#define WRITES(when, n, reduce, mode)                                                              \
    if (c.way == when)                                                                             \
    RUN("cp" reduce ".async.bulk.tensor." #n "d.global.shared::cta" mode ".bulk_group " AT_##n     \
        ", [%0];")
#define OF_RANK(n, load_mode, offsets, store_mode)                                                 \
    if (c.rank == n) {                                                                             \
        LOADS(n, load_mode, offsets);                                                              \
        WRITES(STORE, n, "", store_mode);                                                          \
        WRITES(ADD, n, ".reduce", ".add" store_mode);                                              \
        WRITES(MIN, n, ".reduce", ".min" store_mode);                                              \
        WRITES(MAX, n, ".reduce", ".max" store_mode);                                              \
        WRITES(INC, n, ".reduce", ".inc" store_mode);                                              \
        WRITES(DEC, n, ".reduce", ".dec" store_mode);                                              \
        WRITES(AND, n, ".reduce", ".and" store_mode);                                              \
        WRITES(OR, n, ".reduce", ".or" store_mode);                                                \
        WRITES(XOR, n, ".reduce", ".xor" store_mode);                                              \
    }

// Some words are tiny as floats, so that flushing shows.
__host__ __device__ unsigned word_of(unsigned index)
{
    return unsigned(scrambled(index)) & (index % 8 == 5 ? 0x807fffff : ~0u);
}

// The wait gives up after a while, so that a wrong count of bytes cannot hang a card.
__global__ void move(const __grid_constant__ CUtensorMap map, Copy c, unsigned *seen)
{
    __shared__ __align__(1024) unsigned words[SHARED_BYTES / 4];
    __shared__ unsigned long long full;
    unsigned box = __cvta_generic_to_shared(words) + c.shift, done = 0;
    unsigned barrier = __cvta_generic_to_shared(&full);

    for (int i = threadIdx.x; i < SHARED_BYTES / 4; i += blockDim.x)
        words[i] = c.way == LOAD ? 0xeeeeeeee : word_of(TENSOR_BYTES + i);
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (threadIdx.x == 0) {
        RUN("mbarrier.init.shared.b64 [%2], 1; fence.proxy.async;");
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier),
                     "r"(c.way == LOAD ? c.bytes : 0));
        if (c.is_im2col) {
            OF_RANK(3, ".im2col", ", {%8}", ".im2col_no_offs")
            OF_RANK(4, ".im2col", ", {%8, %9}", ".im2col_no_offs")
            OF_RANK(5, ".im2col", ", {%8, %9, %10}", ".im2col_no_offs")
        } else {
            OF_RANK(1, "", "", "")
            OF_RANK(2, "", "", "")
            OF_RANK(3, "", "", "")
            OF_RANK(4, "", "", "")
            OF_RANK(5, "", "", "")
        }
        RUN("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
        for (int tries = 0; !done && tries < 2000; tries++)
            asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0, 1000;"
                         "selp.u32 %0, 1, 0, p; }"
                         : "=r"(done)
                         : "r"(barrier)
                         : "memory");
        seen[SHARED_BYTES / 4] = done;
    }
    __syncthreads();
    for (int i = threadIdx.x; i < SHARED_BYTES / 4; i += blockDim.x)
        seen[i] = words[i];
}

static int type_for(Way way, Dice &dice)
{
    return way <= STORE ? dice.between(0, 12)
           : way == ADD ? dice.among({2, 3, 4, 6, 7, 8, 9, 10, 11, 12})
           : way <= MAX ? dice.among({2, 3, 4, 5, 6, 9})
           : way <= DEC ? 2
                        : dice.among({2, 3, 4});
}

// With interleaving, the first axis counts groups of 16 or 32 bytes.
static unsigned unit_of(const TensorShape &s)
{
    return s.interleave ? 8 << s.interleave : ELEMENT_BYTES[s.type];
}

static void choose_tensor(TensorShape &s, Dice &dice)
{
    unsigned unit = unit_of(s), in_chunk = std::max(16 / unit, 1u);
    unsigned chunks = s.swizzle && dice.below(3) ? 1 << s.swizzle
                                                 : dice.between(1, s.swizzle ? 1 << s.swizzle : 9);
    uint64_t span = unit;

    for (unsigned axis = 0; axis < s.rank; axis++) {
        s.extents[axis] = dice.between(1, axis ? 16 - 2 * s.rank : 9 * in_chunk);
        s.box[axis] = axis || s.interleave ? dice.between(1, 13 - 2 * s.rank) : chunks * in_chunk;
        s.steps[axis] =
            (axis || s.interleave || !dice.below(4)) && !dice.below(4) ? dice.between(2, 3) : 1;
        s.strides[axis] = span = (span * s.extents[axis] + 31) / 32 * 32 + 32 * dice.below(2);
    }
    if (s.interleave)
        s.box[0] = dice.between(1, 2) * 16 / ELEMENT_BYTES[s.type];
    s.channels = s.interleave ? unit / ELEMENT_BYTES[s.type] : s.box[0];
    s.pixels = dice.between(1, 60);
}

static Copy choose_copy(TensorShape &s, Way way, Dice &dice)
{
    unsigned unit = unit_of(s), in_chunk = std::max(16 / unit, 1u), first = !s.interleave;
    Copy c = {way, s.is_im2col, int(s.rank), {}, 128 * dice.among({0, 0, 0, 1, 3, 6}), int(unit)};

    for (unsigned axis = 0; axis < s.rank; axis++) {
        int grain = axis ? 1 : in_chunk, step = axis || s.interleave ? s.steps[axis] : 1;
        c.at[axis] = grain * dice.between(way == LOAD && !dice.below(3) ? -2 : 0,
                                          s.extents[axis] / grain / 2);
        c.bytes *= s.interleave && axis == s.rank - 2 ? 1 : (s.box[axis] + step - 1) / step;
    }
    for (unsigned axis = 0; s.is_im2col && axis < s.rank - 2; axis++) {
        int extent = s.extents[first + axis];
        s.lower[axis] = dice.between(way == LOAD ? -2 : 0, extent > 1);
        s.upper[axis] = dice.between(std::max(s.lower[axis] + 1 - extent, -2), way == LOAD ? 2 : 0);
        c.at[first + axis] = dice.between(s.lower[axis], extent - 1 + s.upper[axis]);
        c.offsets[axis] = dice.below(3);
        c.at[s.rank - 1] = std::max(c.at[s.rank - 1], 0);
        c.bytes = s.channels * s.pixels * ELEMENT_BYTES[s.type];
    }
    return c;
}

static bool fits(const TensorShape &s)
{
    uint64_t room = s.interleave ? 32 * s.box[0] : 160;
    for (unsigned axis = 1; axis < s.rank; axis++)
        room *= s.box[axis];
    return room <= BOX_BYTES && s.strides[s.rank - 1] <= TENSOR_BYTES - 256;
}

static bool run_case(int number, const TensorShape &s, const Copy &c, unsigned *seen)
{
    static unsigned words[TENSOR_BYTES / 4], done;
    unsigned count = c.way == LOAD ? SHARED_BYTES / 4 : TENSOR_BYTES / 4;
    uint64_t sum = 0;
    CUtensorMap map;

    for (unsigned i = 0; i < TENSOR_BYTES / 4; i++)
        words[i] = word_of(i);
    cudaMemcpy(s.address, words, sizeof words, cudaMemcpyHostToDevice);
    int error = s.encode(&map);
    if (!error) {
        move<<<1, 128>>>(map, c, seen);
        error = cudaMemcpy(words, c.way == LOAD ? seen : (void *)s.address, 4 * count,
                           cudaMemcpyDeviceToHost);
        cudaMemcpy(&done, seen + SHARED_BYTES / 4, 4, cudaMemcpyDeviceToHost);
    }
    for (unsigned i = 0; i < count; i++)
        sum = scrambled(sum ^ words[i]);
    printf(error  ? "%d\terror %d\n"
           : done ? "%d\t%08x\n"
                  : "%d\t%08x, other bytes\n",
           number, error ? error : unsigned(sum));
    if (FILE *file = kept_folder
                         ? fopen((kept_folder + ("/" + std::to_string(number))).c_str(), "wb")
                         : nullptr) {
        fprintf(file, "way=%d %s%s%s shift=%d bytes=%d\n", c.way, describe(s).c_str(),
                listed("at", c.at, c.rank).c_str(), listed("offsets", c.offsets, 3).c_str(),
                c.shift, c.bytes);
        fwrite(words, 4, count, file);
        fclose(file);
    }
    return !cudaGetLastError();
}

int main(int count, char **arguments)
{
    char *tensor;
    unsigned *seen;

    kept_folder = count > 1 ? arguments[1] : nullptr;
    cudaMalloc(&tensor, TENSOR_BYTES);
    cudaMalloc(&seen, SHARED_BYTES + 4);
    for (int number = count > 2 ? atoi(arguments[2]) : 0; number < 900; number++) {
        Dice dice = {uint64_t(number)};
        Way way = Way(dice.among({0, 0, 0, 1, 1, 2, dice.between(2, 9)}));
        TensorShape s = {number / 150 % 3 == 2, type_for(way, dice), 0, tensor};
        s.interleave = number >= 600 ? dice.between(1, 2) : 0;
        s.swizzle = s.interleave == 2 ? 1 : dice.below(4);
        s.fill = s.type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16 && dice.below(2);
        do {
            s.rank = dice.between(s.is_im2col || s.interleave ? 3 : 1, 5);
            choose_tensor(s, dice);
        } while (!fits(s));
        Copy copy = choose_copy(s, way, dice);
        if (!run_case(number, s, copy, seen))
            return 1;
    }
    cudaFree(tensor);
    cudaFree(seen);
}
