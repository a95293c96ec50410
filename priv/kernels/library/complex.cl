// A complex number is a vector T of two REALs. Zeros and infinities behave as in NumPy.

#if BITS == 64
#define LARGE 0x1p120f
#define SMALL 0x1p-100f
#define LIFT 0x1p60f
#define LAST_EXPONENT 88
#else
#define LARGE 0x1p1016
#define SMALL 0x1p-950
#define LIFT 0x1p200
#define LAST_EXPONENT 709
#endif

OCL_INLINE bool F(is_nan)(T a) { return (a.x != a.x) | (a.y != a.y); }
OCL_INLINE bool F(is_infinity)(T a) { return (fabs(a.x) == INFINITY) | (fabs(a.y) == INFINITY); }
OCL_INLINE T F(conjugate)(T a) { return (T)(a.x, -a.y); }
OCL_INLINE REAL F(abs)(T a) { return hypot(a.x, a.y); }
OCL_INLINE REAL F(phase)(T a) { return atan2(a.y, a.x); }
OCL_INLINE T F(multiply)(T a, T b) { return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

// The square of a power of two that takes it away from overflow and from the subnormals.
OCL_INLINE REAL F(scale)(T a) {
  const REAL size = fmax(fabs(a.x), fabs(a.y));
  return size > LARGE ? (REAL) 0.25f : size < SMALL ? LIFT : 1;
}

// Smith's method, which never squares the divisor.
OCL_INLINE T F(divide)(T a, T b) {
  if (b.x == 0 && b.y == 0) return (T)(a.x / fabs(b.x), a.y / fabs(b.y));
  const REAL of_a = F(scale)(a), of_b = F(scale)(b);
  a *= of_a;
  b *= of_b;
  const bool is_flat = fabs(b.x) >= fabs(b.y);
  const REAL ratio = is_flat ? b.y / b.x : b.x / b.y, size = is_flat ? b.x + b.y * ratio : b.y + b.x * ratio;
  const T turned = is_flat ? (T)(a.x + a.y * ratio, a.y - a.x * ratio) : (T)(a.x * ratio + a.y, a.y * ratio - a.x);
  return (T)(turned.x / size, turned.y / size) * (of_b / of_a);
}

// Zero times anything is zero here, so that a real or an imaginary operand keeps its other part.
OCL_INLINE REAL F(times)(REAL size, REAL factor) { return factor == 0 ? factor : size * factor; }

OCL_INLINE T F(exp)(T a) {
  if (a.x == -INFINITY) return (T)(0, 0);
  // In two factors where e^x overflows, though the parts may not.
  const REAL first = exp(a.x > LAST_EXPONENT ? a.x / 2 : a.x), second = a.x > LAST_EXPONENT ? first : 1;
  return (T)(first * cos(a.y) * second, F(times)(second, F(times)(first, sin(a.y))));
}

OCL_INLINE T F(log)(T a) {
  const REAL scale = F(scale)(a);
  return (T)(log(F(abs)(a * scale)) - log(scale), F(phase)(a));
}

OCL_INLINE T F(sqrt)(T a) {
  if (fabs(a.y) == INFINITY) return (T)(INFINITY, a.y);
  if (a.x == 0 && a.y == 0) return (T)(0, a.y);
  const REAL scale = F(scale)(a);
  const REAL larger = sqrt((fabs(a.x * scale) + F(abs)(a * scale)) / 2) / sqrt(scale), lesser = a.y / (2 * larger);
  return a.x >= 0 ? (T)(larger, lesser) : (T)(fabs(lesser), copysign(larger, a.y));
}

// A small whole power is a product, so that it is exact where that is.
OCL_INLINE T F(pow)(T a, T b) {
  if (b.x == 0 && b.y == 0) return (T)(1, 0);
  if (a.x == 0 && a.y == 0) return b.x > 0 ? (T)(0, 0) : (T)(NAN, NAN);
  if (b.y != 0 || b.x != trunc(b.x) || fabs(b.x) >= 100) return F(exp)(F(multiply)(b, F(log)(a)));
  T power = a;
  const int count = fabs(b.x);
  for (int bit = 30 - clz(count); bit >= 0; bit--) {
    power = F(multiply)(power, power);
    if (count >> bit & 1) power = F(multiply)(power, a);
  }
  return b.x < 0 ? F(divide)((T)(1, 0), power) : power;
}

OCL_INLINE T F(sinh)(T a) { return (T)(sinh(a.x) * cos(a.y), F(times)(cosh(a.x), sin(a.y))); }

OCL_INLINE T F(cosh)(T a) {
  return (T)(cosh(a.x) * cos(a.y), a.y == 0 ? a.y * copysign((REAL) 1, a.x) : sinh(a.x) * sin(a.y));
}

OCL_INLINE T F(tanh)(T a) {
  const REAL sine = sin(a.y), cosine = cos(a.y), growth = sinh(a.x), size = growth * growth + cosine * cosine;
  if (fabs(a.x) > 20) return (T)(copysign((REAL) 1, a.x), 4 * sine * cosine * exp(-2 * fabs(a.x)));
  return (T)(growth * cosh(a.x) / size, sine * cosine / size);
}

OCL_INLINE T F(times_i)(T a) { return (T)(-a.y, a.x); }
OCL_INLINE T F(sin)(T a) { return -F(times_i)(F(sinh)(F(times_i)(a))); }
OCL_INLINE T F(cos)(T a) { return F(cosh)(F(times_i)(a)); }
OCL_INLINE T F(tan)(T a) { return -F(times_i)(F(tanh)(F(times_i)(a))); }

OCL_INLINE T F(sigmoid)(T a) {
  const T one = (T)(1, 0), power = F(exp)(a.x > 0 ? -a : a);
  return F(divide)(a.x > 0 ? one : power, one + power);
}

// exp(i pi * turns / half_circle), from whole numbers so that no error builds up.
OCL_INLINE T F(root)(ulong turns, ulong half_circle, REAL sign) {
  const REAL angle = (REAL) (turns % (2 * half_circle)) / (REAL) half_circle;
  return (T)(cospi(angle), sign * sinpi(angle));
}

// By the names that users' C has for them, such as c64_mul.
OCL_INLINE T PUBLIC(mul)(T a, T b) { return F(multiply)(a, b); }
OCL_INLINE T PUBLIC(div)(T a, T b) { return F(divide)(a, b); }
OCL_INLINE T PUBLIC(conj)(T a) { return F(conjugate)(a); }
OCL_INLINE REAL PUBLIC(abs)(T a) { return F(abs)(a); }
OCL_INLINE T PUBLIC(exp)(T a) { return F(exp)(a); }
