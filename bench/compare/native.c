// The limit for bench/compare.exs: its work with no VM and no checks. Each line of input is a work
// and a count, and is answered with the seconds that it took. A count of 0 asks for the work's result.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SMALL = 4 << 10, SCRATCH = 64 << 20, LARGE = 256 << 20 };

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem small, large;
static char *host;

static void check(cl_int code) {
  if (code != CL_SUCCESS) {
    fprintf(stderr, "OpenCL error %d\n", code);
    exit(1);
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

static cl_mem allocate(size_t size) {
  cl_int code;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &code);
  check(code);
  return buffer;
}

static void launch(int n) {
  const size_t one = 1;
  check(clSetKernelArg(kernel, 0, sizeof small, &small));
  check(clSetKernelArg(kernel, 1, sizeof n, &n));
  check(clSetKernelArg(kernel, 2, sizeof n, &n));
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
}

static void round_trip(int n) {
  launch(n);
  check(clFinish(queue));
}

static void small_transfer(int n) {
  check(clEnqueueWriteBuffer(queue, small, CL_FALSE, 0, SMALL, host, 0, NULL, NULL));
  launch(n);
  check(clEnqueueReadBuffer(queue, small, CL_TRUE, 0, SMALL, host + SMALL, 0, NULL, NULL));
}

static void write_large(int n) { check(clEnqueueWriteBuffer(queue, large, CL_TRUE, 0, LARGE, host, 0, NULL, NULL)); }

static void read_large(int n) { check(clEnqueueReadBuffer(queue, large, CL_TRUE, 0, LARGE, host, 0, NULL, NULL)); }

// It is freed once the clock has stopped.
static char *fresh;

static void read_fresh(int n) {
  fresh = malloc(LARGE);
  check(clEnqueueReadBuffer(queue, large, CL_TRUE, 0, LARGE, fresh, 0, NULL, NULL));
}

static cl_mem fill(cl_mem buffer, size_t size, int word) {
  check(clEnqueueFillBuffer(queue, buffer, &word, sizeof word, 0, size, 0, NULL, NULL));
  check(clFinish(queue));
  return buffer;
}

static void churn(int n) { check(clReleaseMemObject(fill(allocate(SCRATCH), SCRATCH, n))); }

static unsigned long long sum_host(size_t offset, size_t size) {
  unsigned long long sum = 0;
  for (size_t at = offset; at < offset + size; at += sizeof(cl_uint)) sum += *(cl_uint *) (host + at);
  return sum;
}

static unsigned long long sum_device(cl_mem buffer, size_t size) {
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, host, 0, NULL, NULL));
  return sum_host(0, size);
}

// Does the work once on buffers that are set afresh, and sums the 32-bit words that it produces.
static unsigned long long result(void (*once)(int)) {
  if (once == churn) {
    cl_mem buffer = fill(allocate(SCRATCH), SCRATCH, 5);
    const unsigned long long sum = sum_device(buffer, SCRATCH);
    check(clReleaseMemObject(buffer));
    return sum;
  }
  memset(host, 1, LARGE);
  fill(small, SMALL, 0);
  if (once == write_large || once == read_large) fill(large, LARGE, once == read_large ? 3 : 0);
  once(1);
  if (once == small_transfer) return sum_host(SMALL, SMALL);
  if (once == read_large) return sum_host(0, LARGE);
  return once == write_large ? sum_device(large, LARGE) : sum_device(small, SMALL);
}

static const struct {
  const char *name;
  void (*once)(int);
} WORKS[] = {{"enqueue", launch},    {"round_trip", round_trip}, {"small_transfer", small_transfer},
             {"write", write_large}, {"read", read_large},       {"churn", churn},
             {"drain", launch},      {"read_fresh", read_fresh}};

int main(int count, char **arguments) {
  cl_platform_id platform;
  cl_device_id device;
  cl_int code;
  check(clGetPlatformIDs(1, &platform, NULL));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
  queue = clCreateCommandQueue(context, device, 0, &code);
  cl_program program = clCreateProgramWithSource(context, 1, (const char **) &arguments[1], NULL, &code);
  check(clBuildProgram(program, 1, &device, "", NULL, NULL));
  kernel = clCreateKernel(program, "k", &code);
  check(code);
  small = allocate(SMALL);
  large = allocate(LARGE);
  host = memset(aligned_alloc(4096, LARGE), 1, LARGE);

  char name[32];
  while (scanf("%31s %d", name, &count) == 2) {
    size_t work = 0;
    while (strcmp(WORKS[work].name, name) != 0) check(++work == sizeof WORKS / sizeof *WORKS);
    if (count == 0) {
      printf("%llu\n", result(WORKS[work].once));
      fflush(stdout);
      continue;
    }
    const double began = now();
    for (int n = count; n > 0; n--) WORKS[work].once(n);
    const double submitted = now();
    check(clFinish(queue));
    printf("%.9f\n", (strcmp(name, "drain") == 0 ? now() : submitted) - began);
    free(fresh);
    fresh = NULL;
    fflush(stdout);
  }
}
