// The operands come from a buffer, so that the adapter computes these and not the shader compiler.
@group(0) @binding(0) var<storage, read> operands: array<vec2<i32>>;
@group(0) @binding(1) var<storage, read_write> results: array<i32>;

const LONG_LOOP = 1100000u;

@compute @workgroup_size(1)
fn check(@builtin(workgroup_id) id: vec3<u32>) {
  let a = operands[id.x].x;
  let b = operands[id.x].y;
  let at = 2u + 8u * id.x;
  results[at] = a / b;
  results[at + 1u] = a % b;
  results[at + 2u] = i32(u32(a) / u32(b));
  results[at + 3u] = a << u32(b);
  results[at + 4u] = a >> u32(b);
  results[at + 5u] = i32(u32(a) >> u32(b));
  results[at + 6u] = a * b;
  results[at + 7u] = a + b;

  if id.x == 0u {
    // The chain of products keeps a compiler from working out the count without looping.
    var chain = a;
    var count = 0u;
    while count < LONG_LOOP {
      chain = chain * chain + b;
      count++;
    }
    results[0] = i32(count);
    results[1] = chain;
  }
}
