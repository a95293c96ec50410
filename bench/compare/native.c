// The limit for bench/compare.exs: its work with no VM and no checks. Each line of input is a work
// and a count, and is answered with the seconds that it took.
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

static void churn(int n) {
  cl_mem buffer = allocate(SCRATCH);
  check(clEnqueueFillBuffer(queue, buffer, &n, sizeof n, 0, SCRATCH, 0, NULL, NULL));
  check(clFinish(queue));
  check(clReleaseMemObject(buffer));
}

static const struct {
  const char *name;
  void (*once)(int);
} WORKS[] = {{"enqueue", launch},    {"round_trip", round_trip}, {"small_transfer", small_transfer},
             {"write", write_large}, {"read", read_large},       {"churn", churn},
             {"drain", launch}};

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
    const double began = now();
    for (int n = count; n > 0; n--) WORKS[work].once(n);
    const double submitted = now();
    check(clFinish(queue));
    printf("%.9f\n", (strcmp(name, "drain") == 0 ? now() : submitted) - began);
    fflush(stdout);
  }
}
