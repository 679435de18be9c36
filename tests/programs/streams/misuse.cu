// Work that happens to run in the right order here, though nothing promises it.
#include "../expect.cuh"

template <int CASE> __global__ void store(int *word)
{
    *word = CASE; // FINDING: stream-race
}

static int *fresh_word()
{
    int *word;
    OK(cudaMalloc(&word, sizeof *word));
    return word;
}

int main()
{
    cudaStream_t first, second, apart;
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    int *words[] = {fresh_word(), fresh_word(), fresh_word(), fresh_word()}, *pooled;

    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreate(&second));
    OK(cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking));
    OK(cudaEventCreate(&event));

    // The legacy stream does not hold up a non-blocking one.
    store<0><<<1, 1>>>(words[0]);
    store<0><<<1, 1, 0, apart>>>(words[0]); // NOTE: launch

    // An event covers only what came before it.
    OK(cudaEventRecord(event, first));
    store<1><<<1, 1, 0, first>>>(words[1]);
    OK(cudaEventSynchronize(event));
    store<1><<<1, 1, 0, second>>>(words[1]); // NOTE: launch

    // Nothing orders the branches of a graph.
    OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    OK(cudaEventRecord(event, first));
    OK(cudaStreamWaitEvent(second, event));
    store<2><<<1, 1, 0, first>>>(words[2]);
    store<2><<<1, 1, 0, second>>>(words[2]); // NOTE: launch
    OK(cudaEventRecord(event, second));
    OK(cudaStreamWaitEvent(first, event));
    OK(cudaStreamEndCapture(first, &graph));
    OK(cudaGraphInstantiate(&exec, graph, 0));
    OK(cudaGraphLaunch(exec, first));

    // Destroying a stream does not wait for it.
    store<3><<<1, 1, 0, apart>>>(words[3]);
    OK(cudaStreamDestroy(apart));
    OK(cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking));
    store<3><<<1, 1, 0, apart>>>(words[3]); // NOTE: launch

    OK(cudaMallocAsync(&pooled, sizeof *pooled, first));
    OK(cudaStreamSynchronize(first));
    store<4><<<1, 1, 0, second>>>(pooled);
    OK(cudaFreeAsync(pooled, first));                             // FINDING: stream-race
    RETURNS(cudaErrorInvalidValue, cudaFreeAsync(pooled, first)); // FINDING: bad-free
    cudaGetLastError();

    OK(cudaDeviceSynchronize());
    for (int *word : words)
        OK(cudaFree(word));
}
