#include "transform.h"

static Work prepare_heddle(const Transform &transform, const Arrays &arrays)
{
    HeddleFftDescription description = {
        .kind = transform.kind,
        .type = transform.real == Real::f64 ? HEDDLE_F64 : HEDDLE_F32,
        .rank = int(transform.lengths.size()),
        .batch = transform.batch,
    };
    HeddleFftPlan *made;

    std::copy(transform.lengths.begin(), transform.lengths.end(), description.length);
    OK(heddle_fft_plan(&made, &description));
    const std::shared_ptr<HeddleFftPlan> plan(made, heddle_fft_destroy);
    return [plan, arrays] { OK(heddle_fft(plan.get(), arrays.in, arrays.out, nullptr)); };
}

// A real line's spectrum is real at 0 and at the Nyquist frequency. Libraries differ on others.
static void make_hermitian(const Transform &transform, void *spectra)
{
    const size_t length = transform.lengths.back(), part = size_of(transform.real);
    const auto clear_imaginary_parts = [&](size_t frequency) {
        OK(cudaMemset2DAsync((char *)spectra + (2 * frequency + 1) * part,
                             2 * (length / 2 + 1) * part, 0, part, transform.batch));
    };

    require(transform.lengths.size() == 1, "only a line's spectrum can be drawn");
    clear_imaginary_parts(0);
    if (length % 2 == 0)
        clear_imaginary_parts(length / 2);
}

static std::string job_name(const Transform &transform)
{
    const size_t rank = transform.lengths.size();
    const char *const lines[] = {"FFT", "", "Real FFT", "Inverse real FFT", "DCT-II", "DCT-III"};
    std::string name = lines[transform.kind];

    if (rank > 1 && !transform.is_complex() && !transform.is_cosine())
        name[0] = tolower(name[0]);
    return (rank > 1 ? std::to_string(rank) + "D " : "") + name +
           (transform.is_complex() ? ", c" : ", f") + std::to_string(8 * size_of(transform.real));
}

static std::string size_name(const Transform &transform)
{
    std::string name;

    for (size_t length : transform.lengths)
        name += (name.empty() ? "" : " x ") + with_commas(length);
    return name + (transform.batch > 1 ? ", " + with_commas(transform.batch) + " of them" : "");
}

Row transform_row(HeddleFftKind kind, Real real, std::vector<size_t> lengths, size_t points)
{
    Transform transform = {kind, real, lengths};

    if (points == transform.points())
        transform.lengths[0] = shrunk(lengths[0], 4);
    transform.batch = shrunk(points / Transform{kind, real, lengths}.points());

    const size_t values = transform.points() * transform.batch, last = lengths.back();
    const size_t half_spectra = values / last * 2 * (last / 2 + 1);
    const size_t whole = transform.is_complex() ? 2 * values : values;
    Row row = {
        .job = job_name(transform),
        .size = size_name(transform),
        .real = real,
        .inputs = kind == HEDDLE_FFT_REAL_INVERSE ? half_spectra : whole,
        .outputs = kind == HEDDLE_FFT_REAL_FORWARD ? half_spectra : whole,
        .tolerance = real == Real::f64 ? 1e-13 : 1e-5,
        .sides = {{HEDDLE, "", std::bind_front(prepare_heddle, transform)}},
        // Bluestein's algorithm makes a line complex, and up to four times as long.
        .scratch_bytes = 16 * values * size_of(real),
    };

    if (kind == HEDDLE_FFT_REAL_INVERSE)
        row.amend_input = std::bind_front(make_hermitian, transform);
    if (!transform.is_cosine())
        row.add(cufft_sides(transform));
    row.add(vkfft_sides(transform));
    row.add(cufftdx_sides(transform));
    return row;
}
