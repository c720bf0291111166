// Where an invocation stands in a C x H x W tensor, and what the entries of every module share.

const GROUP = 64u;

const COPY = 0u;
const ADD = 1u;
const SUB = 2u;
const MIN = 3u;
const MAX = 4u;
const NEG = 5u;
const ABS = 6u;
const RELU = 7u;
const CLAMP = 8u;
const LEAKY = 9u;
const LUT16 = 10u;

// Each is channels, height, width. For weights, `b` is channels in a group, height, width.
struct Shapes {
  y: vec3i,
  a: vec3i,
  b: vec3i,
}

struct Window {
  stride: vec2i,
  dilation: vec2i,
  padding: vec2i,  // top and left
  groups: i32,
  transposed: i32,
}

// The part of a reduction that one dispatch adds. Some adapters end long loops in silence.
struct Part {
  start: i32,
  stop: i32,
}

// One term of a convolution's sum.
struct Tap {
  source: vec3i,  // in the input, or in its padding
  aligned: bool,  // false where a transposed convolution's tap falls between two inputs
  weight: i32,
}

struct Thread {
  @builtin(global_invocation_id) id: vec3u,
  @builtin(num_workgroups) groups: vec3u,
}

@group(1) @binding(0) var<uniform> shapes: Shapes;
@group(1) @binding(1) var<uniform> window: Window;

// An axis takes at most 65,535 workgroups, so a large tensor is dispatched in rows.
fn number(thread: Thread) -> i32 {
  return i32(thread.id.y * thread.groups.x * GROUP + thread.id.x);
}

fn volume(shape: vec3i) -> i32 {
  return shape.x * shape.y * shape.z;
}

fn coordinates(index: i32, shape: vec3i) -> vec3i {
  let row = index / shape.z;
  return vec3i(row / shape.y, row % shape.y, index % shape.z);
}

fn flat(at: vec3i, shape: vec3i) -> i32 {
  return (at.x * shape.y + at.y) * shape.z + at.z;
}

fn inside(at: vec3i, shape: vec3i) -> bool {
  return all(at >= vec3i()) && all(at < shape);
}

// An axis of length 1 serves every coordinate.
fn broadcast(at: vec3i, shape: vec3i) -> i32 {
  return flat(min(at, shape - 1), shape);
}

fn tap_of(at: vec3i, index: i32) -> Tap {
  let tap = coordinates(index, shapes.b);
  let outputs = shapes.y.x / window.groups;
  let channel = at.x / outputs * shapes.b.x + tap.x;
  let offset = tap.yz * window.dilation - window.padding;
  if window.transposed != 0 {
    let position = at.yz - offset;
    let source = position / window.stride;
    let weight = flat(vec3i(channel * outputs + at.x % outputs, tap.yz), shapes.b);
    return Tap(vec3i(channel, source), all(source * window.stride == position), weight);
  }
  return Tap(vec3i(channel, at.yz * window.stride + offset), true, at.x * volume(shapes.b) + index);
}
