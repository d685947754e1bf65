CFLAGS ?= -O2 -g -Wall -Wextra

build/bench: bench.c channel.c channel.h entropy.c entropy.h
	mkdir -p build
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$^) -Wl,-z,now
