/* What the files on probes in programs share.  The caller holds the run's lock. */
#ifndef LOADER_BACKENDS_BPF_UPROBES_H
#define LOADER_BACKENDS_BPF_UPROBES_H

#include "loader/backends/bpf/run.h"

#include <sys/stat.h>

struct spot {
	uint64_t offset, semaphore;
};

struct layer {
	uint64_t cookie;
	VEC(struct spot) spots;
};

typedef VEC(struct layer) layer_list;

struct armed_event {
	struct trace_event event;
	bool has_program, is_narrow;
};

/* One inode, and the breakpoints that are in it. */
struct version {
	int fd; /* -1 once it has been let go */
	struct probed_file *file;
	const char *path;
	layer_list layers;
	VEC(struct armed_event) events;
	bool is_armed;
	bool is_return_spot; /* the inode is then not the file's own */

	/* For versions.c */
	struct stat status;
	bool has_lease, needs_review, is_named;
};

struct followed_path {
	int root;
	const char *text;
};

/* A file that the script names. */
struct probed_file {
	uint32_t number;
	const char *identity, *point;
	layer_list layers;
	struct buffer code; /* the bytes at its spots */
	VEC(pid_t) scopes;  /* 0 stands for the target set, or with no target for all */
	VEC(struct followed_path) paths;
	bool is_unfollowed; /* that has been reported */
};

struct uprobes {
	VEC(struct probed_file *) files;
	VEC(struct version *) versions;
	const struct loaded *program;
	struct table set_apart; /* threads: see reach.c */
	int changes, signals;	/* see versions.c */
};

/* uprobes.c.  Arming leaves the cause of a failure in errno, and says nothing. */
struct version *add_version(struct bpf_run *run, struct probed_file *file, int fd);
bool arm_version(struct bpf_run *run, struct version *version);
void disarm_version(struct bpf_run *run, struct version *version);

/* reach.c: has the kernel put the version's events into the processes that want them. */
void choose_reach(struct bpf_run *run);
bool reach_processes(struct bpf_run *run, struct version *version);
void widen_reach(struct bpf_run *run);

/* return_spots.c */
void serve_return_spots(struct bpf_run *run);

/* versions.c */
void note_code(const struct version *version, struct buffer *code);
void report_loss(struct bpf_run *run, const char *path, const char *what);

#endif
