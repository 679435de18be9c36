// Every generator's sequences, from call to call. results.out is from an H100.
// RUN: check -lcurand
#include "../arrays.cuh"

#include <curand.h>

static curandGenerator_t generator;

template <class T> static void digest(const char *name, const Array<T> &array)
{
    unsigned long long sum = 0;
    std::vector<T> values = array.get();
    for (size_t at = 0; at < values.size() * sizeof(T); at++)
        sum = sum * 1099511628211 + ((unsigned char *)values.data())[at];
    printf(" %s %08llx", name, sum >> 32);
}

// A card's logarithms and sines differ from a CPU's in their last bits.
template <class T> static void ends(const char *name, const Array<T> &array)
{
    std::vector<T> values = array.get();
    printf(" %s %.2f %.2f", name, double(values[1]), double(values.back()));
}

static void draw_all(curandRngType_t type)
{
    const size_t count = 30000;
    Array<unsigned> bits(count), few(6);
    Array<unsigned long long> long_bits(count);
    Array<float> floats(count);
    Array<double> doubles(count);
    bool is_long = type >= CURAND_RNG_QUASI_SOBOL64;

    for (int round = 0; round < 2; round++) {
        CALL(is_long ? curandGenerateLongLong(generator, long_bits, count)
                     : curandGenerate(generator, bits, count));
        is_long ? digest("bits", long_bits) : digest("bits", bits);
        CALL(curandGenerateUniform(generator, floats, count));
        digest("floats", floats);
        CALL(curandGenerateUniformDouble(generator, doubles, count));
        digest("doubles", doubles);
        CALL(curandGenerateNormal(generator, floats, count, 1, 2));
        ends("normal", floats);
        CALL(curandGenerateNormalDouble(generator, doubles, count, 1, 2));
        ends("wide", doubles);
        CALL(curandGenerateLogNormal(generator, floats, count, 0, 0.5));
        ends("log", floats);
        CALL(curandGeneratePoisson(generator, few, 6, round ? 3000 : 4));
        print(" Poisson", few);
    }
    Array<float> odd(3);
    if (type >= CURAND_RNG_PSEUDO_MTGP32) {
        CALL(curandGenerateNormal(generator, odd, 3, 0, 1));
        ends("an odd count", odd);
        CALL(curandGenerateUniform(generator, odd, 3));
        print(" then", odd);
    }
}

// A launch of the graph moves each of XORWOW's 4,096 threads on by a number.
static void in_a_graph()
{
    Array<float> floats(4096);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t exec;

    cudaStreamCreate(&stream);
    CALL(curandSetStream(generator, stream));
    CALL(curandGenerateUniform(generator, floats, floats.count));
    CALL(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CALL(curandGenerateUniform(generator, floats, floats.count));
    CALL(cudaStreamEndCapture(stream, &graph));
    CALL(cudaGraphInstantiate(&exec, graph));
    for (int launch = 0; launch < 2; launch++) {
        CALL(cudaGraphLaunch(exec, stream));
        digest("replayed", floats);
    }
    CALL(curandGenerateUniform(generator, floats, floats.count));
    digest("afterwards", floats);
}

int main()
{
    for (int number : {101, 121, 141, 142, 161, 201, 202, 203, 204}) {
        auto type = curandRngType_t(number);
        bool is_quasi = type > CURAND_RNG_QUASI_DEFAULT;
        bool is_slow = type == CURAND_RNG_PSEUDO_MT19937; // to seed
        for (int ordering : {100, 101, 102, 103, 104, 201}) {
            CALL(curandCreateGenerator(&generator, type));
            int status = curandSetGeneratorOrdering(generator, curandOrdering_t(ordering));
            printf("type %d, ordering %d: %d\n", type, ordering, status);
            bool is_cards_choice = ordering == (number == 142 ? 100 : 104);
            if (!status && !is_cards_choice && (!is_slow || ordering == 101)) {
                CALL(is_quasi ? curandSetQuasiRandomGeneratorDimensions(generator, 3)
                              : curandSetPseudoRandomGeneratorSeed(generator, 1234));
                draw_all(type);
            }
            CALL(curandDestroyGenerator(generator));
        }
        if (is_slow)
            continue;
        CALL(curandCreateGenerator(&generator, type));
        CALL(curandSetGeneratorOffset(generator, 5000));
        Array<float> floats(16384);
        CALL(curandGenerateUniform(generator, floats, floats.count));
        digest("at an offset", floats);
        CALL(curandSetPseudoRandomGeneratorSeed(generator, 7));
        CALL(curandGenerateUniform(generator, floats, floats.count));
        digest("with a new seed", floats);
        if (number != 121 && number != 161)
            in_a_graph();
        puts("");
        CALL(curandDestroyGenerator(generator));
    }
}
