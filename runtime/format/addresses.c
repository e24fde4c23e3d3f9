/* Internet addresses as text, spelt as the kernel's own log spells them. */
#include "sink.h"

void stp_format_ipv4(struct stp_sink *sink, const u8 *bytes)
{
	stp_format(sink, "%d.%d.%d.%d",
		   (union stp_value[]){ { bytes[0] }, { bytes[1] }, { bytes[2] }, { bytes[3] } });
}

static u32 group_at(const u8 *bytes, u32 index)
{
	return (u32)bytes[2 * (u64)index] << 8 | bytes[2 * (u64)index + 1];
}

static u32 zeros_from(const u8 *bytes, u32 first, u32 groups)
{
	u32 end = first;

	while (end < groups && !group_at(bytes, end))
		end++;
	return end - first;
}

void stp_format_ipv6(struct stp_sink *sink, const u8 *bytes)
{
	int is_mapped = zeros_from(bytes, 0, 8) == 5 && group_at(bytes, 5) == 0xffff;
	int is_isatap = (group_at(bytes, 4) | 0x200) == 0x200 && group_at(bytes, 5) == 0x5efe;
	u32 groups = is_mapped || is_isatap ? 6 : 8, gap = groups, longest = 1;
	const char *separator = "";

	for (u32 i = 0; i < groups; i++) {
		if (zeros_from(bytes, i, groups) > longest) {
			longest = zeros_from(bytes, i, groups);
			gap = i;
		}
	}
	for (u32 i = 0; i < groups; i += i == gap ? longest : 1) {
		sink_text(sink, i == gap ? "::" : separator);
		if (i != gap)
			stp_format(sink, "%x", &(union stp_value){ group_at(bytes, i) });
		separator = i == gap ? "" : ":";
	}
	if (groups == 8)
		return;
	sink_text(sink, separator);
	stp_format_ipv4(sink, bytes + 12);
}
