// The offsets and sizes that routines.S shares with the C++. Each structure asserts its own.
#pragma once

#define CPU_RAX 0
#define CPU_RCX 8
#define CPU_RDX 16
#define CPU_RSP 32
#define CPU_STATUS_FLAGS 128
#define CPU_OTHER_FLAGS 136

#define SCRATCH_ENGINE_STACK 0
#define SCRATCH_TARGET 8
#define SCRATCH_TRANSLATION 16
#define SCRATCH_EXIT 24

#define RUNNING_CLOCK 0
#define RUNNING_COUNTING 8
#define RUNNING_COUNTED_BITS 16
#define RUNNING_NODE 24
#define RUNNING_TOP 32
#define RUNNING_LAST 40

#define FRAME_SLOT 0
#define FRAME_RETURN_ADDRESS 8
#define FRAME_CALLER 16
#define FRAME_TRANSLATION 24
#define FRAME_SIZE 32

#define NODE_INSTRUCTIONS 0
#define NODE_CALLS 8

#define DIRECT_STEPS 65536
#define INDIRECT_STEPS 16384
#define TARGET_HASH 0x2f0b4c47
