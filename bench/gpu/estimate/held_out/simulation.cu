// Simulation: particles, PDE solvers, option pricing and ray tracing.
#include "../cases.cuh"

__device__ float next_unit(uint32_t &state)
{
    state = state * 747796405u + 2891336453u;
    uint32_t word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
    return (((word >> 22 ^ word) >> 9) + 0.5f) * 0x1p-23f;
}

__device__ float screened_coulomb(float4 a, float4 b)
{
    float dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
    float squared = dx * dx + dy * dy + dz * dz + 1e-3f, inverse = rsqrtf(squared);
    return b.w * inverse * __expf(-squared * inverse);
}

__global__ void potential_direct(const float4 *ions, float *potential, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int j = 0; j < count; j++)
        sum += screened_coulomb(ions[i], ions[j]);
    potential[i] = sum;
}

__global__ void potential_by_warp(const float4 *ions, float *potential, int count)
{
    __shared__ float4 tile[256];
    int i = blockIdx.x * 8 + threadIdx.x / 32, lane = threadIdx.x % 32;
    float4 own = ions[i];
    float sum = 0;
    for (int start = 0; start < count; start += 256) {
        tile[threadIdx.x] = ions[start + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < 8; j++)
            sum += screened_coulomb(own, tile[32 * j + lane]);
        __syncthreads();
    }
    for (int step = 16; step; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    if (lane == 0)
        potential[i] = sum;
}

__global__ void lennard_jones(const float4 *atoms, const int *neighbours, float *forces, int listed,
                              int atom_stride, int slot_stride)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 own = atoms[i];
    float3 force = {};
    for (int slot = 0; slot < listed; slot++) {
        float4 other = atoms[neighbours[i * atom_stride + slot * slot_stride]];
        float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
        float squared = dx * dx + dy * dy + dz * dz;
        if (squared < 6.25f) {
            float inverse = 1 / squared, sixth = inverse * inverse * inverse;
            float scale = 24 * inverse * sixth * (2 * sixth - 1);
            force.x += scale * dx, force.y += scale * dy, force.z += scale * dz;
        }
    }
    forces[3 * i] = force.x, forces[3 * i + 1] = force.y, forces[3 * i + 2] = force.z;
}

// Cloud in cell, on a periodic mesh whose side is a power of two.
__global__ void deposit_charge(const float4 *particles, float *mesh, int side)
{
    float4 p = particles[blockIdx.x * blockDim.x + threadIdx.x];
    int x = p.x, y = p.y, z = p.z, wrap = side - 1;
    for (int corner = 0; corner < 8; corner++) {
        int i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
        float share =
            (i ? p.x - x : 1 - p.x + x) * (j ? p.y - y : 1 - p.y + y) * (k ? p.z - z : 1 - p.z + z);
        atomicAdd(&mesh[(((z + k) & wrap) * side + ((y + j) & wrap)) * side + ((x + i) & wrap)],
                  p.w * share);
    }
}

__global__ void heat_by_cell(const double *in, double *out, int side)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y,
        z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x < 1 || y < 1 || z < 1 || x >= side - 1 || y >= side - 1 || z >= side - 1)
        return;
    int plane = side * side, i = z * plane + y * side + x;
    out[i] = 0.4 * in[i] + 0.1 * (in[i - 1] + in[i + 1] + in[i - side] + in[i + side] +
                                  in[i - plane] + in[i + plane]);
}

__global__ void heat_by_column(const double *__restrict__ in, double *__restrict__ out, int side)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= side - 1 || y >= side - 1)
        return;
    int plane = side * side, i = plane + y * side + x;
    double below = in[i - plane], here = in[i];
    for (int z = 1; z < side - 1; z++, i += plane) {
        double above = in[i + plane];
        out[i] = 0.4 * here +
                 0.1 * (in[i - 1] + in[i + 1] + in[i - side] + in[i + side] + below + above);
        below = here, here = above;
    }
}

// One D2Q9 step: pull from the neighbours, then relax towards equilibrium.
template <bool PLANAR> __global__ void lattice_boltzmann(const float *in, float *out, int side)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
    auto index = [=](int cell, int q) { return PLANAR ? q * side * side + cell : cell * 9 + q; };
    float f[9], density = 0, u = 0, v = 0;
#pragma unroll
    for (int q = 0; q < 9; q++) {
        int dx = q % 3 - 1, dy = q / 3 - 1;
        f[q] = in[index(((y - dy) & (side - 1)) * side + ((x - dx) & (side - 1)), q)];
        density += f[q], u += dx * f[q], v += dy * f[q];
    }
    u /= density, v /= density;
#pragma unroll
    for (int q = 0; q < 9; q++) {
        int dx = q % 3 - 1, dy = q / 3 - 1;
        float weight = (dx ? 1 / 6.0f : 2 / 3.0f) * (dy ? 1 / 6.0f : 2 / 3.0f),
              along = dx * u + dy * v;
        float settled =
            weight * density * (1 + 3 * along + 4.5f * along * along - 1.5f * (u * u + v * v));
        out[index(y * side + x, q)] = f[q] + 1.2f * (settled - f[q]);
    }
}

constexpr int UNKNOWNS = 256;

// Both solvers take systems whose off-diagonals are -1.
__global__ void tridiagonal_thomas(const float *diagonal, const float *right, float *solution)
{
    int start = (blockIdx.x * blockDim.x + threadIdx.x) * UNKNOWNS;
    float upper[UNKNOWNS], reduced[UNKNOWNS], c = 0, d = 0, x = 0;
    for (int i = 0; i < UNKNOWNS; i++) {
        float pivot = diagonal[start + i] + c;
        upper[i] = c = -1 / pivot;
        reduced[i] = d = (right[start + i] + d) / pivot;
    }
    for (int i = UNKNOWNS - 1; i >= 0; i--)
        solution[start + i] = x = reduced[i] - upper[i] * x;
}

__global__ void tridiagonal_cyclic(const float *diagonal, const float *right, float *solution)
{
    __shared__ float4 rows[UNKNOWNS];
    int i = threadIdx.x, at = blockIdx.x * UNKNOWNS + i;
    float4 row = {i ? -1.0f : 0.0f, diagonal[at], i < UNKNOWNS - 1 ? -1.0f : 0.0f, right[at]};
    for (int step = 1; step < UNKNOWNS; step *= 2) {
        rows[i] = row;
        __syncthreads();
        float4 before = rows[max(i - step, 0)], after = rows[min(i + step, UNKNOWNS - 1)];
        float p = -row.x / before.y, q = -row.z / after.y;
        row = {p * before.x, row.y + p * before.z + q * after.x, q * after.z,
               row.w + p * before.w + q * after.w};
        __syncthreads();
    }
    solution[at] = row.w / row.y;
}

template <class Real> __global__ void asian_call(float *payoffs, int days)
{
    int path = blockIdx.x * blockDim.x + threadIdx.x;
    uint32_t state = path * 2654435761u;
    Real price = 100, sum = 0, drift = Real(0.03) / days, shock = Real(0.2) / sqrt(Real(days));
    for (int day = 0; day < days; day++) {
        Real radius = sqrt(-2 * log(Real(next_unit(state))));
        price *= exp(drift + shock * radius * cospi(2 * Real(next_unit(state))));
        sum += price;
    }
    payoffs[path] = fmax(sum / days - 100, Real(0));
}

__global__ void american_put_tree(const float *strikes, float *values, int steps)
{
    extern __shared__ float levels[];
    float *now = levels, *next = levels + steps + 1;
    float strike = strikes[blockIdx.x], move = 0.25f * rsqrtf(steps), growth = expf(0.04f / steps);
    float up = (growth - expf(-move)) / (expf(move) - expf(-move)), discount = 1 / growth;
    for (int i = threadIdx.x; i <= steps; i += blockDim.x)
        now[i] = fmaxf(strike - 100 * __expf(move * (2 * i - steps)), 0);
    for (int level = steps - 1; level >= 0; level--) {
        __syncthreads();
        for (int i = threadIdx.x; i <= level; i += blockDim.x)
            next[i] = fmaxf(discount * (up * now[i + 1] + (1 - up) * now[i]),
                            strike - 100 * __expf(move * (2 * i - level)));
        float *spent = now;
        now = next, next = spent;
    }
    if (threadIdx.x == 0)
        values[blockIdx.x] = now[0];
}

__global__ void implied_volatility(const float2 *quotes, float *volatility)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float strike = quotes[i].x, price = quotes[i].y, low = 0.01f, high = 3, sigma = 0.3f;
    for (int step = 0; step < 40; step++) {
        float d1 = logf(100 / strike) / sigma + 0.5f * sigma;
        float error = 100 * normcdff(d1) - strike * normcdff(d1 - sigma) - price;
        if (fabsf(error) < 1e-3f)
            break;
        (error > 0 ? high : low) = sigma;
        sigma -= error / (39.894f * expf(-0.5f * d1 * d1));
        if (!(sigma > low && sigma < high))
            sigma = 0.5f * (low + high);
    }
    volatility[i] = sigma;
}

__global__ void trace_mirror_spheres(const float4 *spheres, int count, float *image, int side)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float3 from = {}, ray = {float(x) / side - 0.5f, float(y) / side - 0.5f, 1};
    float energy = 1;
    for (int bounce = 0; bounce < 8; bounce++) {
        float scale = rsqrtf(ray.x * ray.x + ray.y * ray.y + ray.z * ray.z), nearest = 1e30f;
        ray = {ray.x * scale, ray.y * scale, ray.z * scale};
        int hit = -1;
        for (int i = 0; i < count; i++) {
            float4 s = spheres[i];
            float dx = s.x - from.x, dy = s.y - from.y, dz = s.z - from.z;
            float along = dx * ray.x + dy * ray.y + dz * ray.z;
            float inside = along * along - dx * dx - dy * dy - dz * dz + s.w * s.w;
            if (inside > 0) {
                float distance = along - sqrtf(inside);
                if (distance > 1e-2f && distance < nearest)
                    nearest = distance, hit = i;
            }
        }
        if (hit < 0)
            break;
        float4 s = spheres[hit];
        from = {from.x + nearest * ray.x, from.y + nearest * ray.y, from.z + nearest * ray.z};
        float3 normal = {(from.x - s.x) / s.w, (from.y - s.y) / s.w, (from.z - s.z) / s.w};
        float twice = 2 * (ray.x * normal.x + ray.y * normal.y + ray.z * normal.z);
        ray = {ray.x - twice * normal.x, ray.y - twice * normal.y, ray.z - twice * normal.z};
        energy *= 0.8f;
    }
    image[y * side + x] = energy * (0.6f + 0.4f * ray.y);
}

// Photons scatter in tissue until they leave it or fade, and heat the layers on their way.
__global__ void photon_transport(float *heat, int layers, int photons_each)
{
    uint32_t state = (blockIdx.x * blockDim.x + threadIdx.x) * 2654435761u;
    for (int photon = 0; photon < photons_each; photon++) {
        float depth = 0, direction = 1;
        for (float weight = 1; weight > 0.01f; weight *= 0.95f) {
            depth -= 40 * direction * __logf(next_unit(state));
            if (depth < 0 || depth >= layers)
                break;
            atomicAdd(&heat[int(depth)], 0.05f * weight);
            direction = 2 * next_unit(state) - 1;
        }
    }
}

static void particle_cases()
{
    auto in_cube = [](float side) {
        return [=](size_t) {
            return float4{side * random_unit(), side * random_unit(), side * random_unit(),
                          random_unit()};
        };
    };
    {
        int count = 8192;
        Array<float4> ions(count, in_cube(10));
        Array<float> potential(count);
        CASE("screened_potential/direct", "compute", potential,
             potential_direct<<<count / 128, 128>>>(ions, potential, count));
        CASE("screened_potential/by_warp", "compute", potential,
             potential_by_warp<<<count / 8, 256>>>(ions, potential, count));
    }
    {
        int count = 1 << 18, listed = 62;
        auto neighbour = [=](int atom, int slot) {
            int cell = 2 * slot + (random_bits() & 1);
            cell += cell >= 62; // Not the atom itself.
            return (atom + cell % 5 - 2 + (cell / 5 % 5 - 2) * 64 + (cell / 25 - 2) * 4096) &
                   (count - 1);
        };
        std::vector<int> lists(count * listed);
        for (int i = 0; i < count * listed; i++)
            lists[i] = neighbour(i / listed, i % listed);
        Array<float4> atoms(count, [](size_t i) {
            return float4{i % 64 + 0.2f * random_unit(), i / 64 % 64 + 0.2f * random_unit(),
                          i / 4096 + 0.2f * random_unit(), 1};
        });
        Array<int> by_atom(lists),
            by_slot(lists.size(), [&](size_t i) { return lists[i % count * listed + i / count]; });
        Array<float> forces(3 * count);
        CASE("lennard_jones/by_atom", "memory", forces,
             lennard_jones<<<count / 128, 128>>>(atoms, by_atom, forces, listed, listed, 1));
        CASE("lennard_jones/by_slot", "memory", forces,
             lennard_jones<<<count / 128, 128>>>(atoms, by_slot, forces, listed, 1, count));
    }
    {
        int count = 1 << 20, side = 64;
        std::vector<float4> host(count);
        for (float4 &particle : host)
            particle = in_cube(side)(0);
        Array<float4> shuffled(host);
        auto cell = [=](float4 p) { return (int(p.z) * side + int(p.y)) * side + int(p.x); };
        std::stable_sort(host.begin(), host.end(),
                         [&](float4 a, float4 b) { return cell(a) < cell(b); });
        Array<float4> sorted(host);
        Array<float> mesh(side * side * side);
        CASE("deposit_charge/shuffled", "atomic", mesh,
             deposit_charge<<<count / 256, 256>>>(shuffled, mesh, side));
        CASE("deposit_charge/sorted", "atomic", mesh,
             deposit_charge<<<count / 256, 256>>>(sorted, mesh, side));
    }
}

static void solver_cases()
{
    {
        int side = 256;
        Array<double> in(side * side * side, random_unit), out(in.count);
        CASE("heat_3d/cubes", "memory", out,
             heat_by_cell<<<dim3(side / 8, side / 8, side / 8), dim3(8, 8, 8)>>>(in, out, side));
        CASE("heat_3d/columns", "memory", out,
             heat_by_column<<<dim3(side / 32, side / 4), dim3(32, 4)>>>(in, out, side));
    }
    {
        int side = 2048;
        dim3 grid(side / 128, side);
        Array<float> in(9 * side * side, [](size_t) { return 0.1f + 0.02f * random_unit(); }),
            out(in.count);
        CASE("lattice_boltzmann/packed", "memory", out,
             lattice_boltzmann<false><<<grid, 128>>>(in, out, side));
        CASE("lattice_boltzmann/planar", "memory", out,
             lattice_boltzmann<true><<<grid, 128>>>(in, out, side));
    }
    {
        int systems = 1024;
        Array<float> diagonal(systems * UNKNOWNS, [](size_t) { return 2.5f + random_unit(); });
        Array<float> right(diagonal.count, random_unit), solution(diagonal.count);
        CASE("tridiagonal/thomas", "latency", solution,
             tridiagonal_thomas<<<systems / 32, 32>>>(diagonal, right, solution));
        CASE("tridiagonal/cyclic", "latency", solution,
             tridiagonal_cyclic<<<systems, UNKNOWNS>>>(diagonal, right, solution));
    }
}

static void finance_cases()
{
    int paths = 1 << 17, options = 96, steps = 1000, quoted = 1 << 20;
    Array<float> payoffs(paths), values(options), volatility(quoted);
    Array<float> strikes(options, [](size_t) { return 80 + 40 * random_unit(); });
    Array<float2> quotes(quoted, [](size_t) {
        float strike = 50 + 120 * random_unit();
        return float2{strike, fmaxf(100 - strike, 0) + 0.05f + 30 * random_unit() * random_unit()};
    });
    CASE("asian_call/float", "compute", payoffs,
         asian_call<float><<<paths / 256, 256>>>(payoffs, 64));
    CASE("asian_call/double", "compute", payoffs,
         asian_call<double><<<paths / 256, 256>>>(payoffs, 64));
    for (int block : {64, 512})
        CASE(numbered("american_put/block", block), "latency", values,
             american_put_tree<<<options, block, 2 * (steps + 1) * sizeof(float)>>>(strikes, values,
                                                                                    steps));
    CASE("implied_volatility/newton", "divergent", volatility,
         implied_volatility<<<quoted / 256, 256>>>(quotes, volatility));
}

static void light_cases()
{
    int count = 64, side = 768, layers = 2048;
    Array<float4> spheres(count, [](size_t) {
        return float4{12 * random_unit() - 6, 12 * random_unit() - 6, 9 + 8 * random_unit(),
                      0.4f + 0.6f * random_unit()};
    });
    Array<float> image(side * side), heat(layers);
    for (dim3 block : {dim3(128, 1), dim3(8, 8)})
        CASE(numbered("mirror_spheres/width", block.x), "divergent", image,
             trace_mirror_spheres<<<dim3(side / block.x, side / block.y), block>>>(spheres, count,
                                                                                   image, side));
    CASE("photon_transport/four_each", "atomic", heat,
         photon_transport<<<256, 128>>>(heat, layers, 4));
}

void run_cases()
{
    particle_cases();
    solver_cases();
    finance_cases();
    light_cases();
}
