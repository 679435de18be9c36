// Reserving, mapping and moving memory. The .out is from an H100.
// RUN: check -lcuda
// RUN: check -lcuda --engine jit
#include "../sharing/peers.cuh"

constexpr int PER_PIECE = PIECE / sizeof(int);

// Only the address space is large.
static void grow_a_vector()
{
    const size_t room = size_t(64) << 30;
    CUdeviceptr start = reserved(room);

    for (int pieces = 1; pieces <= 2; pieces++) {
        int *added = mapped(start + (pieces - 1) * PIECE, new_piece());
        count_up<<<8, 128>>>(added, PER_PIECE, pieces);
    }
    int *seam = (int *)start + PER_PIECE - 500;
    triple<<<2, 96>>>(seam, 1000);
    printf("across two pieces %ld\n", sum_of(seam - 10, 1020));
    OK(cudaMemset(seam, 0, 1000 * sizeof(int)));
    printf("after a fill %ld\n", sum_of(seam - 10, 1020));
    give_back(start, 2 * PIECE, room);
}

static void move_and_alias()
{
    CUdeviceptr first = reserved(PIECE), second = reserved(3 * PIECE);
    CUmemGenericAllocationHandle piece;

    count_up<<<1, 64>>>(mapped(first, new_piece()), 100, 0);
    OK(cuMemRetainAllocationHandle(&piece, (char *)first + 40));
    int *alias = mapped(second + PIECE, piece);
    triple<<<1, 64>>>(alias, 100);
    printf("through another address %ld\n", sum_of((int *)first, 100));
    give_back(first, PIECE, PIECE);
    OK(allow(second + PIECE, PIECE, CU_MEM_ACCESS_FLAGS_PROT_READ));
    printf("after the first has gone %ld\n", sum_of(alias, 100));

    unsigned long long rights;
    OK(cuMemGetAccess(&rights, &FIRST_CARD, second + PIECE));
    printf("rights %llu\n", rights);
    OK(cuMemUnmap(second + PIECE, PIECE));
    OK(cuMemAddressFree(second, 3 * PIECE));
}

static void describe_a_piece()
{
    CUmemGenericAllocationHandle piece = new_piece(2 * PIECE, BY_FILE);
    CUmemAllocationProp kind;
    size_t granularity;

    OK(cuMemGetAllocationPropertiesFromHandle(&kind, piece));
    OK(cuMemGetAllocationGranularity(&granularity, &kind, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
    printf("handles %d, device %d, granularity %zu\n", kind.requestedHandleTypes, kind.location.id,
           granularity);
    OK(cuMemRelease(piece));
}

int main()
{
    grow_a_vector();
    move_and_alias();
    describe_a_piece();
}
