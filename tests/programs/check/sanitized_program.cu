// AddressSanitizer's frames are not the program's, and are never blamed.
// RUN: check -Xcompiler=-fsanitize=address
int main()
{
    int *words;

    cudaMalloc(&words, 4);         // NOTE: allocation
    (void)cudaMemset(words, 0, 8); // FINDING: bad-copy
    return cudaFree(words);
}
