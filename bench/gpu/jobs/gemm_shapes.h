// The shapes of the GEMM tables, known early enough to compile cuBLASDx's kernels for them.
#pragma once

struct Shape {
    int m, n = m, k = m;
    bool transposes_a = false, transposes_b = false;

    bool operator==(const Shape &) const = default;
};

constexpr Shape SQUARES[] = {{4}, {8}, {16}, {20}, {32}, {50}, {64}, {100}, {128}};
constexpr Shape HALF_SQUARES[] = {{8}, {16}, {20}, {27}, {32}, {50}, {64}, {75}, {100}, {128}};
// Odd sizes, flat and tall shapes and transposes: where a tuned kernel might fall off a cliff.
constexpr Shape OTHER_SHAPES[] = {{3},
                                  {13},
                                  {27},
                                  {41},
                                  {75},
                                  {113},
                                  {200},
                                  {100, 8, 100},
                                  {8, 100, 30},
                                  {96, 48, 8},
                                  {16, 16, 256},
                                  {32, 32, 32, true, false},
                                  {100, 100, 100, false, true}};
