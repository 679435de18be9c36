// Which tensor maps the driver accepts. The argument names a group; tensor_maps.tsv has the answers
// of an H100.
#include "answers.cuh"
#include "tensor_shapes.cuh"

static char *buffer;
static CUtensorMap map;

// A valid map, with one thing changed.
#define WITH(...)                                                                                  \
    do {                                                                                           \
        printf("%s\t", #__VA_ARGS__);                                                              \
        for (bool is_im2col : {false, true}) {                                                     \
            TensorShape s = {.is_im2col = is_im2col, .address = buffer};                           \
            __VA_ARGS__;                                                                           \
            printf("%d%c", s.encode(&map), is_im2col ? '\n' : ' ');                                \
        }                                                                                          \
    } while (0)

static void rules()
{
    static char pageable[256] __attribute__((aligned(256)));
    TensorShape valid = {.address = buffer};

    WITH(s.rank = 0);
    WITH(s.rank = 1);
    WITH(s.rank = 2);
    WITH(s.rank = 5);
    WITH(s.rank = 6);
    WITH(s.type = 12);
    WITH(s.type = 13, s.box[0] = s.channels = s.extents[0] = 128);
    WITH(s.type = 14, s.box[0] = s.channels = s.extents[0] = 128);
    WITH(s.type = 16);
    WITH(s.address = nullptr);
    WITH(s.address = pageable);
    WITH(s.address += 8);
    WITH(s.address += 16);
    WITH(s.address = (char *)(1ull << 56));
    WITH(s.address = (char *)(1ull << 57));
    WITH(s.extents[0] = 0);
    WITH(s.extents[2] = 1ull << 32);
    WITH(s.extents[2] = (1ull << 32) + 1);
    WITH(s.extents[0] = 4);
    WITH(s.extents[0] = 1000);
    WITH(s.strides[0] = 0);
    WITH(s.strides[0] = 264);
    WITH(s.strides[1] = 16);
    WITH(s.strides[1] = (1ull << 40) - 16);
    WITH(s.strides[1] = 1ull << 40);
    WITH(s.strides[2] = 1);
    WITH(s.box[0] = s.channels = 0);
    WITH(s.box[0] = s.channels = 2);
    WITH(s.box[0] = s.channels = 12);
    WITH(s.box[0] = s.channels = 256);
    WITH(s.box[0] = s.channels = 260);
    WITH(s.box[1] = s.pixels = 0);
    WITH(s.box[1] = 256, s.pixels = 1024);
    WITH(s.box[1] = 257, s.pixels = 1025);
    WITH(s.box[0] = s.channels = 256, s.box[1] = s.pixels = 227, s.box[2] = 1);
    WITH(s.box[0] = s.channels = 256, s.box[1] = s.pixels = 228, s.box[2] = 1);
    WITH(s.box[0] = s.channels = 256, s.box[1] = s.pixels = 229, s.box[2] = 1);
    WITH(s.box[0] = s.channels = 256, s.box[1] = s.pixels = 256, s.box[2] = 1);
    WITH(s.box[0] = s.channels = 256, s.box[1] = s.pixels = 256, s.box[2] = 1, s.steps[1] = 2);
    WITH(s.box[0] = s.channels = 256, s.box[1] = s.pixels = 256, s.box[2] = 1, s.steps[0] = 2);
    WITH(s.box[0] = s.box[1] = s.box[2] = s.channels = 256, s.pixels = 1024);
    WITH(s.steps[0] = 0);
    WITH(s.steps[0] = 8);
    WITH(s.steps[0] = 9);
    WITH(s.steps[1] = 0);
    WITH(s.steps[2] = 9);
    WITH(s.interleave = 1);
    WITH(s.interleave = 1, s.rank = 2);
    WITH(s.interleave = 1, s.box[0] = s.channels = 3);
    WITH(s.interleave = 1, s.swizzle = 1, s.box[0] = s.channels = 64);
    WITH(s.interleave = 2);
    WITH(s.interleave = 2, s.swizzle = 1);
    WITH(s.interleave = 2, s.swizzle = 3);
    WITH(s.interleave = 2, s.swizzle = 1, s.address += 16);
    WITH(s.interleave = 2, s.swizzle = 1, s.strides[0] += 16);
    WITH(s.interleave = 3);
    WITH(s.swizzle = 1, s.box[0] = s.channels = 12);
    WITH(s.swizzle = 2, s.box[0] = s.channels = 16);
    WITH(s.swizzle = 2, s.box[0] = s.channels = 20);
    WITH(s.swizzle = 3, s.box[0] = s.channels = 4);
    WITH(s.swizzle = 3, s.box[0] = s.channels = 36);
    WITH(s.swizzle = 3, s.address += 16);
    WITH(s.swizzle = 4);
    WITH(s.swizzle = 6);
    WITH(s.swizzle = 7);
    WITH(s.promotion = 3);
    WITH(s.promotion = 4);
    WITH(s.fill = 1);
    WITH(s.fill = 1, s.type = 2);
    WITH(s.fill = 2);
    WITH(s.lower[0] = -32768, s.upper[0] = 32767);
    WITH(s.lower[0] = -32769);
    WITH(s.upper[0] = 32768);
    WITH(s.rank = 4, s.lower[1] = -128, s.upper[1] = 127);
    WITH(s.rank = 4, s.lower[1] = -129);
    WITH(s.rank = 5, s.lower[2] = -16, s.upper[2] = 15);
    WITH(s.rank = 5, s.upper[2] = 16);
    WITH(s.lower[0] = 63);
    WITH(s.lower[0] = 64);
    WITH(s.lower[0] = 65);
    WITH(s.rank = 4, s.extents[2] = 4, s.upper[0] = -10);
    WITH(s.rank = 4, s.extents[2] = 4, s.upper[1] = -10);
    for (int shift : {8, 16, 32})
        ASK(valid.encode((CUtensorMap *)(pageable + shift)));
    ASK(valid.encode(&map));
    ASK(cuTensorMapReplaceAddress(&map, buffer + 16));
    ASK(cuTensorMapReplaceAddress(&map, buffer + 8));
    ASK(cuTensorMapReplaceAddress(&map, nullptr));
    valid.interleave = 2, valid.swizzle = 1;
    ASK(valid.encode(&map));
    ASK(cuTensorMapReplaceAddress(&map, buffer + 16));
    ASK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, buffer, valid.extents,
                               nullptr, valid.box, valid.steps, {}, {}, {}, {}));
    ASK(valid.encode(nullptr));
}

static TensorShape doubtful_shape(Dice &dice)
{
    TensorShape s = {!dice.below(3), dice.between(0, 12), dice.below(5) + 1, buffer};

    s.rank = s.is_im2col ? dice.between(3, 5) : s.rank;
    s.interleave = dice.among({0, 0, 1, 2});
    s.swizzle = dice.below(4);
    s.fill = !dice.below(8);
    for (unsigned axis = 0; axis < s.rank; axis++) {
        s.extents[axis] = dice.among({1, 3, 16, 100});
        s.strides[axis] = dice.among({0, 32, 48, 256, 4096, 4096});
        s.box[axis] = dice.among({1, 2, 4, 8, 16, 16, 24, 64, 256});
        s.steps[axis] = dice.among({1, 1, 1, 2, 7});
    }
    for (int axis = 0; axis < 3; axis++)
        s.lower[axis] = dice.between(-3, 1), s.upper[axis] = dice.between(-3, 2);
    s.channels = dice.among({1, 4, 8, 16, 32, 256});
    s.pixels = dice.among({1, 7, 256, 1024});
    return s;
}

int main(int, char **arguments)
{
    std::string group = arguments[1];
    Dice dice = {1};

    setvbuf(stdout, nullptr, _IOLBF, 0);
    cudaMalloc(&buffer, 4096);
    if (group == "rules")
        rules();
    for (int i = 0; group == "at_random" && i < 3000; i++)
        printf("%d%s", doubtful_shape(dice).encode(&map), i % 100 == 99 ? "\n" : "");
    cudaFree(buffer);
}
