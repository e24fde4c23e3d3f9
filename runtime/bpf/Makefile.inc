# BPF's library.  clang compiles it to WebAssembly, which the translator turns into BPF: see
# docs/architecture.md.  The objects are joined end to end, and become part of the translator.
BPF_SHARED = \
	$(addprefix core/,cuts errors messages out phases timing) \
	$(addprefix data/,arrays checks copy histogram lock map marks scratch shares slice stat string \
		table texts walk) \
	$(addprefix format/,addresses format histogram utf8) \
	$(addprefix functions/,calendar cmdline errno float float_text ipv6 memory_reads \
		memory_strings paths quote random regex regex_search registers registers_at_entry \
		remote saved_texts session strings tokenize vectors zone) \
	$(addprefix providers/,input perf/sampler procfs_value syscall_names syscall_rows user/steps) \
	$(addprefix symbols/,bare kernel names objects remembered text user) \
	$(addprefix syscalls/,calls pointees show)
BPF_OWN = $(addprefix bpf/,activations areas arithmetic cgroup contexts desks errands files heap hits \
	identity kprobes libc lookups mappings memory move operations pending process quick \
	return_spots stacks syscalls system target_set threads trees uprobe waits)
BPF_OBJECTS = $(patsubst %,bpf-library/%.wasm,$(BPF_SHARED) $(BPF_OWN))

# The translator unrolls and inlines for itself, and the verifier's time follows the code's size.
BPF_FLAGS = --target=wasm64 -mcpu=mvp -matomics -std=gnu11 -Os -ffreestanding -fno-jump-tables \
	-fno-strict-aliasing -fwrapv -DSTP_BPF -I$(srcdir)/runtime -I$(srcdir)/runtime/include \
	-Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -Wno-missing-field-initializers $(WERROR)

bpf-library/%.wasm: $(srcdir)/runtime/%.c | syscall-tables
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(CLANG) $(BPF_FLAGS) -MMD -MP -MF $@.d -c $< -o $@

bpf-library/all.wasm: $(BPF_OBJECTS)
	$(AM_V_GEN)cat $^ >$@

-include $(BPF_OBJECTS:=.d)

mostlyclean-local:
	rm -rf bpf-library
