// The arithmetic operators on 32-bit values. Products and rounding take two words.

struct Policy {
  low: i32,
  high: i32,
  checks: u32,
}

// round(a * b + before, shift) + after
struct Scaling {
  before: i32,
  shift: u32,
  after: i32,
}

struct Probe {
  shift: u32,
  n: i32,
  multiplier: i32,
  offset: i32,
}

@group(0) @binding(0) var<storage, read> a: array<i32>;
@group(0) @binding(0) var<storage, read> wide_values: array<vec2u>;
@group(0) @binding(1) var<storage, read> b: array<i32>;
@group(0) @binding(2) var<storage, read_write> y: array<i32>;
@group(0) @binding(3) var<storage, read_write> stopped: atomic<u32>;
@group(0) @binding(4) var<storage, read> scalings: array<Scaling>;
@group(0) @binding(5) var<storage, read_write> radicands: array<vec2u>;

@group(2) @binding(0) var<uniform> policy: Policy;
@group(2) @binding(1) var<uniform> op: u32;
@group(2) @binding(1) var<uniform> rounding: u32;
@group(2) @binding(2) var<uniform> part: Part;
@group(2) @binding(3) var<uniform> shift: u32;
@group(2) @binding(3) var<uniform> probe: Probe;

fn widen(v: i32) -> vec2u {
  return vec2u(u32(v), sign_word(u32(v)));
}

fn saturate32(v: vec2u) -> i32 {
  return i32(select(0x7FFFFFFFu ^ sign_word(v.y), v.x, v.y == sign_word(v.x)));
}

fn magnitude(v: i32) -> u32 {
  return select(u32(v), 0u - u32(v), v < 0);
}

fn with_sign(v: vec2u, negative: bool) -> vec2u {
  return select(v, negate64(v), negative);
}

fn product(p: i32, q: i32) -> vec2u {
  return with_sign(word_product(magnitude(p), magnitude(q)), (p < 0) != (q < 0));
}

// The addend meets only the bits that are shifted out, so no value is too large.
fn round_shift(v: vec2u, by: u32) -> vec2u {
  let floored = shift_right64(v, by);
  let odd = (floored.x & 1u) == 1u;
  let addend = rounding_addend(rounding, by, odd, negative64(v));
  let unit = bit64(by);
  let fraction = add64(v & add64(unit, MINUS_ONE), addend);
  return add64(floored, vec2u(u32(!below64(fraction, unit)), 0u));
}

fn scaled(p: i32, q: i32, scaling: Scaling) -> i32 {
  let sum = add64(product(p, q), widen(scaling.before));
  return saturate32(add64(round_shift(sum, scaling.shift), widen(scaling.after)));
}

fn limited(v: i32) -> i32 {
  if policy.checks != 0u {
    if v < policy.low || v > policy.high {
      atomicStore(&stopped, 1u);
    }
    return v;
  }
  return min(max(v, policy.low), policy.high);
}

// `b` is the second tensor, a clamp's two ends, leaky's shift, or the table.
fn operate(p: i32, q: i32) -> i32 {
  switch op {
    case ADD: { return p + q; }
    case SUB: { return p - q; }
    case MIN: { return min(p, q); }
    case MAX: { return max(p, q); }
    case NEG: { return -p; }
    case ABS: { return abs(p); }
    case RELU: { return max(p, 0); }
    case CLAMP: { return min(max(p, b[0]), b[1]); }
    case LEAKY: { return select(p, p >> min(u32(q), 31u), p < 0); }
    case LUT16: { return b[p + 32768]; }
    default: { return p; }
  }
}

fn square_root(radicand: vec2u) -> u32 {
  var root = 0u;
  for (var bit = 0x80000000u; bit != 0u; bit >>= 1u) {
    let guess = root | bit;
    root = select(guess, root, below64(radicand, word_product(guess, guess)));
  }
  return root;
}

@compute @workgroup_size(GROUP)
fn pointwise32(thread: Thread) {
  let i = number(thread);
  if i < volume(shapes.y) {
    let at = coordinates(i, shapes.y);
    y[i] = limited(operate(a[broadcast(at, shapes.a)], b[broadcast(at, shapes.b)]));
  }
}

@compute @workgroup_size(GROUP)
fn scale32(thread: Thread) {
  let i = number(thread);
  if i < volume(shapes.y) {
    let at = coordinates(i, shapes.y);
    y[i] = limited(scaled(a[broadcast(at, shapes.a)], b[broadcast(at, shapes.b)], scalings[at.x]));
  }
}

@compute @workgroup_size(GROUP)
fn convolve32(thread: Thread) {
  let i = number(thread);
  if i >= volume(shapes.y) {
    return;
  }
  let at = coordinates(i, shapes.y);
  var sum = y[i];
  for (var index = part.start; index < part.stop; index++) {
    let tap = tap_of(at, index);
    if tap.aligned && inside(tap.source, shapes.a) {
      sum += a[flat(tap.source, shapes.a)] * b[tap.weight];
    }
  }
  y[i] = sum;
}

// Adds floor(gamma * x^2 / 2^shift) for some channels of x. `b` is gamma.
@compute @workgroup_size(GROUP)
fn radicand32(thread: Thread) {
  let i = number(thread);
  if i >= volume(shapes.y) {
    return;
  }
  let at = coordinates(i, shapes.y);
  var sum = radicands[i];
  for (var channel = part.start; channel < part.stop; channel++) {
    let x = magnitude(a[flat(vec3i(channel, at.yz), shapes.y)]);
    let square = word_product(x, x);
    let gamma = u32(b[at.x * shapes.y.x + channel]);
    let term = word_product(gamma, square.x) + vec2u(0u, gamma * square.y);
    sum = add64(sum, shift_right64(term, shift));
  }
  radicands[i] = sum;
}

@compute @workgroup_size(GROUP)
fn igdn32(thread: Thread) {
  let i = number(thread);
  if i < volume(shapes.y) {
    let gained = with_sign(word_product(magnitude(a[i]), square_root(radicands[i])), a[i] < 0);
    y[i] = limited(saturate32(round_shift(gained, shift)));
  }
}

@compute @workgroup_size(GROUP)
fn probe_rounding32(thread: Thread) {
  let i = number(thread);
  if i < probe.n {
    y[i] = saturate32(round_shift(wide_values[i], probe.shift));
  }
}

@compute @workgroup_size(GROUP)
fn probe_requantisation32(thread: Thread) {
  let i = number(thread);
  if i < probe.n {
    y[i] = scaled(a[i], probe.multiplier, Scaling(probe.offset, probe.shift, 0));
  }
}
