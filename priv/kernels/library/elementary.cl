// Elementary functions of floats of type T, beyond those of float.cl.

#if BITS == 32 && defined(OCL_CPU)

// A CPU driver's own functions are calls that keep a loop from using vectors. These have no table and hardly a branch,
// and hold for every float. Their polynomials were fitted for the least greatest error. Each is within 4 ulp, and
// erfc within 6. A `pair` is a number in two floats, of which the second is much the smaller.

#define SIZE(x) as_float(as_int(x) & INT_MAX)
#define TIMES_SIGN_OF(x, result) as_float(as_int(result) ^ (as_int(x) & INT_MIN))
#define POWER_OF_TWO(k) as_float(((k) + 127u) << 23)
#define HALF_PI 1.57079637f
#define HALF_PI_REST -4.371139e-8f
// The first has so few digits that its multiples are exact.
#define LN_2 0.693145751953125f
#define LN_2_REST 1.42860682e-6f

typedef struct { float high, low; } ocl_pair;
OCL_INLINE ocl_pair ocl_pair_of(float high, float low) {
  const ocl_pair pair = {high, low};
  return pair;
}

// Exactly, if `a` is zero or no smaller than `b`.
OCL_INLINE ocl_pair ocl_pair_sum(float a, float b) { return ocl_pair_of(a + b, a - (a + b) + b); }

OCL_INLINE ocl_pair ocl_pair_product(ocl_pair a, float high, float low) {
  const float product = a.high * high;
  return ocl_pair_of(product, fma(a.high, high, -product) + (a.high * low + a.low * high));
}

// Of a positive finite number. With x = m * 2^k, it is k * ln 2 + 2 * atanh(s) for s = (m - 1) / (m + 1).
OCL_INLINE ocl_pair ocl_pair_log(float x) {
  const uint bits = as_uint(x < FLT_MIN ? x * 0x1p24f : x);
  const int shift = as_int(bits - 0x3F3504F3u) >> 23;
  const float k = shift - (x < FLT_MIN ? 24 : 0), f = as_float(bits - ((uint) shift << 23)) - 1;
  const float inverse = 1 / (2 + f), s = f * inverse, s_rest = fma(-s, f, f - 2 * s) * inverse, z = s * s;
  const float series = s * z * (2 / 3.0f + z * (0.399997532f + z * (0.285700619f + z * 0.230190009f)));
  const ocl_pair first = ocl_pair_sum(k * LN_2, 2 * s), second = ocl_pair_sum(first.high, series);
  return ocl_pair_sum(second.high, second.low + first.low + (s_rest * (2 + 2 * z) + k * LN_2_REST));
}

// (e^r - 1 - r) / r^2, up to half of ln 2.
OCL_INLINE float ocl_exp_series(float r) {
  return 0.5f + r * (1 / 6.0f + r * (0.0416664891f + r * (8.33320804e-3f + r * (1.39326707e-3f + r * 1.99442671e-4f))));
}

// e^x * 2^shift. A result that a float holds exactly comes out exactly.
OCL_INLINE float ocl_pair_exp(ocl_pair x, int shift) {
  const float bounded = x.high > 105 ? 105 : x.high < -105 ? -105 : x.high;
  const int k = ocl_doublings(bounded), power = k + shift;
  const float r = bounded - k * LN_2, rest = (bounded == x.high ? x.low : 0) - k * LN_2_REST, all = r + rest;
  const ocl_pair first = ocl_pair_sum(1, r);
  const float result = first.high + (all * all * ocl_exp_series(all) + (first.low + rest));
  return result * POWER_OF_TWO(power >> 1) * POWER_OF_TWO(power - (power >> 1));
}

OCL_INLINE float F(log2)(float x) {
  const ocl_pair result = ocl_pair_product(ocl_pair_log(x), 1.44269502f, 1.92596299e-8f);
  return ocl_log_or(x, result.high + result.low);
}

OCL_INLINE float F(log10)(float x) {
  const ocl_pair result = ocl_pair_product(ocl_pair_log(x), 0.434294492f, -1.01030501e-8f);
  return ocl_log_or(x, result.high + result.low);
}

// The quotient makes up for what rounding the sum has lost.
OCL_INLINE float F(log1p)(float x) {
  const float sum = 1 + x, lost = (x - (sum - 1)) / sum;
  return sum == 1 ? x : F(log)(sum) + ((sum > 0) & (sum < 0x1p100f) ? lost : 0);
}

OCL_INLINE float F(expm1)(float x) {
  const float bounded = x > 89 ? 89 : x < -20 ? -20 : x;
  const int k = ocl_doublings(bounded);
  const float r = bounded - k * LN_2 - k * LN_2_REST, small = r + r * r * ocl_exp_series(r);
  // In halves, since 2^k by itself may be out of range.
  const float power = POWER_OF_TWO(k - 1);
  return x == 0 ? x : k == 0 ? small : 2 * (power * small + (power - 0.5f));
}

OCL_INLINE float F(pow)(float x, float y) {
  // A compiler can take this out of a loop.
  if (y == 2) return x * x;
  const float size = SIZE(x), of_y = SIZE(y);
  const ocl_pair logarithm = ocl_pair_log(size);
  const ocl_pair exponent = ocl_pair_product(ocl_pair_of(ocl_log_or(size, logarithm.high), logarithm.low), y, 0);
  const float result = size == 1 ? 1 : ocl_pair_exp(exponent, 0);
  // From 2^24 on every float is even.
  const float bounded = of_y < 0x1p24f ? of_y : 0x1p24f;
  const int whole = bounded;
  const bool is_whole = whole == bounded, is_undefined = (x < 0) & (((x > -INFINITY) & !is_whole) | (y != y));
  return y == 0 ? 1 : is_undefined ? NAN : is_whole & whole ? TIMES_SIGN_OF(x, result) : result;
}

// A quotient of many digits takes the driver's loop. For any other the fused product is exact.
OCL_INLINE float F(remainder)(float x, float y) {
  const float size = SIZE(x), divisor = SIZE(y), quotient = size / divisor;
  if (!(quotient < 0x1p20f) | !(divisor < INFINITY)) return fmod(x, y);
  const float nearest = quotient + 0x1p23f - 0x1p23f, rest = fma(-nearest, divisor, size);
  return TIMES_SIGN_OF(x, fma(-nearest + (rest < 0), divisor, size));
}

OCL_INLINE float F(cbrt)(float x) {
  const float size = SIZE(x), result = ocl_pair_exp(ocl_pair_product(ocl_pair_log(size), 1 / 3.0f, -9.93410746e-9f), 0);
  return (size > 0) & (size < INFINITY) ? TIMES_SIGN_OF(x, result) : x;
}

OCL_INLINE float F(sinh)(float x) {
  const float size = SIZE(x), z = x * x, half_power = ocl_pair_exp(ocl_pair_of(size, 0), -1);
  const float series = size + size * z * (0.166667178f + z * (8.33022315e-3f + z * 2.03766336e-4f));
  return TIMES_SIGN_OF(x, size < 1 ? series : half_power - 0.25f / half_power);
}

OCL_INLINE float F(cosh)(float x) {
  const float half_power = ocl_pair_exp(ocl_pair_of(SIZE(x), 0), -1);
  return half_power + 0.25f / half_power;
}

// Where a square could overflow, both of these are ln 2x.
OCL_INLINE float F(asinh)(float x) {
  const float size = SIZE(x), near = size + x * x / (1 + sqrt(1 + x * x));
  return TIMES_SIGN_OF(x, F(log1p)(size > 0x1p30f ? size : near) + (size > 0x1p30f ? M_LN2_F : 0));
}

OCL_INLINE float F(acosh)(float x) {
  const float less = x - 1, near = less + sqrt(less * less + 2 * less);
  return x < 1 ? NAN : F(log1p)(x > 0x1p30f ? x : near) + (x > 0x1p30f ? M_LN2_F : 0);
}

OCL_INLINE float F(atanh)(float x) {
  const float size = SIZE(x);
  return TIMES_SIGN_OF(x, 0.5f * F(log1p)(2 * size / (1 - size)));
}

// A fitted multiple of e^(-x^2) / (1 + 2x). From 10.1 on, the nearest float is 0.
OCL_INLINE float F(erfc)(float x) {
  const float size = SIZE(x) > 10.1f ? 10.1f : SIZE(x), q = (size - 2) / (size + 2);
  const float tail = -8.05363338e-3f + q * (8.63809325e-3f + q * (1.30801112e-3f + q * (-1.23792491e-3f +
                     q * -4.0254934e-4f)));
  const float series = 0.276978403f + q * (-0.0927638263f + q * (-0.16603139f + q * (0.164053485f +
                       q * (-0.0542057157f + q * tail))));
  const float power = ocl_pair_exp(ocl_pair_product(ocl_pair_of(size, 0), -size, 0), 16);
  const float result = (power + power * series) / (1 + 2 * size) * 0x1p-16f;
  return x == 0 ? 1 : x < 0 ? 2 - result : result;
}

// The sine and the cosine of what is left of an angle's size after the nearest number of quarter turns.
typedef struct { float sine, cosine; uint quarters; } ocl_angle;

// Payne and Hanek's method: of the bits of 2 / pi, only the 96 that matter to the exponent multiply the digits.
OCL_INLINE ocl_angle ocl_angle_of(float x) {
  const uint bits = as_uint(x) & INT_MAX, digits = (bits & 0x7FFFFF) | 0x800000, skipped = (bits >> 23) - 120;
  // Four words of those bits, from the one at `skipped / 32` on. The first of all is the whole part.
#define WORD_OF(a, b, c, d, e) (skipped & 128 ? e : skipped & 64 ? (skipped & 32 ? d : c) : (skipped & 32 ? b : a))
  const uint first = WORD_OF(0u, 0xA2F9836Eu, 0x4E441529u, 0xFC2757D1u, 0xF534DDC0u);
  const uint second = WORD_OF(0xA2F9836Eu, 0x4E441529u, 0xFC2757D1u, 0xF534DDC0u, 0xDB629599u);
  const uint third = WORD_OF(0x4E441529u, 0xFC2757D1u, 0xF534DDC0u, 0xDB629599u, 0x3C439041u);
  const uint fourth = WORD_OF(0xFC2757D1u, 0xF534DDC0u, 0xDB629599u, 0x3C439041u, 0xFE5163ABu);
#define WINDOW(a, b) (a << (skipped & 31) | b >> 1 >> (~skipped & 31))
  const ulong product = (ulong) digits * WINDOW(second, third) + ((ulong) digits * WINDOW(third, fourth) >> 32);
  // Quarter turns, with 62 bits of fraction.
  const uint high = digits * WINDOW(first, second) + (uint) (product >> 32), low = product;
  const float top = (as_int(high << 2) >> 8) * 0x1p-24f, middle = as_int((high & 63) << 18 | low >> 14) * 0x1p-48f;
  const ocl_pair rest = ocl_pair_sum(top, middle);
  const float least = rest.low + as_int(low & 0x3FFF) * 0x1p-62f;
  const float reduced = fma(rest.high, HALF_PI, rest.high * HALF_PI_REST + least * HALF_PI);
  const float size = as_float(bits), r = size < 0.785f ? size : size < INFINITY ? reduced : NAN, z = r * r;
  const ocl_angle angle = {r + r * z * (-0.166666552f + z * (8.33219104e-3f + z * -1.95186192e-4f)),
                           1 + z * (-0.5f + z * (0.0416666456f + z * (-1.38873013e-3f + z * 2.44306611e-5f))),
                           size < 0.785f ? 0 : (high + 0x20000000) >> 30};
  return angle;
}

OCL_INLINE float ocl_sine(ocl_angle angle, uint quarters) {
  return TIMES_SIGN_OF(quarters << 30, quarters & 1 ? angle.cosine : angle.sine);
}

OCL_INLINE float F(sin)(float x) {
  const ocl_angle angle = ocl_angle_of(x);
  return TIMES_SIGN_OF(x, ocl_sine(angle, angle.quarters));
}

OCL_INLINE float F(cos)(float x) {
  const ocl_angle angle = ocl_angle_of(x);
  return ocl_sine(angle, angle.quarters + 1);
}

OCL_INLINE float F(tan)(float x) {
  const ocl_angle angle = ocl_angle_of(x);
  return TIMES_SIGN_OF(x, ocl_sine(angle, angle.quarters) / ocl_sine(angle, angle.quarters + 1));
}

// Up to a half, the arcsine of the size. Beyond that, half of its arccosine.
OCL_INLINE float ocl_arc(float size) {
  const float z = size > 0.5f ? 0.5f - 0.5f * size : size * size, root = sqrt(z), s = size > 0.5f ? root : size;
  const float tail = 0.0454760417f + z * (0.0241520926f + z * 0.0422117971f);
  return s + s * z * (0.166667536f + z * (0.0749525204f + z * tail));
}

OCL_INLINE float F(asin)(float x) {
  const float arc = ocl_arc(SIZE(x));
  return TIMES_SIGN_OF(x, SIZE(x) > 0.5f ? HALF_PI - (2 * arc - HALF_PI_REST) : arc);
}

OCL_INLINE float F(acos)(float x) {
  const float arc = TIMES_SIGN_OF(x, ocl_arc(SIZE(x)));
  return x > 0.5f ? 2 * arc : x < -0.5f ? 2 * (HALF_PI + (arc + HALF_PI_REST)) : HALF_PI - (arc - HALF_PI_REST);
}

OCL_INLINE float F(atan2)(float y, float x) {
  const float up = SIZE(y), across = SIZE(x), ratio = (up > across ? across : up) / (up > across ? up : across);
  const float t = up != across ? ratio : up == 0 ? 0 : 1, z = t * t;
  const float tail = 0.106792226f + z * (-0.0758115426f + z * (0.0435600914f + z * (-0.0165850837f +
                     z * 2.97553698e-3f)));
  const float arc = t + t * z * (-0.333331674f + z * (0.199941471f + z * (-0.142142847f + z * tail)));
  const float quarters = up > across ? 1 : as_int(x) < 0 ? 2 : 0, rest = (up > across) != (as_int(x) < 0) ? -arc : arc;
  return TIMES_SIGN_OF(y, quarters * HALF_PI + (rest + quarters * HALF_PI_REST));
}

OCL_INLINE float F(atan)(float x) { return F(atan2)(x, 1); }

#else

OCL_INLINE T F(log2)(T x) { return log2(x); }
OCL_INLINE T F(log10)(T x) { return log10(x); }
OCL_INLINE T F(log1p)(T x) { return log1p(x); }
OCL_INLINE T F(expm1)(T x) { return expm1(x); }
OCL_INLINE T F(cbrt)(T x) { return cbrt(x); }
OCL_INLINE T F(erfc)(T x) { return erfc(x); }
OCL_INLINE T F(sin)(T x) { return sin(x); }
OCL_INLINE T F(cos)(T x) { return cos(x); }
OCL_INLINE T F(tan)(T x) { return tan(x); }
OCL_INLINE T F(asin)(T x) { return asin(x); }
OCL_INLINE T F(acos)(T x) { return acos(x); }
OCL_INLINE T F(atan)(T x) { return atan(x); }
OCL_INLINE T F(sinh)(T x) { return sinh(x); }
OCL_INLINE T F(cosh)(T x) { return cosh(x); }
OCL_INLINE T F(asinh)(T x) { return asinh(x); }
OCL_INLINE T F(acosh)(T x) { return acosh(x); }
OCL_INLINE T F(atanh)(T x) { return atanh(x); }
OCL_INLINE T F(remainder)(T x, T y) { return fmod(x, y); }
OCL_INLINE T F(atan2)(T y, T x) { return atan2(y, x); }
// A square is common, and a GPU takes a hundred instructions for any other power.
OCL_INLINE T F(pow)(T x, T y) { return y == 2 ? x * x : pow(x, y); }

#endif
