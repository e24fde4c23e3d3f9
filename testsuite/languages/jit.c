/* A JIT that announces its code in a jitdump, and uses one address for two functions in turn.  The
 * second runs three times as long. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* It makes a frame, and calls its argument. */
#ifdef __x86_64__
static const uint8_t call[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#else
static const uint32_t call[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 };
#endif

static clock_t until;

static void spin(void)
{
	while (clock() < until)
		for (volatile int i = 0; i < 100000; i++)
			;
}

static int run(int dump, char *code, const char *name, clock_t ticks)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	struct {
		uint32_t kind, size;
		uint64_t time, ids, mapped, address, length, index;
		char name[16];
	} load = { .size = sizeof(load),
		   .time = now.tv_sec * 1000000000ULL + now.tv_nsec,
		   .address = (uintptr_t)code,
		   .length = sizeof(call) };

	snprintf(load.name, sizeof(load.name), "%s", name);
	until = clock() + ticks;
	((void (*)(void (*)(void)))code)(spin);
	return write(dump, &load, sizeof(load)) != sizeof(load);
}

int main(void)
{
	const uint32_t header[10] = { 0x4a695444, 1, sizeof(header) };
	char *code = mmap(NULL, sizeof(call), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int dump = open("/tmp/jit-1.dump", O_RDWR | O_CREAT | O_TRUNC, 0600);

	memcpy(code, call, sizeof(call));
	__builtin___clear_cache(code, code + sizeof(call));
	return write(dump, header, sizeof(header)) != sizeof(header) ||
	       mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED ||
	       run(dump, code, "brief", CLOCKS_PER_SEC / 4) ||
	       run(dump, code, "lengthy", CLOCKS_PER_SEC * 3 / 4);
}
