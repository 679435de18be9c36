/* The words for instructions of clusters and bulk copies that a card refuses. */
#include "check/misuses.h"

typedef struct {
    FindingKind kind;
    const char *before, *after; /* the number that was wrong, unless `after` is null */
    const char *fix;
} Words;

static const Words words[MISUSE_COUNT] = {
    [MISUSE_ABSENT_BLOCK] = {KIND_OUT_OF_BOUNDS, "uses the shared memory of block",
                             "of its cluster, which has no such block",
                             "keep ranks and multicast masks below the cluster's size, and give "
                             "the launch its cluster"},
    [MISUSE_PEER_AS_OWN] = {KIND_OUT_OF_BOUNDS, "uses an address in block",
                            "of its cluster, where only its own block's will do",
                            "reach another block through .shared::cluster or a generic pointer; a "
                            "thread can arrive at another block's mbarrier, but not wait on it"},
    [MISUSE_NO_CLUSTER] =
        {KIND_LAUNCH_CONFIG, "this instruction needs a cluster, and the launch has none", NULL,
         "give the kernel __cluster_dims__, or launch it with cudaLaunchAttributeClusterDimension"},
    [MISUSE_COPY_SIZE] = {KIND_MISALIGNED, "this bulk copy is of",
                          "bytes, which is not a multiple of 16",
                          "round the size down, and copy the rest with ordinary loads and stores"},
    [MISUSE_MAP_SPACE] =
        {KIND_BAD_COPY,
         "this copy's tensor map is in local or shared memory, which the copy engine cannot read",
         NULL,
         "declare the parameter as const __grid_constant__ CUtensorMap, and pass its address on"},
    [MISUSE_MAP_ALIGNMENT] = {KIND_MISALIGNED, "this copy's tensor map lies",
                              "bytes past a multiple of 64",
                              "keep it in a CUtensorMap, or in memory with that alignment"},
    [MISUSE_MAP_FORM] = {KIND_BAD_COPY, "this copy's tensor map has rank",
                         "and the instruction another, or only one of them is for im2col",
                         "use the .1d to .5d that matches the map's tensorRank, and .im2col only "
                         "with cuTensorMapEncodeIm2col"},
    [MISUSE_MAP_FIELDS] = {KIND_BAD_COPY, "this copy's tensor map is not a valid one", NULL,
                           "check that cuTensorMapEncodeTiled succeeded, and that "
                           "tensormap.replace keeps to the same rules"},
    [MISUSE_BOX_ALIGNMENT] = {KIND_MISALIGNED, "this tensor copy's box lies",
                              "bytes past a multiple of 128 in shared memory",
                              "declare the tile with __align__(128), or 1024 with the 128-byte "
                              "swizzle, and keep each stage a multiple of that"},
    [MISUSE_BOX_COLUMN] =
        {KIND_MISALIGNED, "this tensor copy starts",
         "bytes past a multiple of 16 along the innermost axis",
         "round the first coordinate down to a multiple of 16 bytes, and widen the box"},
    [MISUSE_BOX_START] = {KIND_BAD_COPY, "coordinate",
                          "of this tensor store is negative, which only a load's may be",
                          "start the box inside the tensor; it may overhang the far edges"},
    [MISUSE_REDUCTION] =
        {KIND_BAD_COPY, "this reduction does not exist for the tensor map's data type", NULL,
         "min and max take 32-bit and 64-bit integers and 16-bit floats; inc and dec take UINT32"},
};

void explain_misuse(const Fault *fault, Finding *finding)
{
    const Words *said = &words[fault->misuse];

    finding->kind = said->kind;
    finding->message =
        said->after ? phrase("%s %s %s", said->before, grouped(fault->address).text, said->after)
                    : phrase("%s", said->before);
    finding->hint = phrase("%s", said->fix);
}
