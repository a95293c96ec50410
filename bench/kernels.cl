// The examples' kernels as one would write them in OpenCL C, for bench/kernels.exs.
// They ask for the unrolling that the Elixir compiler does by itself.

kernel void escape(global int *steps, int width, float pitch) {
  const int column = get_global_id(0), row = get_global_id(1);
  const float cx = column * pitch - 2.25f, cy = row * pitch - 1.125f;
  float x = 0, y = 0;
  int n = 0;
  for (; n < 100 && x * x + y * y <= 4; n++) {
    const float next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  steps[row * width + column] = n;
}

kernel void blur(global const uchar *from, global uchar *to, int height, int width) {
  const int column = get_global_id(0), row = get_global_id(1), weights[] = {1, 4, 6, 4, 1};
  int total = 0;
#pragma unroll
  for (int down = -2; down <= 2; down++) {
#pragma unroll
    for (int across = -2; across <= 2; across++) {
      const int at = clamp(row + down, 0, height - 1) * width + clamp(column + across, 0, width - 1);
      total += weights[down + 2] * weights[across + 2] * from[at];
    }
  }
  to[row * width + column] = (total + 128) / 256;
}

kernel void accelerate(global const float *bodies, global float *accelerations, int count) {
  const int i = get_global_id(0);
  const float x = bodies[4 * i], y = bodies[4 * i + 1], z = bodies[4 * i + 2];
  float ax = 0, ay = 0, az = 0;
  for (int other = 0; other < count; other++) {
    const float dx = bodies[4 * other] - x, dy = bodies[4 * other + 1] - y, dz = bodies[4 * other + 2] - z;
    const float square = dx * dx + dy * dy + dz * dz + 0.01f;
    const float pull = bodies[4 * other + 3] / (square * sqrt(square));
    ax += dx * pull;
    ay += dy * pull;
    az += dz * pull;
  }
  accelerations[3 * i] = ax;
  accelerations[3 * i + 1] = ay;
  accelerations[3 * i + 2] = az;
}

kernel void heat(global const float *now, global float *next, int width) {
  const int at = (get_global_id(1) + 1) * width + get_global_id(0) + 1;
  next[at] = now[at] + 0.2f * (now[at - width] + now[at + width] + now[at - 1] + now[at + 1] - 4 * now[at]);
}

kernel void product(global const float *a, global const float *b, global float *c, int rows, int depth, int columns) {
  local float of_a[16][16], of_b[16][16];
  const int j = get_global_id(0), i = get_global_id(1), column = get_local_id(0), row = get_local_id(1);
  float sum = 0;
  for (int start = 0; start < depth; start += 16) {
    of_a[row][column] = i < rows && start + column < depth ? a[i * depth + start + column] : 0;
    of_b[row][column] = start + row < depth && j < columns ? b[(start + row) * columns + j] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int k = 0; k < 16; k++) sum += of_a[row][k] * of_b[k][column];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (i < rows && j < columns) c[i * columns + j] = sum;
}
