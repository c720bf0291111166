// The operators that only move values. An invocation moves one word, so they serve both widths.

struct Move {
  words: i32,  // in a value
  amount: i32,  // pixel_shuffle's factor, or concat's axis
}

@group(0) @binding(0) var<storage, read_write> y: array<u32>;
@group(0) @binding(1) var<storage, read> a: array<u32>;
@group(0) @binding(2) var<storage, read> b: array<u32>;
@group(0) @binding(3) var<storage, read> c: array<u32>;
@group(0) @binding(4) var<storage, read> d: array<u32>;

@group(2) @binding(0) var<uniform> moving: Move;
@group(2) @binding(1) var<uniform> origin: vec3i;

fn in_output(i: i32) -> bool {
  return i < volume(shapes.y) * moving.words;
}

fn destination(i: i32) -> vec3i {
  return coordinates(i / moving.words, shapes.y);
}

// The word of the value at `at` that goes to word i of the output.
fn word(i: i32, at: vec3i, shape: vec3i) -> i32 {
  return flat(at, shape) * moving.words + i % moving.words;
}

// slice and pad: the box that starts at `origin`, with zeros where it leaves the input.
@compute @workgroup_size(GROUP)
fn crop(thread: Thread) {
  let i = number(thread);
  if in_output(i) {
    let at = destination(i) + origin;
    var value = 0u;
    if inside(at, shapes.a) {
      value = a[word(i, at, shapes.a)];
    }
    y[i] = value;
  }
}

@compute @workgroup_size(GROUP)
fn concat(thread: Thread) {
  let i = number(thread);
  if in_output(i) {
    let at = destination(i);
    if all(at < shapes.a) {
      y[i] = a[word(i, at, shapes.a)];
    } else {
      let along = vec3i(0, 1, 2) == vec3i(moving.amount);
      y[i] = b[word(i, select(at, at - shapes.a, along), shapes.b)];
    }
  }
}

@compute @workgroup_size(GROUP)
fn pixel_shuffle(thread: Thread) {
  let i = number(thread);
  if in_output(i) {
    let at = destination(i);
    let r = moving.amount;
    let sub_position = (at.y % r) * r + at.z % r;
    y[i] = a[word(i, vec3i(at.x * r * r + sub_position, at.yz / r), shapes.a)];
  }
}

@compute @workgroup_size(GROUP)
fn subpos_merge(thread: Thread) {
  let i = number(thread);
  if in_output(i) {
    let at = destination(i);
    let source = word(i, vec3i(at.x, at.yz / 2), shapes.a);
    let offset = at.yz % 2;
    let inputs = vec4u(a[source], b[source], c[source], d[source]);
    y[i] = inputs[2 * offset.x + offset.y];
  }
}
