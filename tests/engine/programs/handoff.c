// bench() has `wanted` run by another thread or program, in the way that argv[1] names.
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

volatile long sum;
sem_t posted, done;
atomic_int has_job;
int jobs[2], replies[2];

__attribute__((noinline)) void* wanted(void* unused) {
  for (long i = 0; i < 100000; i++) sum += i;
  return unused;
}

__attribute__((noinline)) void unwanted(void) {
  for (long i = 0; i < 100000; i++) sum -= i;
}

void* pool(void* spins) {
  unwanted();
  sem_post(&done);
  if (spins) {
    while (!has_job) sched_yield();
  } else {
    sem_wait(&posted);
  }
  wanted(NULL);
  sem_post(&done);
  sem_wait(&posted);
  unwanted();
  return NULL;
}

void* piped_pool(void* unused) {
  char byte = 0;
  sem_post(&done);
  if (read(jobs[0], &byte, 1) == 1) wanted(NULL);
  if (write(replies[1], &byte, 1) == 1) sem_wait(&posted);
  return unused;
}

__attribute__((noinline)) void bench(char** argv) {
  pthread_t worker;
  if (strcmp(argv[1], "thread") == 0) {
    pthread_create(&worker, NULL, wanted, NULL);
    pthread_join(worker, NULL);
  } else if (strcmp(argv[1], "exec") == 0) {
    if (fork() == 0) execl(argv[0], argv[0], "child", NULL);
    wait(NULL);
  } else if (strcmp(argv[1], "piped pool") == 0) {
    char byte = 0;
    if (write(jobs[1], &byte, 1) != 1 || read(replies[0], &byte, 1) != 1) _exit(1);
  } else {
    if (strcmp(argv[1], "pool") == 0) sem_post(&posted);
    has_job = 1;
    sem_wait(&done);
  }
}

int main(int argc, char** argv) {
  if (argc < 2 || strcmp(argv[1], "child") == 0) return wanted(NULL) != NULL;
  pthread_t worker;
  const int pooled = strstr(argv[1], "pool") != NULL;
  if (pooled) {
    if (pipe(jobs) != 0 || pipe(replies) != 0) return 1;
    pthread_create(&worker, NULL, strstr(argv[1], "piped") ? piped_pool : pool, strstr(argv[1], "spinning"));
    sem_wait(&done);
    usleep(100000);
  }
  bench(argv);
  sem_post(&posted);
  if (pooled) pthread_join(worker, NULL);
  unwanted();
}
