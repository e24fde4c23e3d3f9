# BPF's library.  clang compiles it to WebAssembly, which the translator turns into BPF: see
# docs/architecture.md.  The objects are joined end to end, and become part of the translator.
BPF_SHARED = \
	$(addprefix core/,container_table cuts errors messages out phases timing) \
	$(addprefix data/,arrays checks copy handover histogram lock map marks scratch shares slice stat string \
		table texts walk) \
	$(addprefix format/,addresses format histogram utf8) \
	$(addprefix functions/,calendar cmdline containers errno float float_text ip_addresses memory_reads \
		memory_strings monitor paths quote random regex regex_search registers registers_at_entry \
		remote saved_texts session strings tokenize vectors zone) \
	$(addprefix interpreters/,go java python python_values text) \
	$(addprefix providers/,input perf/sampler procfs_value syscall_names syscall_rows user/steps) \
	$(addprefix symbols/,bare generators interpreted java kernel names objects python remembered \
		text user v8) \
	$(addprefix syscalls/,calls pointees scattered show)
BPF_OWN = $(addprefix bpf/,activations areas arithmetic cgroup contexts desks errands files heap hits \
	identity interrupts kprobes libc lookups mappings memory move operations pending process quick \
	return_spots stacks syscalls system target_set threads trees uprobe waits watchpoints)

# The translator unrolls and inlines for itself, and the verifier's time follows the code's size.
BPF_FLAGS = --target=wasm64 -mcpu=mvp -matomics -std=gnu11 -Os -ffreestanding -fno-jump-tables \
	-fno-strict-aliasing -fwrapv -DSTP_BPF -I$(srcdir)/runtime -I$(srcdir)/runtime/include \
	-Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -Wno-missing-field-initializers $(WERROR)

# There is one library for each CPU.
bpf_objects = $(patsubst %,bpf-library/$1/%.wasm,$(BPF_SHARED) $(BPF_OWN))
bpf_compile = $(AM_V_CC)$(MKDIR_P) $(@D) && \
	$(CLANG) $(BPF_FLAGS) -I$(srcdir)/runtime/arch/$1 -MMD -MP -MF $@.d -c $< -o $@

bpf-library/x86_64/%.wasm: $(srcdir)/runtime/%.c | syscall-tables
	$(call bpf_compile,x86_64)

bpf-library/arm64/%.wasm: $(srcdir)/runtime/%.c | syscall-tables
	$(call bpf_compile,arm64)

bpf-library/x86_64.wasm: $(call bpf_objects,x86_64)
	$(AM_V_GEN)cat $^ >$@

bpf-library/arm64.wasm: $(call bpf_objects,arm64)
	$(AM_V_GEN)cat $^ >$@

-include $(wildcard bpf-library/*/*/*.d bpf-library/*/*/*/*.d)

mostlyclean-local:
	rm -rf bpf-library
