// 64-bit integers in two words, low word first. ops32 holds its intermediates so, and ops64 its values.

const FLOOR = 0u;
const HALF_UP = 1u;
const HALF_EVEN = 2u;
const HALF_AWAY = 3u;

const MINUS_ONE = vec2u(0xFFFFFFFFu);

// All ones for a negative top word, else zero.
fn sign_word(top: u32) -> u32 {
  return u32(i32(top) >> 31u);
}

fn negative64(v: vec2u) -> bool {
  return i32(v.y) < 0;
}

fn add64(a: vec2u, b: vec2u) -> vec2u {
  let sum = a + b;
  return vec2u(sum.x, sum.y + u32(sum.x < a.x));
}

fn negate64(v: vec2u) -> vec2u {
  return add64(~v, vec2u(1u, 0u));
}

fn below64(a: vec2u, b: vec2u) -> bool {
  return select(a.y < b.y, a.x < b.x, a.y == b.y);
}

// As below64, for signed values.
fn less64(a: vec2u, b: vec2u) -> bool {
  return select(i32(a.y) < i32(b.y), a.x < b.x, a.y == b.y);
}

fn bit64(index: u32) -> vec2u {
  let bit = 1u << (index & 31u);
  return select(vec2u(bit, 0u), vec2u(0u, bit), index >= 32u);
}

// floor(v / 2^shift), for shifts 0..63.
fn shift_right64(v: vec2u, shift: u32) -> vec2u {
  let sign = sign_word(v.y);
  let words = select(v, vec2u(v.y, sign), shift >= 32u);
  let bits = vec2u(shift & 31u);
  // In two steps, since WGSL takes a shift of 32 as one of 0.
  return (words >> bits) | ((vec2u(words.y, sign) << vec2u(1u)) << (31u - bits));
}

// What to add to a value before `shift` bits are floored away. `odd` is the lowest bit that stays.
fn rounding_addend(mode: u32, shift: u32, odd: bool, negative: bool) -> vec2u {
  if shift == 0u || mode == FLOOR {
    return vec2u();
  }
  let half = bit64(shift - 1u);
  let short_of_half = add64(half, MINUS_ONE);
  switch mode {
    case HALF_UP: { return half; }
    case HALF_EVEN: { return select(short_of_half, half, odd); }
    default: { return select(half, short_of_half, negative); }
  }
}

// The two products of a low half and a high half, which both weigh 2^16.
fn middle_terms(a: u32, b: u32) -> vec2u {
  return vec2u((a & 0xFFFFu) * (b >> 16u), (a >> 16u) * (b & 0xFFFFu));
}

// a * b, but for the carry out of the sum of the middle terms.
fn uncarried_product(a: u32, b: u32) -> vec2u {
  let terms = middle_terms(a, b);
  let middle = terms.x + terms.y;
  let outer = vec2u((a & 0xFFFFu) * (b & 0xFFFFu), (a >> 16u) * (b >> 16u));
  return add64(outer, vec2u(middle << 16u, middle >> 16u));
}

fn word_product(a: u32, b: u32) -> vec2u {
  let terms = middle_terms(a, b);
  let carry = u32(terms.x + terms.y < terms.x);
  let uncarried = uncarried_product(a, b);
  return uncarried + vec2u(0u, carry << 16u);
}
