// Launches of clusters, their limits, and what a card does when one is misused. The argument names
// a group; clusters.tsv has an H100's answers.
#include "answers.cuh"
#include "tensor_shapes.cuh"

#include <cooperative_groups.h>

static unsigned *out;
static int number;

__global__ void plain()
{
}

__global__ void __cluster_dims__(2, 2, 1) fixed()
{
}

__global__ void __cluster_dims__() unsized()
{
}

__global__ void __launch_bounds__(128, 1, 4) bounded()
{
}

struct Launch : cudaLaunchConfig_t {
    cudaLaunchAttribute list[2];

    Launch(dim3 grid, dim3 cluster, int threads = 32, int shared = 0)
        : cudaLaunchConfig_t{grid, dim3(threads), size_t(shared), nullptr, list, cluster.x != 0}
    {
        list[0].id = cudaLaunchAttributeClusterDimension;
        list[0].val.clusterDim = {cluster.x, cluster.y, cluster.z};
    }

    Launch &with(cudaLaunchAttribute attribute)
    {
        list[numAttrs++] = attribute;
        return *this;
    }
};

template <class... Arguments>
static cudaError_t run(void (*kernel)(Arguments...), const Launch &launch, Arguments... arguments)
{
    cudaError_t error = cudaLaunchKernelEx(&launch, kernel, arguments...);
    return error ? error : cudaDeviceSynchronize();
}

static void show_attributes(const char *name, void (*kernel)())
{
    cudaFuncAttributes a;
    cudaFuncGetAttributes(&a, kernel);
    printf("%s\t%d, %d x %d x %d, %d\n", name, a.clusterDimMustBeSet, a.requiredClusterWidth,
           a.requiredClusterHeight, a.requiredClusterDepth, a.nonPortableClusterSizeAllowed);
}

static void launches()
{
    cudaLaunchAttribute together = {cudaLaunchAttributeCooperative};
    cudaLaunchAttribute preferred = {cudaLaunchAttributePreferredClusterDimension};

    together.val.cooperative = 1;
    preferred.val.preferredClusterDim = {4, 1, 1};
    SHOW((cudaDeviceGetAttribute(&number, cudaDevAttrClusterLaunch, 0), number));
    ASK(run(plain, {4, 2}));
    ASK(run(plain, {6, 3}));
    ASK(run(plain, {5, 2}));
    ASK(run(plain, {4, {2, 2}}));
    ASK(run(plain, {{2, 2, 2}, {2, 2, 2}}));
    ASK(run(plain, {9, 9}));
    ASK(run(plain, {16, 16}));
    ASK(run(plain, {0, 2}));
    ASK(run(plain, {5, 2, 2000}));
    ASK(run(plain, {5, 2, 32, 100000}));
    ASK(run(plain, Launch(4, 2).with(together)));
    ASK(run(plain, Launch(4000, 8).with(together)));
    ASK(run(plain, Launch(256, 8, 1024).with(together)));
    ASK(run(plain, Launch(4, 2).with(preferred)));
    ASK(run(fixed, {{4, 2}, 0}));
    ASK(run(fixed, {{4, 3}, 0}));
    ASK(run(fixed, {{4, 2}, {2, 2}}));
    ASK(run(fixed, {{4, 2}, 4}));
    ASK(run(fixed, {{4, 2}, 1}));
    LAUNCH(fixed<<<3, 32>>>());
    ASK(run(unsized, {4, 0}));
    ASK(run(unsized, {4, 1}));
    ASK(run(unsized, {4, 2}));
    ASK(run(bounded, {8, 0}));
    ASK(run(bounded, {8, 4}));
    ASK(run(bounded, {8, 8}));
    show_attributes("plain", plain);
    show_attributes("fixed", fixed);
    show_attributes("unsized", unsized);
    show_attributes("bounded", bounded);
    ASK(cudaFuncSetAttribute(plain, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    ASK(run(plain, {9, 9}));
    ASK(run(plain, {16, 16}));
    ASK(run(plain, {16, 16, 1024}));
    ASK(run(plain, {17, 17}));
    ASK(run(plain, {32, 32}));
    ASK(cudaFuncSetAttribute(fixed, cudaFuncAttributeRequiredClusterWidth, 2));
    ASK(cudaFuncSetAttribute(fixed, cudaFuncAttributeRequiredClusterWidth, 4));
    ASK(cudaFuncSetAttribute(plain, cudaFuncAttributeRequiredClusterWidth, 100));
    ASK(cudaFuncSetAttribute(plain, cudaFuncAttributeRequiredClusterWidth, 2));
    ASK(run(plain, {4, 0}));
    ASK(run(plain, {4, 2}));
    ASK(cudaFuncSetAttribute(plain, cudaFuncAttributeRequiredClusterHeight, 1));
    ASK(cudaFuncSetAttribute(plain, cudaFuncAttributeRequiredClusterDepth, 1));
    ASK(run(plain, {4, 0}));
    ASK(run(plain, {3, 0}));
    ASK(run(plain, {4, 4}));
    show_attributes("plain", plain);
}

static void ask_occupancy(const char *name, void (*kernel)(), const Launch &launch)
{
    int clusters = -1, size = -1;
    const char *first = name_of(cudaOccupancyMaxActiveClusters(&clusters, kernel, &launch));
    const char *second = name_of(cudaOccupancyMaxPotentialClusterSize(&size, kernel, &launch));
    printf("%s\t%d clusters, %s; of at most %d, %s\n", name, clusters, first, size, second);
}

#define OCCUPANCY(kernel, ...) ask_occupancy(#kernel " " #__VA_ARGS__, kernel, Launch(__VA_ARGS__))

static void occupancy()
{
    OCCUPANCY(plain, 16, 0);
    OCCUPANCY(plain, 16, 2);
    OCCUPANCY(plain, 2, 2);
    OCCUPANCY(plain, 5, 2);
    OCCUPANCY(plain, 6, 0);
    OCCUPANCY(plain, 0, 2);
    OCCUPANCY(plain, 16, 16);
    OCCUPANCY(plain, 16, 2, 0);
    OCCUPANCY(plain, 16, 2, 2000);
    OCCUPANCY(plain, 16, 2, 32, 100000);
    OCCUPANCY(fixed, {4, 4}, 0);
    OCCUPANCY(fixed, {4, 4}, 2);
    OCCUPANCY(unsized, 16, 0);
    OCCUPANCY(bounded, 16, 2);
    OCCUPANCY(bounded, 16, 8);
    cudaFuncSetAttribute(plain, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    cudaFuncSetAttribute(plain, cudaFuncAttributeMaxDynamicSharedMemorySize, 200000);
    for (auto [threads, shared] :
         {std::pair{32, 0}, {256, 0}, {640, 0}, {1024, 0}, {128, 200000}}) {
        printf("%d threads, %d bytes\t", threads, shared);
        for (unsigned size = 1; size <= 17; size++) {
            Launch launch(size, size, threads, shared);
            printf("%d ", cudaOccupancyMaxActiveClusters(&number, plain, &launch) ? -1 : number);
        }
        printf("\n");
        cudaGetLastError();
        OCCUPANCY(plain, 32, 2, threads, shared);
    }
}

#define SPECIAL(name)                                                                              \
    asm("mov.u32 %0, %%" name ";" : "=r"(value));                                                  \
    sum = sum * 8 + value

__global__ void places(unsigned *to)
{
    extern __shared__ char dynamic[];
    auto cluster = cooperative_groups::this_cluster();
    unsigned value, sum = 0, own = __cvta_generic_to_shared(dynamic), first;

    to += 6 * ((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x);
    SPECIAL("cluster_ctaid.x");
    SPECIAL("cluster_ctaid.y");
    SPECIAL("cluster_ctaid.z");
    SPECIAL("clusterid.x");
    SPECIAL("clusterid.y");
    SPECIAL("clusterid.z");
    SPECIAL("nclusterid.x");
    SPECIAL("nclusterid.y");
    SPECIAL("cluster_nctaid.y");
    SPECIAL("cluster_nctaid.z");
    asm("mapa.shared::cluster.u32 %0, %1, 0;" : "=r"(first) : "r"(own));
    to[0] = sum;
    to[1] = cluster.block_rank() * 256 + cluster.num_blocks();
    to[2] = own;
    to[3] = first;
    to[4] = (char *)cluster.map_shared_rank(dynamic, 0) - dynamic;
    to[5] = __clusterDimIsSpecified();
}

static void show_places(const Launch &launch)
{
    unsigned words[6 * 48];
    dim3 grid = launch.gridDim;

    ASK(run(places, launch, out));
    cudaMemcpy(words, out, sizeof words, cudaMemcpyDeviceToHost);
    for (unsigned *w = words; w < words + 6 * grid.x * grid.y * grid.z; w += 6)
        printf("%o\t%x %x %x %x %x\n", w[0], w[1], w[2], w[3], w[4], w[5]);
}

static void graphs()
{
    Launch launch(4, 2, 1, 16);
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaGraphNode_t node;
    cudaLaunchAttributeValue value = {};
    size_t one = 1;
    unsigned words[2];

    cudaStreamCreate(&launch.stream);
    cudaStreamBeginCapture(launch.stream, cudaStreamCaptureModeGlobal);
    cudaLaunchKernelEx(&launch, places, out);
    cudaStreamEndCapture(launch.stream, &graph);
    cudaGraphGetNodes(graph, &node, &one);
    ASK(cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeClusterDimension, &value));
    SHOW(value.clusterDim.x);
    for (unsigned width : {2, 4, 3}) {
        value.clusterDim.x = width;
        ASK(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeClusterDimension, &value));
        ASK(cudaGraphInstantiate(&exec, graph));
        ASK(cudaGraphLaunch(exec, nullptr));
        cudaMemcpy(words, out, sizeof words, cudaMemcpyDeviceToHost);
        SHOW(words[1]);
    }
}

enum Misuse {
    COPY_SOURCE,
    BOX_ADDRESS,
    BOX_COLUMN,
    STORE_BEFORE_START,
    OTHER_RANK,
    OTHER_MODE,
    BLANK_MAP,
    BAD_REDUCTION,
    FAR_PEER,
    LONE_ASYNC_STORE,
    BOX_SWIZZLED,
};

// Nothing here waits, so nothing can hang.
__global__ void misuse(const __grid_constant__ CUtensorMap map, Misuse which, unsigned *to)
{
    __shared__ __align__(1024) char bytes[4096];
    __shared__ unsigned long long full;
    unsigned box = __cvta_generic_to_shared(bytes), barrier = __cvta_generic_to_shared(&full);
    auto is = [=](Misuse one) { return which == one; };

#define RUN(text, x)                                                                               \
    asm volatile(text ::"r"(box), "r"(barrier), "l"(&map), "l"(to), "r"(int(x)) : "memory")
#define LOADS ".shared::cluster.global.mbarrier::complete_tx::bytes"
    RUN("mbarrier.init.shared.b64 [%1], 1; fence.proxy.async;", 0);
    box += is(BOX_ADDRESS) ? 64 : is(BOX_SWIZZLED) ? 128 : 0;
    to += is(COPY_SOURCE);
    if (is(COPY_SOURCE))
        RUN("cp.async.bulk" LOADS " [%0], [%3], %4, [%1];", 32);
    if (is(BOX_ADDRESS) || is(BOX_COLUMN) || is(BLANK_MAP) || is(OTHER_MODE) || is(BOX_SWIZZLED))
        RUN("cp.async.bulk.tensor.3d" LOADS " [%0], [%2, {%4, 0, 0}], [%1];", is(BOX_COLUMN));
    if (is(OTHER_RANK))
        RUN("cp.async.bulk.tensor.2d" LOADS " [%0], [%2, {0, %4}], [%1];", 0);
    if (is(STORE_BEFORE_START))
        RUN("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%2, {0, %4, 0}], [%0];", -1);
    if (is(BAD_REDUCTION))
        RUN("cp.reduce.async.bulk.tensor.3d.global.shared::cta.min.bulk_group [%2, {0, %4, 0}], "
            "[%0];",
            0);
    if (is(FAR_PEER))
        RUN("{ .reg .b32 a; mapa.shared::cluster.u32 a, %0, %4; st.shared::cluster.u32 [a], 1; }",
            2);
    if (is(LONE_ASYNC_STORE))
        RUN("st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %4, [%1];", 0);
    RUN("cp.async.bulk.commit_group; nanosleep.u32 100000;", 0);
}

static void misuse_by(Misuse which)
{
    TensorShape shape = {.is_im2col = which == OTHER_MODE,
                         .address = (char *)out,
                         .extents = {8, 8, 2},
                         .strides = {32, 256}};
    CUtensorMap map = {};

    shape.swizzle = which == BOX_SWIZZLED ? 3 : 0;
    if (which != BLANK_MAP)
        shape.encode(&map);
    ASK(run(misuse, {2, which == FAR_PEER ? 2u : 0u, 1}, map, which, out));
}

// The second warp is late. With a split barrier, the first would not wait for its store.
__global__ void split(unsigned *to)
{
    __shared__ volatile unsigned word;
    word = 0;
    __syncthreads();
    asm volatile("barrier.cluster.arrive;" ::: "memory");
    if (threadIdx.x >= 32) {
        __nanosleep(500000);
        word = 1;
    }
    asm volatile("barrier.cluster.wait;" ::: "memory");
    if (threadIdx.x == 0)
        *to = word;
}

static void barriers()
{
    for (unsigned size : {0, 1, 2}) {
        run(split, {2, size, 64}, out);
        cudaMemcpy(&number, out, sizeof number, cudaMemcpyDeviceToHost);
        printf("the wait is a whole barrier, in clusters of %u\t%d\n", size, number);
    }
}

int main(int, char **arguments)
{
    std::string group = arguments[1];

    cudaMalloc(&out, 4096);
    cudaMemset(out, 0, 4096);
    if (group == "launches")
        launches();
    if (group == "occupancy")
        occupancy();
    if (group == "places")
        for (auto [grid, cluster] :
             {std::pair<dim3, dim3>{{2, 4, 4}, {2, 2, 2}}, {{6, 1}, 3}, {2, 1}, {2, 0}})
            show_places({grid, cluster, 1, 16});
    if (group == "graphs")
        graphs();
    if (group == "barriers")
        barriers();
    if (group.starts_with("misuse_"))
        misuse_by(Misuse(atoi(arguments[1] + 7)));
}
