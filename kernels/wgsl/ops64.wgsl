// The arithmetic operators on 64-bit values in two words. Products and rounding take four.

struct Policy {
  low: vec2u,
  high: vec2u,
  checks: u32,
}

// round(a * b + before, shift) + after
struct Scaling {
  before: vec2u,
  shift: u32,
  after: vec2u,
}

struct Probe {
  shift: u32,
  n: i32,
  multiplier: vec2u,
  offset: vec2u,
}

@group(0) @binding(0) var<storage, read> a: array<vec2u>;
@group(0) @binding(1) var<storage, read> b: array<vec2u>;
@group(0) @binding(2) var<storage, read_write> y: array<vec2u>;
@group(0) @binding(3) var<storage, read_write> stopped: atomic<u32>;
@group(0) @binding(4) var<storage, read> scalings: array<Scaling>;
@group(0) @binding(5) var<storage, read_write> radicands: array<vec4u>;

@group(2) @binding(0) var<uniform> policy: Policy;
@group(2) @binding(1) var<uniform> op: u32;
@group(2) @binding(1) var<uniform> rounding: u32;
@group(2) @binding(2) var<uniform> part: Part;
@group(2) @binding(3) var<uniform> shift: u32;
@group(2) @binding(3) var<uniform> probe: Probe;

fn min64(p: vec2u, q: vec2u) -> vec2u {
  return select(p, q, less64(q, p));
}

fn max64(p: vec2u, q: vec2u) -> vec2u {
  return select(p, q, less64(p, q));
}

fn magnitude(v: vec2u) -> vec2u {
  return select(v, negate64(v), negative64(v));
}

// The low half of p * q, which is the same signed and unsigned.
fn low_product(p: vec2u, q: vec2u) -> vec2u {
  let low_words = word_product(p.x, q.x);
  return low_words + vec2u(0u, p.x * q.y + p.y * q.x);
}

fn widen(v: vec2u) -> vec4u {
  return vec4u(v, vec2u(sign_word(v.y)));
}

fn add128(p: vec4u, q: vec4u) -> vec4u {
  let low = add64(p.xy, q.xy);
  let carry = vec2u(u32(below64(low, p.xy)), 0u);
  return vec4u(low, add64(add64(p.zw, q.zw), carry));
}

fn below128(p: vec4u, q: vec4u) -> bool {
  return select(below64(p.zw, q.zw), below64(p.xy, q.xy), all(p.zw == q.zw));
}

// floor(v / 2^by), for shifts 0..63.
fn shift_right128(v: vec4u, by: u32) -> vec4u {
  let sign = sign_word(v.w);
  let words = select(v, vec4u(v.yzw, sign), by >= 32u);
  let bits = vec4u(by & 31u);
  return (words >> bits) | ((vec4u(words.yzw, sign) << vec4u(1u)) << (31u - bits));
}

fn unsigned_product(p: vec2u, q: vec2u) -> vec4u {
  var sum = vec4u(word_product(p.x, q.x), word_product(p.y, q.y));
  sum = add128(sum, vec4u(0u, word_product(p.x, q.y), 0u));
  sum = add128(sum, vec4u(0u, word_product(p.y, q.x), 0u));
  return sum;
}

fn with_sign(v: vec4u, negative: bool) -> vec4u {
  return select(v, add128(~v, vec4u(1u, 0u, 0u, 0u)), negative);
}

fn product(p: vec2u, q: vec2u) -> vec4u {
  return with_sign(unsigned_product(magnitude(p), magnitude(q)), negative64(p) != negative64(q));
}

// Only the low half is kept: a certified result fits it.
fn round_shift(v: vec4u, by: u32) -> vec2u {
  let odd = any((v.xy & bit64(by)) != vec2u());
  let addend = rounding_addend(rounding, by, odd, negative64(v.zw));
  return shift_right128(add128(v, widen(addend)), by).xy;
}

fn scaled(p: vec2u, q: vec2u, scaling: Scaling) -> vec2u {
  let sum = add128(product(p, q), widen(scaling.before));
  return add64(round_shift(sum, scaling.shift), scaling.after);
}

fn clamped(v: vec2u) -> vec2u {
  return min64(max64(v, policy.low), policy.high);
}

fn limited(v: vec2u) -> vec2u {
  if policy.checks != 0u {
    if less64(v, policy.low) || less64(policy.high, v) {
      atomicStore(&stopped, 1u);
    }
    return v;
  }
  return clamped(v);
}

// `b` is the second tensor, a clamp's two ends, leaky's shift, or the table.
fn operate(p: vec2u, q: vec2u) -> vec2u {
  switch op {
    case ADD: { return add64(p, q); }
    case SUB: { return add64(p, negate64(q)); }
    case MIN: { return min64(p, q); }
    case MAX: { return max64(p, q); }
    case NEG: { return negate64(p); }
    case ABS: { return magnitude(p); }
    case RELU: { return max64(p, vec2u()); }
    case CLAMP: { return min64(max64(p, b[0]), b[1]); }
    case LEAKY: { return select(p, shift_right64(p, q.x), negative64(p)); }
    case LUT16: { return b[p.x + 32768u]; }
    default: { return p; }
  }
}

fn square_root(radicand: vec4u) -> vec2u {
  var root = vec2u();
  for (var bits = 64u; bits > 0u; bits--) {
    let guess = root | bit64(bits - 1u);
    root = select(guess, root, below128(radicand, unsigned_product(guess, guess)));
  }
  return root;
}

@compute @workgroup_size(GROUP)
fn pointwise64(thread: Thread) {
  let i = number(thread);
  if i < volume(shapes.y) {
    let at = coordinates(i, shapes.y);
    y[i] = limited(operate(a[broadcast(at, shapes.a)], b[broadcast(at, shapes.b)]));
  }
}

@compute @workgroup_size(GROUP)
fn scale64(thread: Thread) {
  let i = number(thread);
  if i < volume(shapes.y) {
    let at = coordinates(i, shapes.y);
    y[i] = limited(scaled(a[broadcast(at, shapes.a)], b[broadcast(at, shapes.b)], scalings[at.x]));
  }
}

@compute @workgroup_size(GROUP)
fn convolve64(thread: Thread) {
  let i = number(thread);
  if i >= volume(shapes.y) {
    return;
  }
  let at = coordinates(i, shapes.y);
  var sum = y[i];
  for (var index = part.start; index < part.stop; index++) {
    let tap = tap_of(at, index);
    if tap.aligned && inside(tap.source, shapes.a) {
      sum = add64(sum, low_product(a[flat(tap.source, shapes.a)], b[tap.weight]));
    }
  }
  y[i] = sum;
}

// Adds floor(gamma * x^2 / 2^shift) for some channels of x. `b` is gamma.
@compute @workgroup_size(GROUP)
fn radicand64(thread: Thread) {
  let i = number(thread);
  if i >= volume(shapes.y) {
    return;
  }
  let at = coordinates(i, shapes.y);
  var sum = radicands[i];
  for (var channel = part.start; channel < part.stop; channel++) {
    let x = magnitude(a[flat(vec3i(channel, at.yz), shapes.y)]);
    let square = unsigned_product(x, x);
    let gamma = b[at.x * shapes.y.x + channel];
    let term = add128(unsigned_product(gamma, square.xy), vec4u(0u, 0u, low_product(gamma, square.zw)));
    sum = add128(sum, shift_right128(term, shift));
  }
  radicands[i] = sum;
}

@compute @workgroup_size(GROUP)
fn igdn64(thread: Thread) {
  let i = number(thread);
  if i < volume(shapes.y) {
    let gained = with_sign(unsigned_product(magnitude(a[i]), square_root(radicands[i])), negative64(a[i]));
    y[i] = limited(round_shift(gained, shift));
  }
}

@compute @workgroup_size(GROUP)
fn probe_rounding64(thread: Thread) {
  let i = number(thread);
  if i < probe.n {
    y[i] = round_shift(widen(a[i]), probe.shift);
  }
}

@compute @workgroup_size(GROUP)
fn probe_requantisation64(thread: Thread) {
  let i = number(thread);
  if i < probe.n {
    y[i] = clamped(scaled(a[i], probe.multiplier, Scaling(probe.offset, probe.shift, vec2u())));
  }
}
