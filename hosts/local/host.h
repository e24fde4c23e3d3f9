/* What this machine allows. */
#ifndef HOSTS_LOCAL_HOST_H
#define HOSTS_LOCAL_HOST_H

#include "common/target/cpu.h"
#include "translator/build/build.h"

/* Each gives NULL if all is well; otherwise the cause and the remedy. */
const char *host_lacks_modules(void);
const char *host_lacks_rights(void);
const char *host_wants_signatures(void);

/* NULL, unless the headers are from another build of the running kernel's release. */
const char *host_stale_headers(struct arena *arena, const struct kernel *kernel);

/* Symbol versions let the kernel itself tell whether a module from such headers fits.  For a kernel
 * with none, this says why it returns false. */
bool host_headers_fit(struct arena *arena, struct kernel *kernel);

/* Whether the running kernel has its headers, and lets us load modules.  If not, prints every
 * reason. */
bool host_takes_modules(struct arena *arena, const struct kernel *kernel);

/* The first thing that keeps a module from being built and loaded here, and its remedy; or NULL. */
const char *host_module_obstacle(struct arena *arena, struct kernel *kernel,
				 const struct build_options *build);

/* False if BPF cannot run here, and a module cannot either or is not wanted.  One line says why. */
bool host_is_traceable(struct arena *arena, struct kernel *kernel,
		       const struct build_options *build, bool wants_bpf);

/* The path of the QEMU for that processor, or NULL. */
const char *host_qemu(struct arena *arena, const struct cpu *cpu);

/* The newest release for it that has both headers and an image to boot; or NULL.  One with KASAN is
 * many times slower, and comes last. */
const char *host_guest_release(struct arena *arena, const struct cpu *cpu);

#endif
