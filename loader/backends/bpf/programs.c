/* Loading the object's programs. */
#include "loader/backends/bpf/run.h"

#include "common/system/bpf_rights.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MOST_LOG (64 << 20)
#define LINES_OF_LOG 6

/* Of the BTF that describes the subprograms */
enum {
	TYPE_ALONE = 4,	     /* the verifier checks it once, for any two numbers */
	TYPE_IN_CONTEXT = 5, /* a main function or a callback */
};

static const struct kind {
	const char *name;
	enum bpf_prog_type type;
} kinds[] = {
	[PROGRAM_CONTROL] = { "spile_control", BPF_PROG_TYPE_RAW_TRACEPOINT },
	[PROGRAM_MOVER] = { "spile_mover", BPF_PROG_TYPE_RAW_TRACEPOINT },
	[PROGRAM_COPIER] = { "spile_copier", BPF_PROG_TYPE_RAW_TRACEPOINT },
	[PROGRAM_ERRAND] = { "spile_errand", BPF_PROG_TYPE_RAW_TRACEPOINT },
	[PROGRAM_TIMER] = { "spile_timer", BPF_PROG_TYPE_RAW_TRACEPOINT },
	[PROGRAM_TRACEPOINT] = { "spile_trace", BPF_PROG_TYPE_RAW_TRACEPOINT },
	[PROGRAM_TYPED_TRACEPOINT] = { "spile_syscall", BPF_PROG_TYPE_TRACING },
	[PROGRAM_SHARED] = { "spile_trace", BPF_PROG_TYPE_RAW_TRACEPOINT },
	[PROGRAM_STUB] = { "spile_stub", BPF_PROG_TYPE_RAW_TRACEPOINT },
	[PROGRAM_KPROBE] = { "spile_kprobe", BPF_PROG_TYPE_KPROBE },
	[PROGRAM_FENTRY] = { "spile_fentry", BPF_PROG_TYPE_TRACING },
	[PROGRAM_FEXIT] = { "spile_fexit", BPF_PROG_TYPE_TRACING },
	[PROGRAM_UPROBE] = { "spile_uprobe", BPF_PROG_TYPE_KPROBE },
	[PROGRAM_RELAY] = { "spile_relay", BPF_PROG_TYPE_KPROBE },
	[PROGRAM_USHER] = { "spile_usher", BPF_PROG_TYPE_KPROBE },
	[PROGRAM_PERF] = { "spile_perf", BPF_PROG_TYPE_PERF_EVENT },
};

uint32_t program_of_type(const struct bpf_run *run, enum bpf_program_type type)
{
	vec_each(program, &run->programs)
		if (program.type == type)
			return program_index + 1;
	return 0;
}

int new_program_array(struct bpf_run *run)
{
	return keep_descriptor(
		run, bpf_map_create(BPF_MAP_TYPE_PROG_ARRAY, "spile_next", 4, 4, 1, NULL));
}

static int load_btf(void)
{
	struct btf *btf = btf__new_empty();
	int number = btf__add_int(btf, "long", 8, BTF_INT_SIGNED), fd;
	int with_none = btf__add_func_proto(btf, number),
	    with_two = btf__add_func_proto(btf, number);
	uint32_t size;

	btf__add_func_param(btf, "frame", number);
	btf__add_func_param(btf, "selector", number);
	btf__add_func(btf, "spile_code", BTF_FUNC_GLOBAL, with_two);
	btf__add_func(btf, "spile", BTF_FUNC_STATIC, with_none);
	const void *data = btf__raw_data(btf, &size);

	fd = bpf_btf_load(data, size, NULL);
	btf__free(btf);
	return fd;
}

/* Fills in the maps and the masks, and notes the type of the subprogram that starts at each place.
 */
static bool adapt(struct bpf_insn *code, uint32_t size, const int *maps, const uint64_t *sizes,
		  uint8_t *starts)
{
	starts[0] = TYPE_IN_CONTEXT;
	for (uint32_t at = 0; at < size; at++) {
		struct bpf_insn *i = &code[at];
		bool is_wide = i->code == BPF_DW /* and BPF_LD | BPF_IMM, which are 0 */;
		uint32_t target = at + 1 + i->imm;

		if (i->code == (BPF_ALU64 | BPF_AND) && i->off) {
			i->imm &= (int32_t)(sizes[i->off == STP_BPF_MASK_OF_NEXT_HEAP] - 1);
			i->off = 0;
		} else if (is_wide ? i->src_reg == BPF_PSEUDO_FUNC
				   : i->code == (BPF_JMP | BPF_CALL) &&
					     i->src_reg == BPF_PSEUDO_CALL) {
			if (target >= size)
				return false;
			starts[target] = is_wide ? TYPE_IN_CONTEXT : TYPE_ALONE;
		} else if (is_wide && i->src_reg) {
			if ((uint32_t)i->imm >= STP_BPF_MAPS)
				return false;
			i->imm = maps[i->imm];
		}
	}
	return true;
}

static int load_with_log(struct bpf_run *run, struct loading how, const int *maps,
			 const uint64_t *sizes, char *log)
{
	const struct planned_program *program = &run->programs.items[how.number - 1];
	AUTO_FREE struct bpf_insn *code = xcalloc(program->size, sizeof(*code));
	AUTO_FREE uint8_t *starts = xcalloc(program->size, 1);
	AUTO_BUFFER struct buffer functions = { 0 };
	int fd;

	memcpy(code, program->code, program->size * sizeof(*code));
	if (!adapt(code, program->size, maps, sizes, starts)) {
		errno = ENOEXEC;
		return -1;
	}
	for (uint32_t at = 0; at < program->size; at++)
		if (starts[at])
			buffer_add(&functions, &(struct bpf_func_info){ at, starts[at] },
				   sizeof(struct bpf_func_info));
	if (run->btf < 0 && (run->btf = keep_descriptor(run, load_btf())) < 0)
		return -1;
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = how.attach_type,
		    .prog_flags = program->type == PROGRAM_USHER ? BPF_F_SLEEPABLE : 0,
		    .attach_btf_id = how.target, .prog_btf_fd = run->btf,
		    .func_info = functions.data,
		    .func_info_cnt = functions.length / sizeof(struct bpf_func_info),
		    .func_info_rec_size = sizeof(struct bpf_func_info), .log_level = log != NULL,
		    .log_buf = log, .log_size = log ? MOST_LOG : 0);

	/* Any signal makes the verifier give up. */
	do
		fd = bpf_prog_load(kinds[program->type].type, kinds[program->type].name, "GPL",
				   code, program->size, &options);
	while (fd < 0 && errno == EAGAIN && (!run->is_stopping || run->has_begun));
	return keep_descriptor(run, fd);
}

int load_code(struct bpf_run *run, struct loading how, const int *maps, uint64_t heap_size,
	      uint64_t next_size)
{
	return load_with_log(run, how, maps, (uint64_t[]){ heap_size, next_size }, NULL);
}

struct loaded *load_program(struct bpf_run *run, struct loading how)
{
	struct loaded loaded = { .how = how, .successor = -1 };

	if (!how.number || how.number > run->programs.count) {
		errno = ENOEXEC;
		return NULL;
	}
	enum bpf_program_type type = run->programs.items[how.number - 1].type;

	vec_each(known, &run->loaded)
		if (known->how.number == how.number && known->how.attach_type == how.attach_type)
			return known;
	if (header_of(run)->may_grow && type > PROGRAM_TIMER && uses_heap(type))
		loaded.successor = run->maps[STP_BPF_SUCCESSOR] = new_program_array(run);
	double start = seconds_now();

	loaded.first = loaded.fd = load_code(run, how, run->maps, header_of(run)->size, 0);
	header_of(run)->load_ms += (uint32_t)(1000 * (seconds_now() - start)) + 1;
	if (loaded.fd < 0)
		return NULL;
	vec_push(&run->arena, &run->loaded, arena_copy(&run->arena, &loaded, sizeof(loaded)));
	return run->loaded.items[run->loaded.count - 1];
}

static const char *end_of(const char *log)
{
	const char *at = strchr(log, '\0');

	for (int lines = 0; at > log && lines <= LINES_OF_LOG;)
		lines += *--at == '\n';
	return at;
}

bool explain_load(struct bpf_run *run, struct loading how)
{
	int error = errno;

	if (error == EAGAIN && run->is_stopping)
		return true;
	if (bpf_lacking() ||
	    (error != EACCES && error != EINVAL && error != E2BIG && error != EFAULT))
		return complain("cannot load %s as BPF: %s", run->program->name,
				bpf_refusal(error));
	AUTO_FREE char *log = xcalloc(MOST_LOG, 1);

	load_with_log(run, how, run->maps, (uint64_t[]){ header_of(run)->size, 1 }, log);
	if (strstr(log, "can be sleepable") || strstr(log, "invalid func unknown"))
		return complain(
			"cannot load %s as BPF: this kernel lacks sleepable uprobe programs, "
			"which probes in programs need and Linux has from 6.0; use a module",
			run->program->name);
	return complain(
		"%s has met a bug in spile, which should be reported: the kernel's verifier "
		"refused its program %u, which should never happen.  Until that is mended, "
		"try stap -u or --runtime=kernel.  The verifier's last words were:%s",
		run->program->name, how.number, end_of(log));
}
