#include "loader/backends/backends.h"

#include "loader/backends/bpf/bpf.h"
#include "loader/backends/module/module.h"

static const struct backend *const backends[] = { &module_backend, &bpf_backend };

const struct backend *backend_for(const char *path)
{
	if (bpf_is_holder())
		return &bpf_backend;
	for (size_t i = 0; i < ARRAY_SIZE(backends); i++)
		if (ends_with(path, backends[i]->suffix))
			return backends[i];
	return &module_backend;
}
