// One thread waits in io_uring for a byte that another writes. Prints nothing where io_uring is forbidden.
#include <linux/io_uring.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static int pipe_ends[2];

static void* write_later(void* unused) {
  usleep(100000);
  return write(pipe_ends[1], "!", 1) == 1 ? unused : NULL;
}

static void* map_part(int ring, size_t size, long offset) {
  return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring, offset);
}

int main(void) {
  struct io_uring_params layout = {0};
  const int ring = (int)syscall(SYS_io_uring_setup, 1, &layout);
  if (ring < 0 || pipe(pipe_ends) != 0) return 0;
  char* queue = map_part(ring, layout.sq_off.array + sizeof(unsigned), IORING_OFF_SQ_RING);
  struct io_uring_sqe* request = map_part(ring, sizeof *request, IORING_OFF_SQES);
  char byte = '?';
  *request = (struct io_uring_sqe){.opcode = IORING_OP_READ, .fd = pipe_ends[0], .addr = (uintptr_t)&byte, .len = 1};
  __atomic_store_n((unsigned*)(queue + layout.sq_off.tail), 1, __ATOMIC_RELEASE);
  pthread_t writer;
  pthread_create(&writer, NULL, write_later, NULL);
  syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0);
  printf("%c\n", byte);
  return pthread_join(writer, NULL);
}
