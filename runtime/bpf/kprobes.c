/* What the loader must know about kprobes, and cannot ask the kernel. */
#include "cpu/bpf.h"
#include "symbols/stack.h"

/* Setting a breakpoint may have the kernel decode the whole function, and it takes a module's last
 * one to reach the end of the page.  Decoding that padding can run into a page that is not mapped.
 */
s64 stp_examine_code(u64 address)
{
	struct stp_description it;
	char *text = stp_mail(), byte;

	stp_look_up_symbol(text, address);
	stp_describe_kernel(&(struct stp_frame){ .address = address }, text, &it);
	if (!it.offset && stp_has_ftrace_site(address))
		return STP_BPF_TRACEABLE;
	return DECODES_WHOLE_FUNCTIONS && it.name &&
			       bpf_probe_read_kernel(&byte, 1, address - it.offset + it.size)
		       ? STP_BPF_FRAGILE
		       : STP_BPF_BREAKABLE;
}

static u64 missed_by_event(u64 event, bool for_room)
{
	u64 kind = PEEK(perf_event, tp_event, event) - OFFSET_OF(trace_probe_event, call);
	u64 probe = PEEK(trace_probe_event, probes.next, kind) - OFFSET_OF(trace_kprobe, tp.list);

	return for_room ? PEEK(trace_kprobe, rp.nmissed, probe)
			: PEEK(trace_kprobe, rp.kp.nmissed, probe);
}

/* The descriptor is negated if it is a link of many kprobes.  Context: the loader's own thread. */
s64 stp_missed_by(s64 descriptor, bool for_room)
{
	u64 object =
		PEEK(file, private_data, stp_file_at(descriptor < 0 ? -descriptor : descriptor));

	if (descriptor < 0)
		return for_room || OFFSET_OF(bpf_kprobe_multi_link, fp.nmissed) < 0
			       ? 0
			       : (s64)PEEK(bpf_kprobe_multi_link, fp.nmissed, object);
	return OFFSET_OF(trace_kprobe, rp) < 0 ? 0 : (s64)missed_by_event(object, for_room);
}
