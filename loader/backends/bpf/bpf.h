/* The back end for BPF objects: see common/formats/bpf_object.h and runtime/include/stp_bpf.h. */
#ifndef LOADER_BACKENDS_BPF_BPF_H
#define LOADER_BACKENDS_BPF_BPF_H

#include "loader/program/backend.h"

extern const struct backend bpf_backend;

#endif
