#include "common/target/facts.h"

#include "common/files/files.h"
#include "common/system/bpf_rights.h"
#include "common/system/mounts.h"

#include <errno.h>
#include <sys/utsname.h>
#include <zlib.h>

#define STEP (1 << 16)

static bool read_gzipped(const char *path, struct buffer *out)
{
	gzFile file = gzopen(path, "re");
	char piece[STEP];
	int count = -1;

	while (file && (count = gzread(file, piece, sizeof(piece))) > 0)
		buffer_add(out, piece, count);
	return file && gzclose(file) == Z_OK && count == 0;
}

static bool read_config(struct buffer *out)
{
	struct utsname self;

	uname(&self);
	AUTO_FREE char *in_boot = xasprintf("/boot/config-%s", self.release);
	AUTO_FREE char *in_headers = xasprintf("/lib/modules/%s/build/.config", self.release);

	return read_gzipped("/proc/config.gz", out) || read_file(in_boot, out) ||
	       read_file(in_headers, out);
}

bool read_fact_here(enum kernel_fact fact, struct buffer *out)
{
	switch (fact) {
	case FACT_SYMBOLS:
		return read_file("/proc/kallsyms", out);
	case FACT_TYPES:
		return read_file(KERNEL_BTF, out);
	case FACT_EVENTS:
		return read_kernel_file_system("tracefs", "/sys/kernel/tracing", "available_events",
					       out);
	case FACT_CONFIG:
		return read_config(out);
	}
	errno = ENOSYS;
	return false;
}
